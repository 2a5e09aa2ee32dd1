import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';
import type { Environment } from '../process/environment.ts';

const TIMEOUT_MS = 10 * 60_000;

/** A program's output. Input and output have a character for each byte. A failure throws what it printed. */
export async function runForOutput(
  [program = '', ...args]: string[],
  cwd: string,
  env: Environment,
  input = '',
): Promise<string> {
  const child = spawn(program, args, { cwd, env, timeout: TIMEOUT_MS, killSignal: 'SIGKILL', detached: true });
  child.stdin.on('error', () => {}).end(input, 'latin1');
  const [[code], output, errors] = await Promise.all([once(child, 'close'), buffer(child.stdout), text(child.stderr)]);
  if (code !== 0) throw new Error(errors.trim().slice(-2000) || `${program} failed.`);
  return output.toString('latin1');
}
