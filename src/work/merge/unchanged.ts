// A job that has changed nothing. If its agent said something, that may be a question, so the person reads it first.
import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { changedFiles } from '../../system/git/diff.ts';
import { rangeOfJob } from '../jobs/diff.ts';
import { partsOf } from '../jobs/parts.ts';
import { siteOf, type TaskSite } from '../jobs/site.ts';
import type { Task } from '../jobs/types.ts';
import { moveJob } from '../jobs/write.ts';
import { checkAgain } from './review.ts';

/** A routine's words are its report, and a job of its that waited would hold up its next firings. */
export const needsReply = ({ summary, sessionId, crew, origin }: Task) =>
  Boolean(summary?.trim() && (sessionId || crew)) && origin !== 'routine';

/** `kept` says why its worktree stays. */
export function finishUnchanged(tx: Tx, job: Task, kept = ''): Promise<Task> {
  return moveJob(tx, job, 'done', {
    status: { kind: 'no-changes', left: { worktree: kept } },
    diffSize: null,
    cleanup: kept ? 'kept' : 'due',
  });
}

/** What the pull request that it continues has already is no change. */
export async function isChangedIn(site: TaskSite): Promise<boolean> {
  const { job, repo } = site;
  const range = await rangeOfJob(site);
  if (!range) return false;
  return (await changedFiles(repo, job.pull?.continued ? job.pull.pushed : range[0], range[1])).length > 0;
}

/** What the person has edited in its worktree meanwhile goes on to review, and is not swept away. */
export async function requireStillUnchanged(context: Context, job: Task): Promise<void> {
  // With its project gone there is nothing to compare, and the clean-up keeps all its files.
  const isChanged = async (part: Task) => {
    const site = await siteOf(context, part).catch(() => undefined);
    return site && isChangedIn(site);
  };
  if (!(await Promise.all(partsOf(job).map(isChanged))).some(Boolean)) return;
  await checkAgain(context, job, { kind: 'edited-again' });
  throw new Refusal('conflict', 'Its files have been edited since, so it is checked and comes back for your review.');
}
