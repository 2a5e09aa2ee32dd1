import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../system/home/paths.ts';
import { claimant } from '../../system/process/claim.ts';
import { type ProcessId, signal } from '../../system/process/identity.ts';
import { runFiles } from './protocol.ts';

export function folderOf(home: Home, runId: string): string {
  return join(home.runs, runId);
}

export function createRunFolder(home: Home, runId: string): string {
  const folder = folderOf(home, runId);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export function filesOf(home: Home, runId: string) {
  return runFiles(folderOf(home, runId));
}

/** The process that claimed a run, whether or not it still lives. */
export function runnerOf(home: Home, runId: string): ProcessId | undefined {
  return claimant(filesOf(home, runId).claim);
}

/** A runner that has not claimed its run yet needs no signal: it looks at its files once it has. */
export function signalRunner(home: Home, runId: string, name: NodeJS.Signals): void {
  const runner = runnerOf(home, runId);
  // The daemon or the worker itself claims a run that it has given up on.
  if (runner && runner.pid !== process.pid) signal(runner, name);
}
