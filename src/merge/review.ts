import { and, desc, eq } from 'drizzle-orm';
import type { Context } from '../context.ts';
import type { Tx } from '../db/store.ts';
import type { DecisionKind } from '../decisions/answer.ts';
import { type Card, roleOf } from '../decisions/card.ts';
import { isOpen, openDecision, recordAnswer } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import { branchTip } from '../git/repository.ts';
import { getJob, type JobChange, moveJob, unlessMoved } from '../jobs/rows.ts';
import { type Site, siteOf } from '../jobs/site.ts';
import { startWork } from '../jobs/start-work.ts';
import { cancelJob, discardJob } from '../jobs/stop.ts';
import type { Job } from '../jobs/tables.ts';
import { Refusal } from '../refusal.ts';
import { withSetback } from './card.ts';

export const mergeDecisionOf = (jobId: string) => and(eq(decisions.jobId, jobId), eq(decisions.kind, 'merge'));

export async function openReview(tx: Tx, job: Job, card: Card, change: JobChange): Promise<Job> {
  const moved = await moveJob(tx, job, 'review', change);
  await openDecision(tx, { jobId: job.id, subject: moved.commit ?? '', card });
  return moved;
}

export async function approveBySetting(tx: Tx, job: Job): Promise<void> {
  await recordAnswer(
    tx,
    and(mergeDecisionOf(job.id), isOpen),
    { options: ['merge'] },
    { name: 'merge_on_done', surface: 'config' },
  );
  await moveJob(tx, job, 'merging');
}

/** A merge landed nothing. The same commit is asked about again, this time with the reason. */
export async function returnToReview(tx: Tx, job: Job, reason: string, change: JobChange = {}): Promise<void> {
  const [last] = await tx.db
    .select()
    .from(decisions)
    .where(mergeDecisionOf(job.id))
    .orderBy(desc(decisions.createdAt))
    .limit(1);
  if (!last) throw new Error(`Job ${job.id} was merging without a decision.`);
  await openReview(tx, job, withSetback(last.card, reason, change.check?.passed === false), {
    ...change,
    reason,
    landing: null,
  });
}

/** If the job's branch is no longer at the commit that was reviewed, it goes through check and review again. */
export async function recheckIfChanged(context: Context, { job, repo }: Site): Promise<boolean> {
  const tip = await branchTip(repo, job.branch ?? '');
  if (tip === undefined || tip === job.commit) return false;
  const reason = `${job.branch} has changed since it was reviewed`;
  await unlessMoved(context, job, (tx) =>
    moveJob(tx, job, 'checking', { reason, commit: null, check: null, landing: null }),
  );
  return true;
}

export const mergeDecision: DecisionKind = {
  async verify(context, { jobId, card }, answer) {
    if (roleOf(card, answer) !== 'approve') return;
    await context.config.read();
    const job = await getJob(context.store.db, jobId ?? '');
    if (job.state === 'review' && (await recheckIfChanged(context, await siteOf(context, job)))) {
      throw new Refusal(
        'conflict',
        `${job.branch} has changed since this was asked, so the decision is void. The new commit is being checked.`,
      );
    }
  },

  async apply(tx, { jobId }, { options: [choice], note }) {
    const job = await getJob(tx.db, jobId ?? '');
    if (choice === 'merge') await moveJob(tx, job, 'merging');
    else if (choice === 'discard') await discardJob(tx, job);
    else if (note?.trim())
      await startWork(tx, job, { unsaid: [...job.unsaid, note], fixRounds: 0, reason: 'sent back for changes' });
    else await cancelJob(tx, job, { reason: 'you chose not to merge it' });
  },
};
