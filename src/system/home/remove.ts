import { rm } from 'node:fs/promises';
import { execa } from 'execa';
import { errorCode } from '../../lib/refusal.ts';

/** Deletes a folder with all that is in it. Builds and tests leave folders that are closed for writing, as Go's modules are. */
export async function removeFolder(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    if (errorCode(error) !== 'EACCES') throw error;
    await execa('chmod', ['-R', 'u+rwx', path]);
    await rm(path, { recursive: true, force: true });
  }
}
