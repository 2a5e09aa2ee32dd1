import { join } from 'node:path';
import type { Context } from '../context.ts';
import { type Merged, stageMerge } from '../git/merge.ts';
import type { Checkout } from '../git/run.ts';
import { addWorktree, checkOut, findPrivateFolder, removeUntracked, removeWorktree } from '../git/worktree.ts';
import { furnish } from '../jobs/furnish.ts';
import type { Site } from '../jobs/site.ts';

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
  if ('tree' in merged) await furnish(context, site, worktree);
  return merged;
}
