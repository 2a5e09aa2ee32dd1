// The last step of a merge. Every repository's commit is stored before any base moves, so the next daemon can finish it.

import type { Context } from '../../core/context.ts';
import type { Tx } from '../../system/db/store.ts';
import { awaitFastForward, fastForward, flushBranch, whatIsInTheWay } from '../../system/git/merge.ts';
import { hasInHistory, resolveCommit } from '../../system/git/repository.ts';
import { baseOf, partIn, partsOf, repositoryOf, spansRepositories } from '../jobs/parts.ts';
import { siteOf, type TaskSite } from '../jobs/site.ts';
import { errorStatus } from '../jobs/status.ts';
import { checkoutOf, isTask, type Job, type Task } from '../jobs/types.ts';
import { inEveryPart, moveJob, UNCHECKED, unlessMoved, updateCheckout, updateJob } from '../jobs/write.ts';
import { copiedBy } from '../starting/beginning.ts';
import type { CheckResult } from '../tasks/tables.ts';
import { baseTip } from '../workspaces/base.ts';
import { returnToReview } from './review.ts';

/** What a base is to become. With no `commit` it stays, and was checked as it is. */
interface Step {
  site: TaskSite;
  base: string;
  commit: string | undefined;
}

/** Why a base has not moved: its checkout is in the way, by git's words, or else the base has moved on. */
interface Obstacle {
  part: Task;
  inTheWay?: string;
}

export async function beginLanding(context: Context, steps: Step[], check: CheckResult | null): Promise<unknown> {
  const { job } = (steps[0] as Step).site;
  const obstacle = steps.length > 1 ? await foreseeObstacle(steps) : undefined;
  if (obstacle) return unlessMoved(context, job, (tx, now) => turnBack(tx, now, obstacle));
  const parts = Object.fromEntries(steps.map(({ site, commit }) => [site.job.projectId, { landing: commit }]));
  const stored = await unlessMoved(context, job, (tx, now) =>
    updateJob(tx, now, { landing: steps[0]?.commit, parts, check }),
  );
  return (
    stored &&
    moveBases(
      context,
      steps.map(({ site }) => ({ ...site, job: partIn(stored, site.job.projectId) })),
    )
  );
}

/** Once one base has moved it cannot be taken back, so all that could stop a later one is looked for first. */
async function foreseeObstacle(steps: Step[]): Promise<Obstacle | undefined> {
  const first = steps.find(({ commit }) => commit);
  for (const step of steps) {
    const { site, base, commit } = step;
    if ((await baseTip(site)) !== base) return { part: site.job };
    // The first one's own fast-forward tells.
    const inTheWay = commit && step !== first && (await whatIsInTheWay(site.repo, checkoutOf(site.job).base, commit));
    if (inTheWay) return { part: site.job, inTheWay };
  }
  return undefined;
}

/** Takes up a landing that was cut short. If no base has moved yet, all is looked at anew, since any may have changed. */
export async function resumeLanding(context: Context, sites: TaskSite[]): Promise<unknown> {
  const { job } = sites[0] as TaskSite;
  const { together } = job.checks;
  // The commit of one job of a train has not been checked by itself, so the base never moves to that.
  let hasBegun = !spansRepositories(job) && !together;
  for (const site of sites) {
    const { landing } = site.job;
    if (!landing) continue;
    await awaitFastForward(together?.to ?? landing, site.settings.commit_timeout_seconds * 1000);
    hasBegun ||= await hasInHistory(site.repo, await baseTip(site), landing);
  }
  return hasBegun
    ? moveBases(context, sites)
    : unlessMoved(context, job, (tx, now) =>
        moveJob(tx, now, 'merging', { landing: null, checks: { ...now.checks, together: undefined } }),
      );
}

/** After a crash, or a git that failed half way, only each base itself knows whether it moved. */
async function moveBases(context: Context, sites: TaskSite[]): Promise<unknown> {
  const landed: Task[] = [];
  let obstacle: Obstacle | undefined;
  try {
    for (const site of sites.filter(({ job }) => job.landing)) {
      const found = await moveBase(site, !obstacle);
      if (!found) landed.push(site.job);
      obstacle ??= found;
    }
  } catch (error) {
    if (landed.length > 0)
      await unlessMoved(context, (sites[0] as TaskSite).job, (tx, now) => noteLanded(tx, now, landed));
    throw error;
  }
  return unlessMoved(context, (sites[0] as TaskSite).job, async (tx, now) => {
    if (!obstacle) return finishLanding(tx, now);
    await noteLanded(tx, now, landed);
    return turnBack(tx, now, obstacle);
  });
}

