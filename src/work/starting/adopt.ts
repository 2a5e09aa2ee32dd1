// Work that was made outside muxcrew. The job gets a copy in a worktree of its own, so the original is only ever read.
import { existsSync, realpathSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Context } from '../../core/context.ts';
import type { Project } from '../../core/projects/tables.ts';
import { branchTip, currentBranch, findCheckoutRoot, isAncestor } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';
import { commonFolder } from '../../system/git/worktree.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Begin } from './beginning.ts';
import { findBranch } from './branch.ts';
import { beginWithFiles } from './files.ts';
import { refuseAt } from './inputs.ts';
import { jobOfBranch } from './stack.ts';

const refuse = (words: string) => refuseAt('adopt', words);

export const isOneRepository = (one: string, other: string) =>
  realpathSync.native(commonFolder(one)) === realpathSync.native(commonFolder(other));

/** The worktree that a path or branch means, unless it means a branch. A relative path is from `from`. */
export async function worktreeNamed(from: Checkout, target: string): Promise<string | undefined> {
  const path = resolve(from.path, target);
  const isPath = /^(\.\.?(\/|$)|\/)/.test(target);
  if (!isPath && (!existsSync(resolve(path, '.git')) || (await branchTip(from, target)))) return undefined;
  if (!existsSync(path)) throw refuse(`There is no folder ${path}.`);
  const root = findCheckoutRoot(realpathSync.native(path));
  if (!root) throw refuse(`${path} is not in a git repository. Name a worktree or a branch.`);
  return root;
}

export async function beginWithAdopted(
  context: Context,
  project: Project,
  repo: Checkout,
  target: string,
  base: string | undefined,
): Promise<Begin> {
  const path = await worktreeNamed(repo, target);
  const begin = await (path ? fromWorktree(context, { ...repo, path }, repo, base) : fromBranch(repo, target));
  const job = begin.branch && (await jobOfBranch(context, project, begin.branch));
  if (job) throw refuse(`${begin.branch} is the branch of job ${job.id} already. See: muxcrew show ${job.id}`);
  if (base && !begin.tree && (await isAncestor(repo, begin.commit, `refs/heads/${base}`)))
    throw refuse(
      `There is nothing to adopt: ${base} has all of ${begin.name}. To merge it into another branch, name that with --base.`,
    );
  return { ...begin, isAdopted: true };
}

async function fromBranch(repo: Checkout, target: string): Promise<Begin> {
  const { commit, name, isLocal, remoteBranch } = await findBranch(repo, target, 'adopt');
  return { commit, name: `the branch ${name}`, branch: isLocal ? name : undefined, remoteBranch, field: 'adopt' };
}

async function fromWorktree({ home }: Context, worktree: Checkout, repo: Checkout, base?: string): Promise<Begin> {
  const { path } = worktree;
  if ([home.worktrees, home.checks].some((folder) => isInside(path, folder)))
    throw refuse(`${path} is one of muxcrew's own worktrees. See: muxcrew ls`);
  if (!isOneRepository(path, repo.path))
    throw refuse(`${path} is not a worktree of ${repo.path}. See: git worktree list`);
  const [files, branch] = await Promise.all([beginWithFiles(worktree, 'adopt'), currentBranch(worktree)]);
  return { ...files, name: `the worktree ${basename(path)}`, branch, isCopy: branch !== undefined && branch === base };
}
