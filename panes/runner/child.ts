import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../../src/system/process/environment.ts';

// A grandchild can hold the pipes open for ever, so an exit is given only this long to deliver its last output.
const LAST_OUTPUT_MS = 300;

export type Ending = { code: number | null; signal: string | null } | { error: Error };

/** Starts a program in a session of its own, where neither a key nor a hangup of the pane reaches it. */
export function startChild(program: string, args: string[], cwd: string, env: Environment) {
  const child = spawn(program, args, { cwd, env, detached: true });
  // Writing to a program that has exited is no news: its exit is reported.
  child.stdin.on('error', () => {});
  const closed = new Promise((resolve) => child.on('close', resolve));
  const ended: Promise<Ending> = once(child, 'exit').then(
    async ([code, signal]) => {
      await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
      return { code, signal };
    },
    (error) => ({ error }),
  );
  return { child, ended };
}

export function describeEnding(ending: Ending): string {
  if ('error' in ending) return `could not start (${ending.error.message})`;
  return ending.signal ? `was ended by ${ending.signal}` : `exited with code ${ending.code}`;
}
