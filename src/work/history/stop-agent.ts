import { and, eq, ne } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { findUnended, isForJob, isLive, stopRuns } from '../../core/runs/queue.ts';
import { until } from '../../lib/async/until.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { firstLine } from '../../lib/text/clip.ts';
import { requireResumable } from '../conversations/resume.ts';
import { syncJob } from '../hosts/copies.ts';
import { requireHostOf } from '../hosts/require-host.ts';
import { getAgentJob } from '../jobs/find.ts';
import { stopMembers } from '../jobs/stop.ts';
import type { AgentJob } from '../jobs/types.ts';
import { moveJob, unlessMoved } from '../jobs/write.ts';

const STOP_MS = 20_000;

/**
 * Stops all that works on a job's files, and closes its cards, so that `change` can alter those files and move the job
 * on. If that fails, the job waits with a card that says so. `purpose` reads like "to rewind it".
 */
export async function withAgentStopped<Result>(
  context: Context,
  id: string,
  purpose: string,
  change: (job: AgentJob, wasHandedIn: boolean) => Promise<Result>,
): Promise<Result> {
  const { store } = context;
  const isAtWorkElsewhere = (await findUnended(store.db, and(isForJob(id), isLive))).some(({ machine }) => machine);
  if (isAtWorkElsewhere) await requireHostOf(context, await getAgentJob(store.db, id));
  const { job, wasHandedIn } = await store.transact(async (tx) => {
    const before = await getAgentJob(tx.db, id);
    requireResumable(before);
    await stopRuns(tx, id);
    await stopMembers(tx, before);
    const wasHandedIn = ['checking', 'review', 'done'].includes(before.state) || before.needsReview === true;
    const voidCards = () =>
      voidDecisions(tx, and(eq(decisions.jobId, id), ne(decisions.kind, 'trust')), `you stopped the job ${purpose}`);
    await voidCards();
    const job = await moveJob(tx, before, 'waiting', {
      runId: null,
      commit: null,
      cleanup: null,
      needsReview: wasHandedIn,
      status: { kind: 'interrupted', news: purpose },
    });
    // The move has opened one, which is of no use while the change is under way.
    await voidCards();
    return { job, wasHandedIn };
  });
  try {
    if (!(await until(async () => (await findUnended(store.db, isForJob(id))).length === 0, STOP_MS)))
      throw new Refusal(
        'unavailable',
        `The agent of job ${id} has not stopped, so its files are untouched. Try again.`,
      );
    await syncJob(context, job);
    const result = await change(job, wasHandedIn);
    await syncJob(context, job);
    return result;
  } catch (error) {
    const news = `the attempt ${purpose} failed: ${firstLine(messageOf(error)).replace(/\.$/, '')}`;
    await unlessMoved(context, job, (tx, now) =>
      moveJob(tx, now, 'waiting', { status: { kind: 'interrupted', news } }),
    );
    throw error;
  }
}
