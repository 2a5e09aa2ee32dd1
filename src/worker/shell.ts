import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import type { ShellRequest } from '../core/hosts/protocol.ts';
import { privateFolder } from '../system/git/worktree.ts';
import type { Home } from '../system/home/paths.ts';
import { environmentIn, type Isolation } from '../system/process/worktree-environment.ts';
import { environmentsOf } from './environment.ts';

/** Runs the person's shell in a job's worktree, and gives its exit code. */
export async function openShell(home: Home, { path, variables, isPython }: ShellRequest): Promise<number | null> {
  const worktree = join(home.root, path);
  // mise and direnv would run the agent's files, and there is no sandbox here.
  const isolation: Isolation = {
    worktree,
    gitFolder: privateFolder(worktree),
    checkouts: [worktree],
    isPython,
    skipsToolConfigs: true,
  };
  const env = await environmentIn(await environmentsOf(home).ofCaller(undefined), isolation);
  const { TERM, SHELL } = process.env;
  for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => {});
  const shell = spawn(SHELL || userInfo().shell || '/bin/sh', {
    cwd: worktree,
    env: { ...env, ...variables, TERM: TERM && TERM !== 'dumb' ? TERM : 'xterm-256color', PWD: worktree },
    stdio: 'inherit',
  });
  return (await once(shell, 'exit'))[0];
}
