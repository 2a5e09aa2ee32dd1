import { and, eq, isNotNull, isNull } from 'drizzle-orm';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { enqueueRun, findUnended, sendCommand } from '../../core/runs/queue.ts';
import { type Run, runs } from '../../core/runs/tables.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { partsOf, wholeOf } from '../jobs/parts.ts';
import { type AgentJob, isThread, type Job } from '../jobs/types.ts';
import { type JobChange, moveJob, runOf, updateJob, withChange } from '../jobs/write.ts';
import { AWAITING_TRUST, askForTrust } from '../tasks/trust.ts';
import { planDecisionOf, TOLD_MORE } from './plan-versions.ts';
import { modelOfNextRun } from './tiers.ts';

export interface WorkInput {
  /** Said after the brief in a new conversation, or instead of it in one that goes on. */
  messages: string[];
}

/** Queues the job's agent, with everything it has not heard yet. Whatever was reviewed before no longer counts. */
export async function startWork<Own extends AgentJob>(tx: Tx, before: Own, change: JobChange = {}): Promise<Own> {
  const job: AgentJob = withChange(wholeOf(before), change);
  await voidDecisions(tx, planDecisionOf(job.id), TOLD_MORE);
  const purpose = isThread(job) ? job.kind : job.crew ? 'lead' : job.isPlanning ? 'plan' : 'work';
  const heldFor = await askForTrust(tx, job);
  const input: WorkInput = { messages: job.unsaid };
  const runId = await enqueueRun(tx, {
    ...runOf(job),
    ...(await modelOfNextRun(tx.db, job)),
    purpose,
    feature:
      purpose === 'work' && job.fixRounds > 0 ? 'fix' : purpose === 'member' ? (job.stepId ? 'step' : 'team') : purpose,
    engine: job.engine,
    input,
    heldFor,
  });
  const queued = await moveJob(tx, before, 'queued', {
    ...change,
    runId,
    unsaid: [],
    commit: null,
    landing: null,
    cleanup: null,
    retryFrom: 'work',
    needsReview: false,
  });
  // A waiver is for the work that the person saw.
  for (const part of partsOf(queued)) if (part.onRedBase === 'waive') await updateJob(tx, part, { onRedBase: null });
  return heldFor
    ? moveJob(tx, queued, 'waiting', {
        status: AWAITING_TRUST,
      })
    : queued;
}

/** The job's agent, if it is there or on its way, and can still be spoken to. */
export async function listeningRun(db: Db, job: Job): Promise<Run | undefined> {
  const [run] = await findUnended(
    db,
    and(eq(runs.id, job.runId ?? ''), isNotNull(runs.engine), isNull(runs.stopRequestedAt)),
  );
  return run;
}

/** Gives messages to the agent now, or keeps them for its next run. */
export async function passOn(tx: Tx, job: AgentJob, messages: string[]): Promise<AgentJob> {
  const run = await listeningRun(tx.db, job);
  if (!run) return updateJob(tx, job, { unsaid: [...job.unsaid, ...messages] });
  for (const text of messages) await sendCommand(tx, run, { type: 'say', text });
  return job;
}

/** Gives a message to the agent, starting it if it is not there. */
export async function tell(tx: Tx, job: AgentJob, text: string, change: JobChange = {}): Promise<void> {
  if (await listeningRun(tx.db, job))
    await passOn(tx, Object.keys(change).length > 0 ? await updateJob(tx, job, change) : job, [text]);
  else await startWork(tx, job, { ...change, unsaid: [...job.unsaid, text] });
}

/** The same, for a change that only a new process can follow. One that is there finishes its turn first. */
export async function tellNextRun(tx: Tx, job: AgentJob, text: string, change: JobChange): Promise<void> {
  const withText = { ...change, unsaid: [...job.unsaid, text] };
  if (await listeningRun(tx.db, job)) await updateJob(tx, job, withText);
  else await startWork(tx, job, withText);
}
