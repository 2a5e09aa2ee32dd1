import { and, eq, ne } from 'drizzle-orm';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { sendCommand, stopRuns } from '../../core/runs/queue.ts';
import type { Run } from '../../core/runs/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { listeningRun } from '../conversations/start-work.ts';
import { getJob, membersOf } from './find.ts';
import { isLanding } from './parts.ts';
import { ACTIVE_STATES, describeState } from './states.ts';
import { errorStatus } from './status.ts';
import { hasAgent, hasCrew, isTask, type Job, worktreeOf } from './types.ts';
import { addWarning, type JobChange, moveJob } from './write.ts';

/** Ends the job's processes. Its worktree and conversation stay, for `retry`. */
export async function cancelJob(tx: Tx, job: Job, change: JobChange = {}): Promise<void> {
  if (job.state === 'done') throw new Refusal('conflict', `Job ${job.id} is done already.`);
  if (isTask(job) && isLanding(job))
    throw new Refusal('conflict', `Job ${job.id} is landing this very moment; it is too late to stop it.`);
  if (job.state === 'cancelled' && !change.isDiscarded) return;
  await stopRuns(tx, job.id);
  await stopMembers(tx, job, change.isDiscarded);
  const asked = and(eq(decisions.jobId, job.id), ne(decisions.kind, 'trust'), ne(decisions.kind, 'merge'));
  await voidDecisions(tx, asked, 'the job was cancelled');
  const retryFrom = ['checking', 'review', 'merging'].includes(job.state) ? 'check' : undefined;
  await moveJob(tx, job, 'cancelled', { runId: null, retryFrom, status: { kind: 'cancelled', by: 'you' }, ...change });
}

/** Those that are at work are taken up again when their job is. The worktrees of attempts go with the job's. */
export async function stopMembers(tx: Tx, job: Job, isForGood = false): Promise<void> {
  for (const member of hasCrew(job) ? await membersOf(tx.db, job.id) : []) {
    const change = isForGood && worktreeOf(member) && !member.cleanup ? { cleanup: 'due' as const } : undefined;
    if (ACTIVE_STATES.includes(member.state))
      await cancelJob(tx, member, { status: { kind: 'stopped', why: 'with its job' }, ...change });
    else if (change) await moveJob(tx, member, member.state, { status: member.status, ...change });
  }
}

/** Cancels the job, and has its worktree and branch removed once their content is under a recovery ref. */
export async function discardJob(tx: Tx, job: Job): Promise<void> {
  if (job.kind === 'member' && job.cleanup !== 'kept')
    throw new Refusal('conflict', `${job.id} is a member of job ${job.parentId}, and goes with that.`);
  // A worktree that was kept after landing can be given up this way too.
  if (job.state === 'done' && job.cleanup === 'kept')
    await moveJob(tx, job, 'done', { cleanup: 'due', status: job.status });
  else await cancelJob(tx, job, { isDiscarded: true, cleanup: 'due', status: { kind: 'discarded' } });
}

export async function interruptJob(tx: Tx, job: Job): Promise<void> {
  const listening = await Promise.all(
    (hasCrew(job) ? await membersOf(tx.db, job.id) : [job]).map((one) => listeningRun(tx.db, one)),
  );
  const live = listening.flatMap((run) => (run && run.state !== 'queued' ? run : []));
  if (live.length === 0)
    throw new Refusal('conflict', `Job ${job.id} ${describeState(job.state)}: no agent is at work to interrupt.`);
  for (const run of live) await sendCommand(tx, run, { type: 'interrupt' });
}

/** Fails the job of a run whose events or end could not be stored, so that it can be retried. */
export async function failOnFault(tx: Tx, run: Run, reason: string, unsaid: string[]): Promise<void> {
  const job = await getJob(tx.db, run.jobId);
  addWarning(tx, job.id, reason);
  if (job.runId !== run.id) return;
  await stopRuns(tx, job.id);
  await stopMembers(tx, job);
  await moveJob(tx, job, 'failed', {
    status: errorStatus(reason),
    runId: null,
    ...(hasAgent(job) && {
      sessionId: (run.engine === job.engine && run.sessionId) || job.sessionId,
      unsaid: [...job.unsaid, ...unsaid],
    }),
    retryFrom: job.state === 'checking' || job.state === 'merging' ? 'check' : 'work',
  });
}
