import type { Context } from '../../core/context.ts';
import { applyChange, type Change } from '../../system/git/fork.ts';
import { isAncestor } from '../../system/git/repository.ts';
import type { TaskSite } from '../jobs/site.ts';
import type { Status } from '../jobs/status.ts';
import { unlessMoved } from '../jobs/write.ts';
import { checkAgain, returnToReview } from '../merge/review.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { fetchHead, startOfOwnChange, takeInHead } from './take-in.ts';

/** Whether the job has all of the pull request that it continues. If not, it goes back for a new review. */
export async function hasTheirCommits(context: Context, site: TaskSite, { commit }: Change): Promise<boolean> {
  const { job, repo, workplace } = site;
  const { pull } = job;
  if (!pull?.continued || !pull.isOpen) return true;
  const theirs = await fetchHead(site, pull, pull.continued);
  const from = await startOfOwnChange(site, pull, commit);
  if (theirs === from) return true;
  // A branch that was wound back is an ancestor too, and the push would bring back what its author took out.
  if ((await isAncestor(repo, theirs, commit)) && !(await isAncestor(repo, theirs, pull.pushed))) return true;
  const { conflicts } = await applyChange(repo, { from, commit }, theirs);
  if (conflicts.length > 0) {
    const status: Status = { kind: 'pull-conflict', number: pull.number, files: conflicts.join(', ') };
    await unlessMoved(context, job, (tx, now) => returnToReview(tx, now, status, { pull: { ...pull, head: theirs } }));
    return false;
  }
  await ensureWorktree(context, site);
  await context.inWorktree(workplace.path, () => takeInHead(site, pull, theirs));
  await checkAgain(context, job, { kind: 'pull-moved', number: pull.number });
  return false;
}
