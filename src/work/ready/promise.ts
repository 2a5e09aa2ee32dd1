import type { Context } from '../../core/context.ts';
import type { Settings } from '../../core/projects/settings.ts';
import type { Checkout } from '../../system/git/run.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Place } from '../tasks/place.ts';
import { conditionsOf } from './conditions.ts';
import { canServe } from './follow.ts';

/** The id that a ready worktree was set up with, for a job that is about to be filed. No other job gets it. */
export async function promiseReadyWorktree(
  { ready, home }: Context,
  { project, repo, settings, survey, tip }: Place & { repo: Checkout; settings: Settings },
): Promise<string | undefined> {
  const spare = [...ready].filter(([, one]) => one.projectId === project.id && isInside(one.path, home.worktrees));
  if (spare.length === 0) return undefined;
  // Whatever is wrong here is reported when the job's own worktree is made.
  const conditions = await conditionsOf(repo, settings, survey).catch(() => undefined);
  for (const [id, one] of spare) {
    const isFree = () => one.promisedAt === undefined && ready.has(id);
    if (!isFree() || one.conditions !== conditions || !(await canServe(repo, one, tip)) || !isFree()) continue;
    one.promisedAt = Date.now();
    return id;
  }
  return undefined;
}
