import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stageChanges } from './checkpoints.ts';
import { hooksFolder } from './hooks.ts';
import { STAND_IN_IDENTITY } from './identity.ts';
import { branchTip, currentBranch, resolveCommit, unmergedFiles } from './repository.ts';
import { type Checkout, type GitResult, git, splitNul, tryGit } from './run.ts';
import { asWorktree } from './snapshot.ts';
import { privateFolder, requireOwnBranch } from './worktree.ts';

export interface CommitRequest {
  /** The person's checkout, which may hold hooks that a worktree lacks. */
  repo: Checkout;
  message: string;
  timeoutMs: number;
}

/** Commits the index with `git commit`, so the project's hooks and signing apply. Exit code 1 is a hook's "no". */
export async function commitIndex(worktree: Checkout, { repo, message, timeoutMs }: CommitRequest): Promise<GitResult> {
  const [hooks, identified] = await Promise.all([hooksFolder(repo, worktree), withIdentity(worktree)]);
  const args = ['-c', `core.hooksPath=${hooks}`, 'commit', '--quiet', '--cleanup=whitespace', '--file=-'];
  return tryGit(identified, args, { input: message.replaceAll('\0', ''), timeoutMs });
}

/** Stages everything, and tells whether there is something to commit. */
export async function stageAll(worktree: Checkout): Promise<boolean> {
  await stageChanges(asWorktree(worktree));
  const isMerging = (await resolveCommit(worktree, 'MERGE_HEAD')) !== undefined;
  return isMerging || (await tryGit(worktree, ['diff', '--cached', '--quiet', '--no-ext-diff'])).exitCode !== 0;
}

export async function hasIdentity(checkout: Checkout): Promise<boolean> {
  return (await tryGit(checkout, ['var', 'GIT_COMMITTER_IDENT'])).exitCode === 0;
}

export async function withIdentity(checkout: Checkout): Promise<Checkout> {
  return (await hasIdentity(checkout)) ? checkout : { ...checkout, env: { ...checkout.env, ...STAND_IN_IDENTITY } };
}

/** What the worktree is in the middle of, if its files are not fit to commit. */
export async function unfinishedBusiness(worktree: Checkout): Promise<string | undefined> {
  const folder = privateFolder(worktree.path);
  if (['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(folder, name)))) return 'a rebase is unfinished';
  const unmerged = await unmergedFiles(worktree);
  if (unmerged.length === 0) return undefined;
  const { stdout } = await tryGit(worktree, ['--literal-pathspecs', 'grep', '-lz', '^<<<<<<< ', '--', ...unmerged]);
  return stdout ? `conflict markers are left in ${[...new Set(splitNul(stdout))].join(', ')}` : undefined;
}

/** Puts a worktree back on its branch, at the commit it is on. Returns where it was, if that was elsewhere. */
export async function returnToBranch(
  worktree: Checkout,
  branch: string,
  keepUnder: string,
): Promise<string | undefined> {
  const found = await currentBranch(worktree);
  if (found === branch) return undefined;
  await requireOwnBranch(worktree, branch, worktree.path);
  const tip = await branchTip(worktree, branch);
  if (tip) await git(worktree, ['update-ref', '--create-reflog', keepUnder, tip]);
  await git(worktree, ['update-ref', `refs/heads/${branch}`, 'HEAD']);
  await git(worktree, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  return found ? `the branch ${found}` : 'a detached HEAD';
}
