import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Git, Worktree } from '../../src/system/git/own-changes.ts';
import type { Environment } from '../../src/system/process/environment.ts';
import { withOutsideConfig } from '../../src/system/sandbox/git/untrusted.ts';

const LARGEST_OUTPUT_BYTES = 256 * 1024 * 1024;

export function worktreeAt(path: string, env: Environment, gitFolder: string): Worktree {
  return { git: gitIn(path, env), path, gitFolder };
}

export function gitIn(cwd: string, env: Environment, timeout = 30_000): Git {
  return async (args, more, input) => {
    const running = promisify(execFile)('git', args, {
      timeout,
      maxBuffer: LARGEST_OUTPUT_BYTES,
      cwd,
      env: withOutsideConfig({ ...env, ...more }, cwd),
    });
    // A git that has exited reports that itself.
    running.child.stdin?.on('error', () => {}).end(input);
    return (await running).stdout.replace(/\n$/, '');
  };
}
