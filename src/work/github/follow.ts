import { and, like, ne, not, or, type SQLWrapper, sql } from 'drizzle-orm';
import { startBackgroundTask } from '../../core/background.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { fastForward } from '../../system/git/merge.ts';
import { isAncestor } from '../../system/git/repository.ts';
import { hasCheckout, selectTasks } from '../jobs/find.ts';
import { partIn, prefixOf, wholeOf } from '../jobs/parts.ts';
import { loadTaskSite, sitesOf, type TaskSite } from '../jobs/site.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { moveJob, UNCHECKED, unlessMoved, updateJob, warnOnJob } from '../jobs/write.ts';
import { mergeDecisionOf } from '../merge/review.ts';
import { copiedBy } from '../starting/beginning.ts';
import { type Pull, tasks } from '../tasks/tables.ts';
import { baseTip } from '../workspaces/base.ts';
import { checkouts } from '../workspaces/tables.ts';
import type { PullOnGitHub } from './continue.ts';
import { endIfOver, isOnlyRead, mergedStatus, noteMerges } from './endings.ts';
import { passOnRemarks } from './feedback.ts';
import { fetchOne, RateLimit } from './gh.ts';
import { fetchBase } from './publish.ts';
import { ofRepository, openStatus, publishedParts, routeOf } from './pulls.ts';
import { type Remark, readChecks, readComments } from './remarks.ts';
import { type Stopped, tellOfStoppedChecks } from './stopped-checks.ts';
import { followBase } from './take-in.ts';

/** A look takes five calls, and GitHub allows 5,000 an hour for all that the person does. */
const TICK_MS = 60_000;
const MOST_LOOKS_A_TICK = 5;

const isLive = (stored: SQLWrapper) =>
  and(
    sql`${stored} ~ '"is(Open|Awaited)":true'`,
    or(ne(jobs.state, 'done'), like(sql`${stored}`, sql`'%"isAwaited":true%'`)),
    not(jobs.isDiscarded),
  );

/** Looks at the open pull requests in turn. */
export function startPullFollower(context: Context): Stoppable {
  const { store } = context;
  const last = new Map<string, { at: number; fault?: string }>();
  let restUntil = 0;
  async function pass(): Promise<void> {
    // Apart, so that the first can use its index.
    const own = await selectTasks(store.db, isLive(tasks.pull));
    const others = await selectTasks(store.db, hasCheckout(isLive(checkouts.part)));
    const lookedAt = (id: string) => last.get(id)?.at ?? 0;
    const due = [...new Set([...own, ...others].map(({ id }) => id))];
    for (const id of due.sort((a, b) => lookedAt(a) - lookedAt(b)).slice(0, MOST_LOOKS_A_TICK)) {
      if (Date.now() < restUntil) return;
      const error = await followPull(context, id).catch((error: unknown) => error);
      const fault = error ? messageOf(error) : undefined;
      if (error instanceof RateLimit) restUntil = error.until.getTime();
      if (fault && fault !== last.get(id)?.fault)
        await warnOnJob(context, id, `Its pull request could not be read. ${fault}`);
      last.set(id, { at: Date.now(), fault });
    }
  }
  return startBackgroundTask(context, { name: 'pull requests', pass, everyMs: TICK_MS });
}

/** What one look at a pull request has found. */
interface Look {
  projectId: string;
  change: Partial<Pull>;
  stopped?: Stopped[];
  remarks?: Remark[];
}

/** Brings a job up to date with its pull requests. */
export function followPull(context: Context, id: string): Promise<void> {
  return context.inWorktree(`pull ${id}`, async () => {
    const own = await loadTaskSite(context, id);
    const { job } = own;
    if (job.state === 'merging') return;
    const isAsked = job.state === 'review' && (await findOpen(context.store.db, mergeDecisionOf(id))).length > 0;
    const isIdle = job.state === 'review' && !isAsked;
    const looks: Look[] = [];
    for (const site of await sitesOf(context, own))
      if (site.job.pull) looks.push({ projectId: site.job.projectId, ...(await lookAt(site, site.job.pull, isIdle)) });

    await unlessMoved(context, job, async (tx, before) => {
      const now = await storeLooks(tx, before, looks);
      if (now.state === 'done') {
        if (now.statusKind === 'merged-on-github') await updateJob(tx, now, { status: mergedStatus(now, now.status) });
        return;
      }
      if (await endIfOver(tx, before, now)) return;
      await noteMerges(tx, now);
      const openness = (one: Task) => publishedParts(one).map(({ pull }) => [pull.isOpen, pull.mergedAs]);
      // Its card says what is updated and what is opened.
      if (isAsked && String(openness(before)) !== String(openness(now)))
        await moveJob(tx, now, 'checking', { ...UNCHECKED, status: openStatus(now), needsReview: true });
      if (!isIdle) return;
      const updated = await updateJob(tx, now, { status: openStatus(now) });
      await tellOfStoppedChecks(
        tx,
        updated,
        looks.flatMap(({ stopped = [] }) => stopped),
      );
      await passOnRemarks(
        tx,
        updated,
        looks.flatMap(({ remarks = [] }) => remarks),
      );
    });
  });
}

async function lookAt(site: TaskSite, pull: Pull, readsRemarks: boolean): Promise<Omit<Look, 'projectId'>> {
  const { job, repo } = site;
  const lacks = async (commit: string) => !(await isAncestor(repo, commit, await baseTip(site)));
  if (job.state === 'done' || pull.mergedAs)
    return { change: pull.isAwaited ? { isAwaited: await lacks(pull.mergedAs ?? job.landing ?? '') } : {} };
  const now = await fetchOne<PullOnGitHub & { merge_commit_sha: string }>(repo, routeOf(pull));
  await followBase(site, now);
  const head = now.head.sha === pull.pushed ? undefined : now.head.sha;
  // The job has no part in that merge, so it moves no branch of the person's.
  if (now.merged && isOnlyRead(job)) return { change: { isOpen: false, mergedAs: now.merge_commit_sha } };
  if (now.merged) {
    const remote = await fetchBase(site);
    // So that the next job starts from it. As with any merge, a checkout that is in the way is left alone.
    if (await isAncestor(repo, await baseTip(site), remote))
      await fastForward(repo, checkoutOf(job).base, remote, { parent: await baseTip(site), copied: copiedBy(job) });
    const mergedAs = now.merge_commit_sha;
    return { change: { head, isOpen: false, mergedAs, isAwaited: await lacks(mergedAs) } };
  }
  if (now.state !== 'open') return { change: { isOpen: false } };

  const { checks, stopped, readFailures } = await readChecks(repo, { ...pull, head }, ofRepository(job));
  const remarks = readsRemarks ? [...(await readFailures()), ...(await readComments(repo, pull, prefixOf(job)))] : [];
  return { change: { isOpen: true, head, checks }, stopped, remarks };
}

/** Only what was looked at changes, since an answer may have marked more as seen meanwhile. */
async function storeLooks(tx: Tx, job: Task, looks: Look[]): Promise<Task> {
  let now = job;
  for (const { projectId, change } of looks) {
    const part = partIn(now, projectId);
    const pull = { ...(part.pull as Pull), ...change };
    if (JSON.stringify(pull) !== JSON.stringify(part.pull)) now = wholeOf(await updateJob(tx, part, { pull }));
  }
  if (now !== job) tx.emit({ jobId: job.id }, { type: 'job.edited' });
  return now;
}
