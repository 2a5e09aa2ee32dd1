import { and, like, ne, not, or, sql } from 'drizzle-orm';
import { startBackgroundTask } from '../../core/background.ts';
import type { Context, Stoppable } from '../../core/context.ts';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { messageOf } from '../../lib/refusal.ts';
import { fastForward } from '../../system/git/merge.ts';
import { isAncestor } from '../../system/git/repository.ts';
import { getTask, selectTasks } from '../jobs/find.ts';
import { loadTaskSite, type TaskSite } from '../jobs/site.ts';
import { cancelJob } from '../jobs/stop.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf } from '../jobs/types.ts';
import { moveJob, unlessMoved, updateJob, warnOnJob } from '../jobs/write.ts';
import { mergeDecisionOf } from '../merge/review.ts';
import { type Pull, tasks } from '../tasks/tables.ts';
import { baseTip } from '../workspaces/base.ts';
import { passOnRemarks } from './feedback.ts';
import { fetchOne, RateLimit } from './gh.ts';
import { fetchBase } from './publish.ts';
import { readChecks, readComments } from './remarks.ts';
import { tellOfStoppedChecks } from './stopped-checks.ts';

/** A look takes five calls, and GitHub allows 5,000 an hour for all that the person does. */
const TICK_MS = 60_000;
const MOST_LOOKS_A_TICK = 5;

const hasLivePull = and(
  sql`${tasks.pull} ~ '"is(Open|Awaited)":true'`,
  or(ne(jobs.state, 'done'), like(tasks.pull, sql`'%"isAwaited":true%'`)),
  not(jobs.isDiscarded),
);

/** Looks at the open pull requests in turn. */
export function startPullFollower(context: Context): Stoppable {
  const { store } = context;
  const last = new Map<string, { at: number; fault?: string }>();
  let restUntil = 0;
  async function pass(): Promise<void> {
    const all = await selectTasks(store.db, hasLivePull);
    const lookedAt = ({ id }: { id: string }) => last.get(id)?.at ?? 0;
    const due = all.filter(({ pull }) => pull?.isOpen || pull?.isAwaited).sort((a, b) => lookedAt(a) - lookedAt(b));
    for (const { id } of due.slice(0, MOST_LOOKS_A_TICK)) {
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

/** Brings a job up to date with its pull request. */
export function followPull(context: Context, id: string): Promise<void> {
  return context.inWorktree(`pull ${id}`, async () => {
    const site = await loadTaskSite(context, id);
    const { job, repo } = site;
    const { pull } = job;
    if (pull?.isAwaited && (await isAncestor(repo, job.landing ?? '', await baseTip(site))))
      await context.store.transact(async (tx) => {
        await updateJob(tx, job, {
          pull: { ...pull, isAwaited: false },
          status: job.status?.kind === 'merged-on-github' ? { ...job.status, lackingBase: undefined } : job.status,
        });
        tx.emit({ jobId: id }, { type: 'job.edited' });
      });
    if (!pull || job.state === 'done' || job.state === 'merging') return;
    const now = await fetchOne<{ state: string; merged: boolean; merge_commit_sha: string; head: { sha: string } }>(
      repo,
      `repos/${pull.repository}/pulls/${pull.number}`,
    );
    const head = now.head.sha === pull.pushed ? undefined : now.head.sha;
    if (now.merged) return closeAsMerged(context, site, { ...pull, head }, now.merge_commit_sha);
    if (now.state !== 'open')
      return void (await unlessMoved(context, job, async (tx, current) => {
        const closed = await updateJob(tx, current, { pull: { ...pull, isOpen: false } });
        if (pull.isOpen) await cancelJob(tx, closed, { status: { kind: 'pull-closed', number: pull.number } });
      }));

    const { checks, stopped, readFailures } = await readChecks(repo, { ...pull, head });
    const isIdle = job.state === 'review' && (await findOpen(context.store.db, mergeDecisionOf(id))).length === 0;
    const remarks = isIdle ? [...(await readFailures()), ...(await readComments(repo, pull))] : [];
    await unlessMoved(context, job, async (tx, current) => {
      // An answer may have marked more as seen meanwhile.
      const latest = { ...(current.pull as Pull), isOpen: true, head, checks };
      const updated = await updateJob(tx, current, {
        pull: latest,
        ...(isIdle && { status: { kind: 'pull-open', number: pull.number, checks } }),
      });
      if (JSON.stringify(latest) !== JSON.stringify(pull)) tx.emit({ jobId: id }, { type: 'job.edited' });
      if (isIdle) await tellOfStoppedChecks(tx, updated, latest, stopped);
      const unseen = remarks.filter((remark) => !latest.seen.includes(remark.id));
      await passOnRemarks(tx, updated, latest, unseen);
    });
  });
}

async function closeAsMerged(context: Context, site: TaskSite, pull: Pull, landing: string): Promise<void> {
  const { job, repo } = site;
  const remote = await fetchBase(site);
  // So that the next job starts from it. As with any merge, a checkout that is in the way is left alone.
  if (await isAncestor(repo, await baseTip(site), remote))
    await fastForward(repo, checkoutOf(job).base, remote, await baseTip(site));
  const isAwaited = !(await isAncestor(repo, landing, await baseTip(site)));
  await unlessMoved(context, job, async (tx, now) => {
    if (now.state !== 'review') await cancelJob(tx, now, { status: { kind: 'pull-merged' } });
    await moveJob(tx, await getTask(tx.db, job.id), 'done', {
      landing,
      pull: { ...pull, isOpen: false, isAwaited },
      status: {
        kind: 'merged-on-github',
        commit: landing,
        number: pull.number,
        lackingBase: (isAwaited && checkoutOf(job).base) || undefined,
        hasLaterWork: job.commit !== pull.pushed,
      },
      cleanup: 'due',
    });
  });
}
