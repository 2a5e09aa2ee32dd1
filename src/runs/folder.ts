import { join } from 'node:path';
import type { Home } from '../home/paths.ts';
import { claimant } from '../process/claim.ts';
import type { ProcessId } from '../process/identity.ts';
import { runFiles } from './protocol.ts';

export function folderOf(home: Home, runId: string): string {
  return join(home.runs, runId);
}

export function filesOf(home: Home, runId: string) {
  return runFiles(folderOf(home, runId));
}

/** The process that claimed a run, whether or not it still lives. */
export function runnerOf(home: Home, runId: string): ProcessId | undefined {
  return claimant(filesOf(home, runId).claim);
}
