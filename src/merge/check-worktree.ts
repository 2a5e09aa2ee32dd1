import { join } from 'node:path';
import type { Context } from '../context.ts';
import { movesNestedRepository } from '../git/diff.ts';
import { type Merged, stageMerge } from '../git/merge.ts';
import type { Checkout } from '../git/run.ts';
import {
  addWorktree,
  checkOut,
  extrasIn,
  findPrivateFolder,
  removeUntracked,
  removeWorktree,
} from '../git/worktree.ts';
import { prepareWorktree } from '../jobs/prepare-worktree.ts';
import type { Site } from '../jobs/site.ts';
import type { ShellTask } from '../runs/protocol.ts';
import { wherePassed } from './check.ts';

/** Where a project's merges are made and checked. It is kept, so that its dependencies are installed only once. */
export function checkWorktreeOf({ home }: Context, { project, repo }: Site): Checkout {
  return { path: join(home.worktrees, `check-${project.id}`), env: repo.env };
}

/** Leaves the merge of a job's commit into `base` in the check worktree, uncommitted, whatever was there before. */
export async function stageInCheckWorktree(
  context: Context,
  site: Site,
  base: string,
  commit: string,
): Promise<Merged> {
  const worktree = checkWorktreeOf(context, site);
  if (!findPrivateFolder(worktree.path)) {
    await removeWorktree(site.repo, worktree.path);
    await addWorktree(site.repo, worktree.path, ['--detach', base]);
  }
  await checkOut(worktree, base);
  await removeUntracked(worktree);
  const merged = await stageMerge(worktree, commit, site.settings.merge_strategy);
  if ('tree' in merged) await prepareWorktree(context, site, worktree);
  return merged;
}

/**
 * Whether the tree staged in the check worktree needs no check. A pass in the job's own worktree counts only if nothing
 * there could have helped it that does not land, such as an ignored file which the set-up does not make.
 */
export async function hasPassedAsItLands(
  context: Context,
  site: Site,
  base: string,
  tree: string,
  check: ShellTask,
): Promise<boolean> {
  const { job, repo, workplace } = site;
  const worktree = checkWorktreeOf(context, site);
  const folders = await wherePassed(context.store.db, job.projectId, tree, check);
  if (folders.includes(worktree.path)) return true;
  if (!folders.includes(workplace.path) || !findPrivateFolder(workplace.path)) return false;
  const [own, expected, movesNested] = await Promise.all([
    extrasIn(workplace),
    extrasIn(worktree),
    movesNestedRepository(repo, base, tree),
  ]);
  // An untracked file was made by the check itself: all that was there before it has been committed.
  return !movesNested && own.every((extra) => extra.startsWith('??') || expected.includes(extra));
}
