import { lstatSync, readlinkSync, symlinkSync } from 'node:fs';
import { errorCode } from '../../lib/refusal.ts';
import { identify, type ProcessId } from './identity.ts';

/** Claims `path` for this process, once and for good. A symlink appears together with its content, or not at all. */
export function claim(path: string): boolean {
  try {
    symlinkSync(JSON.stringify(identify(process.pid)), path);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  }
}

export function claimant(path: string): ProcessId | undefined {
  return lstatSync(path, { throwIfNoEntry: false }) && JSON.parse(readlinkSync(path));
}
