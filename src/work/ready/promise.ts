import type { Context } from '../../core/context.ts';
import type { Ready } from '../../core/projects/ready.ts';
import type { Settings } from '../../core/projects/settings.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Checkout } from '../../system/git/run.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Place } from '../tasks/place.ts';
import { conditionsOf, differingVariables } from './conditions.ts';
import { canServe } from './follow.ts';

/**
 * The id that a ready worktree was set up with, for a job that is about to be filed. No other job gets it. If there are
 * some and none fits, `note` says why.
 */
export async function promiseReadyWorktree(
  { ready, home }: Context,
  { project, repo, settings, survey, tip }: Place & { repo: Checkout; settings: Settings },
): Promise<{ id?: string; note?: string }> {
  const isFree = (id: string, one: Ready) => one.promisedAt === undefined && ready.has(id);
  const spare = [...ready].filter(
    ([id, one]) => one.projectId === project.id && isInside(one.path, home.worktrees) && isFree(id, one),
  );
  const [, first] = spare[0] ?? [];
  if (!first) return {};
  // Whatever is wrong here is reported when the job's own worktree is made.
  const conditions = await conditionsOf(repo, settings, survey).catch(() => undefined);
  for (const [id, one] of spare) {
    if (one.conditions !== conditions || !(await canServe(repo, one, tip)) || !isFree(id, one)) continue;
    one.promisedAt = Date.now();
    return { id };
  }
  const reason = whyUnfit(first, repo, conditions, tip);
  return { note: reason && `No ready worktree fits: ${reason}.` };
}

function whyUnfit(ready: Ready, { env }: Checkout, conditions: string | undefined, tip: string): string | undefined {
  const names = differingVariables(ready.env, env);
  if (names.length > 0) return `this job's environment differs in ${shorten(names.join(', '), 200)}`;
  if (ready.conditions !== conditions) return 'a setting or a copied file has changed';
  if (!ready.made) return 'the next is still being set up';
  return ready.commit === tip ? undefined : 'the base has changed in a way that could matter to the set-up';
}
