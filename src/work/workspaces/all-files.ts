// A job's checkpoints cover its worktrees in all of its repositories.
import type { Context } from '../../core/context.ts';
import type { Checkouts } from '../../system/git/checkpoints/snapshot.ts';
import { partsOf, spansRepositories } from '../jobs/parts.ts';
import type { Site } from '../jobs/site.ts';
import { checkoutOf, type Job } from '../jobs/types.ts';

/** The job's own worktree with the others beside it, whichever part the site is of. */
export function allFilesOf({ job, workplace }: Site): Checkouts {
  if (!spansRepositories(job)) return workplace;
  const at = (part: Job) => ({ ...workplace, path: checkoutOf(part).worktree });
  const [whole = job, ...others] = partsOf(job);
  return { ...at(whole), others: Object.fromEntries(others.map((part) => [part.projectId, at(part)])) };
}

/** Holds the lock of each of the job's worktrees, taken in one order. */
export function inEveryWorktree<Result>(context: Context, job: Job, task: () => Promise<Result>): Promise<Result> {
  return partsOf(job).reduceRight((inner, part) => () => context.inWorktree(checkoutOf(part).worktree, inner), task)();
}
