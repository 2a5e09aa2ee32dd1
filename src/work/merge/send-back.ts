import type { AgentContext } from '../../core/agent-context.ts';
import { findHolds } from '../../core/runs/holds.ts';
import type { Tx } from '../../system/db/store.ts';
import { engineById } from '../conversations/engine-choice.ts';
import { startWork } from '../conversations/start-work.ts';
import { hostOf } from '../hosts/set-host.ts';
import { errorStatus, type Status } from '../jobs/status.ts';
import type { Task } from '../jobs/types.ts';
import { type JobChange, moveJob } from '../jobs/write.ts';

const MOST_FIX_ROUNDS = 2;

export interface Fault {
  /** What is to be fixed, like `the check`. */
  what: string;
  /** For the person. */
  reason: string;
  /** For the agent. */
  request: string;
  /** What the person can do once the agent has had its rounds. */
  advice?: string;
}

/** Whether a fault in the job's work would go to its agent now. */
export function goesToAgent({ needsReview, fixRounds }: Task): boolean {
  // The person may be half way through an edit, or through stepping back, and an agent would work against them.
  return !needsReview && fixRounds < MOST_FIX_ROUNDS;
}

/** Gives a fault in the work to the agent, or fails the job if that has been tried often enough. */
export function sendBack(tx: Tx, job: Task, { what, reason, request, advice }: Fault, change: JobChange = {}) {
  if (job.needsReview)
    return moveJob(tx, job, 'failed', {
      ...change,
      retryFrom: 'check',
      status: errorStatus(
        reason,
        `To check it again: muxcrew retry ${job.id}. To have it fixed: muxcrew say ${job.id} TEXT`,
      ),
    });
  const unsaid = [...job.unsaid, request];
  if (goesToAgent(job)) {
    const fixRounds = job.fixRounds + 1;
    const status: Status = { kind: 'fixing', what, round: fixRounds, rounds: MOST_FIX_ROUNDS };
    return startWork(tx, job, { ...change, unsaid, fixRounds, status });
  }
  const outcome = `${what} still fails after ${MOST_FIX_ROUNDS} rounds of fixes. ${reason}`;
  return moveJob(tx, job, 'failed', {
    ...change,
    unsaid,
    status: errorStatus(outcome, advice),
  });
}

/** An agent that has written no commit message is asked for one once, if its conversation can go on at once. */
export async function mayAskForMessage(context: AgentContext, job: Task): Promise<boolean> {
  if (job.message || !job.sessionId || job.crew || job.needsReview) return false;
  const { can, isScripted } = await engineById(context, job.engine);
  const machine = context.hosts.machineFor(hostOf(job), job.id);
  const run = { id: '', jobId: job.id, engine: job.engine, purpose: 'work', hold: null, machine };
  return can.resume && !isScripted && (await findHolds(context, context.store.db, [run])).size === 0;
}
