import { spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { orUndefined } from '../../lib/or-undefined.ts';
import type { Environment } from '../process/environment.ts';
import type { Route } from './route.ts';

const KEPT_ERROR_LENGTH = 8000;
/** Time for the last output, which a child such as a ProxyCommand may hold open for ever. */
const GRACE_MS = 200;
const TIME_TO_END_MS = 1000;

export interface Connection {
  input: Writable;
  output: Readable;
  /** Why it ended, in a sentence. */
  closed: Promise<string>;
  close(why: string): void;
}

/** Runs a script on the other side of a route. */
export function connect(route: Route, script: string, env: Environment): Connection {
  const command = route.command(script);
  // In a session of its own it has no terminal to ask at, and can be ended together with its children.
  const child = spawn(command.program, command.args, { env: { ...env, ...command.env }, cwd: '/', detached: true });
  let stderr = '';
  let reason: string | undefined;
  let hasExited = false;
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-KEPT_ERROR_LENGTH);
  });
  // A write fails when the child has ended, and `closed` says why it has.
  child.stdin.on('error', () => {});
  const closed = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(route.explain(error.message)));
    child.on('close', () => resolve(reason ?? route.explain(stderr)));
    child.on('exit', () => {
      hasExited = true;
      setTimeout(() => resolve(reason ?? route.explain(stderr)), GRACE_MS).unref();
    });
  });
  void closed.then(() => child.stderr.destroy());
  return {
    input: child.stdin,
    output: child.stdout,
    closed,
    close(why) {
      const { pid } = child;
      if (hasExited || !pid) return;
      reason ??= why;
      // When only the connection ends, Nomad leaves the other side running with its input open.
      child.stdin.end();
      setTimeout(() => hasExited || orUndefined(() => process.kill(-pid, 'SIGKILL')), TIME_TO_END_MS).unref();
    },
  };
}
