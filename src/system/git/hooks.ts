import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { newId } from '../../lib/ids.ts';
import { readUntrusted } from '../sandbox/git/state.ts';
import { type Checkout, type GitResult, git, tryGit } from './run.ts';
import { privateFolder } from './worktree.ts';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

export async function hooksPath(checkout: Checkout): Promise<string | undefined> {
  return (await tryGit(checkout, ['config', '--type=path', 'core.hooksPath'])).stdout || undefined;
}

/**
 * The folder whose hooks apply to a worktree. Tools like husky keep them in an ignored folder, which a worktree lacks
 * until it is set up. git would skip them in silence, so the checkout's stand in.
 */
export async function hooksFolder(repo: Checkout, worktree: Checkout): Promise<string> {
  const path = await git({ ...worktree, sandbox: undefined }, ['rev-parse', '--git-path', 'hooks'], {
    readsSettings: true,
  });
  return resolve(existsSync(resolve(worktree.path, path)) ? worktree.path : repo.path, path);
}

export function hasHooks(folder: string, names = COMMIT_HOOKS): boolean {
  return names.some((name) => existsSync(join(folder, name)));
}

export function runHook(worktree: Checkout, folder: string, [name = '', ...args]: string[], timeoutMs: number) {
  const command = ['-c', `core.hooksPath=${folder}`, 'hook', 'run', '--ignore-missing', name, '--', ...args];
  return tryGit(worktree, command, { timeoutMs });
}

/** Puts a message before the commit-msg hook alone, and gives it back as the hook has left it. */
export async function tryMessage(
  worktree: Checkout,
  folder: string,
  message: string,
  timeoutMs: number,
): Promise<GitResult & { message: string }> {
  const file = join(worktree.sandbox?.temporary ?? privateFolder(worktree.path), `COMMIT_EDITMSG-${newId()}`);
  writeFileSync(file, `${message}\n`);
  try {
    const result = await runHook(worktree, folder, ['commit-msg', file], timeoutMs);
    return { ...result, message: readUntrusted(file).toString().trim() };
  } finally {
    rmSync(file, { force: true });
  }
}