/** Undefined once the base has the commit. */
async function moveBase(site: TaskSite, isWanted: boolean): Promise<Obstacle | undefined> {
  const { job: part, repo } = site;
  const landing = part.landing ?? '';
  const parent = await resolveCommit(repo, `${landing}^`);
  // A base that was wound back would still fast-forward, and get back the commits that the person dropped.
  const mayMove = isWanted && !part.checks.together && (await baseTip(site)) === parent;
  const output = mayMove ? await fastForward(repo, checkoutOf(part).base, landing, { copied: copiedBy(part) }) : '';
  const base = await baseTip(site);
  if (base === parent || !(await hasInHistory(repo, base, landing)))
    return { part, inTheWay: base === parent ? output : undefined };
  await flushBranch(repo, checkoutOf(part).base, `${landing}^`, landing);
  return undefined;
}

function turnBack(tx: Tx, job: Task, { part, inTheWay }: Obstacle): Promise<unknown> {
  if (inTheWay === undefined)
    return moveJob(tx, job, 'merging', { landing: null, status: { kind: 'base-moved', base: baseOf(part) } });
  const whose = spansRepositories(job) ? ` of ${repositoryOf(part)}` : '';
  const cause = `your checkout${whose} is in the way, and is untouched. Put that right, then merge again.\n${inTheWay}`;
  return returnToReview(tx, job, errorStatus(cause));
}

/** Ends a job of which all has landed, now or in an earlier try. */
export async function finishLanding(tx: Tx, job: Task): Promise<unknown> {
  const all = partsOf(job).map((part) => ({ part, commit: part.landing ?? checkoutOf(part).landed.at(-1) }));
  const [first, ...others] = all.flatMap(({ part, commit }) => (commit ? { base: baseOf(part), commit } : []));
  return moveJob(tx, job, 'done', {
    landing: all[0]?.commit,
    parts: Object.fromEntries(all.map(({ part, commit }) => [part.projectId, { landing: commit }])),
    status: first && { kind: 'merged', ...first, ...(others.length > 0 && { others }) },
    cleanup: 'due',
  });
}

/** A landing cannot be stopped, unless a base is out of reach even now. Otherwise the job could wait for ever. */
export async function giveUpLanding(context: Context, job: Job): Promise<void> {
  if (!isTask(job) || job.statusKind !== 'landing-unknown') return;
  const look = async (part: Task) => {
    const site = await siteOf(context, part);
    const tip = await baseTip(site);
    return part.landing && (await hasInHistory(site.repo, tip, part.landing)) ? part : null;
  };
  const found = await Promise.all(partsOf(job).map((part) => look(part).catch(() => undefined)));
  if (!found.includes(undefined)) return;
  await unlessMoved(context, job, async (tx, now) => {
    await noteLanded(
      tx,
      now,
      found.filter((part) => part !== null && part !== undefined),
    );
    await updateJob(tx, now, inEveryPart(now, { landing: null }));
  });
}

/** From now on such a part's change begins after its commit, so that nothing of it lands twice. */
async function noteLanded(tx: Tx, job: Task, parts: Task[]): Promise<void> {
  for (const part of parts.map(({ projectId }) => partIn(job, projectId))) {
    const { landed, baseCommits } = checkoutOf(part);
    if (landed.includes(part.landing ?? '')) continue;
    await updateCheckout(tx, part, {
      landed: [...landed, part.landing ?? ''],
      landedWork: part.commit,
      baseCommits: [...baseCommits, part.commit ?? ''],
    });
  }
}

/** If the person has taken a part that had landed off its base again, it counts as the job's change once more. Tells whether. */
export async function forgetIfTakenOff(context: Context, site: TaskSite, base: string): Promise<boolean> {
  const { landed, landedWork, baseCommits } = checkoutOf(site.job);
  const last = landed.at(-1);
  if (!last || (await hasInHistory(site.repo, base, last))) return false;
  await unlessMoved(context, site.job, async (tx, now) => {
    const others = baseCommits.filter((one) => one !== landedWork);
    await updateCheckout(tx, now, { landed: landed.slice(0, -1), landedWork: null, baseCommits: others });
    const status = { kind: 'taken-off', base: baseOf(now), commit: last } as const;
    await moveJob(tx, now, 'checking', { ...UNCHECKED, status, needsReview: true });
  });
  return true;
}
