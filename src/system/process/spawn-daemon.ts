import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../home/paths.ts';

/** A copy of muxcrew, and the Node that runs it. */
export interface Install {
  node: string;
  folder: string;
}

/** What a daemon tells whoever started it. `taken` means that another daemon has this home. */
export type StartReport = { outcome: 'ready' | 'taken' } | { outcome: 'failed'; message: string };

/** Starts a daemon that outlives the caller, with an IPC channel to it. */
export function spawnDaemon(home: Home, { node, folder }: Install, env: NodeJS.ProcessEnv, ...args: string[]) {
  const log = openSync(home.log, 'a', 0o600);
  // A small young generation keeps a busy daemon's memory near that of an idle one.
  const daemon = spawn(
    node,
    ['--max-semi-space-size=4', '--v8-pool-size=1', join(folder, 'dist', 'daemon.js'), ...args],
    {
      cwd: '/',
      env: { ...env, MUXCREW_HOME: home.root },
      detached: true,
      stdio: ['ignore', log, log, 'ipc'],
    },
  );
  closeSync(log);
  return daemon;
}

export function firstReport(home: Home, daemon: ChildProcess): Promise<StartReport> {
  return new Promise((resolve, reject) => {
    daemon.once('message', (message) => resolve(message as StartReport)).once('error', reject);
    daemon.once('disconnect', () =>
      resolve({ outcome: 'failed', message: `The daemon stopped while starting. See ${home.log}` }),
    );
  });
}
