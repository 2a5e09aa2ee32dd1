import type { AgentContext } from '../../core/agent-context.ts';
import { stopRuns } from '../../core/runs/queue.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Environment } from '../../system/process/environment.ts';
import { requireResumable, retryJob } from '../conversations/resume.ts';
import { findJob, getJob } from '../jobs/find.ts';
import { describeState } from '../jobs/states.ts';
import { cancelJob } from '../jobs/stop.ts';
import { hasAgent, type Job, startOf } from '../jobs/types.ts';
import { moveJob } from '../jobs/write.ts';
import { type Column, columnOf } from './columns.ts';
import type { Place } from './priorities.ts';
import { reorderJob } from './reorder.ts';

interface Move {
  column: Column;
  place?: Place;
  other?: string;
  env?: Environment;
}

/** Puts a job in a column of the board, by doing what takes a job there. */
export async function moveToColumn(
  context: AgentContext,
  job: Job,
  { column, place, other, env }: Move,
): Promise<void> {
  const { store } = context;
  requireMovable(job, column);
  if (place && column === 'done') throw new Refusal('invalid', 'Jobs that have ended stand in the order of their end.');
  const neighbour = other === undefined ? undefined : await findJob(store.db, other);
  if (neighbour && columnOf(neighbour.state) !== column)
    throw new Refusal('conflict', `Job ${neighbour.id} ${describeState(neighbour.state)}, so it is in another column.`);

  await store.transact(async (tx) => {
    // Its place comes first, so that it does not start ahead of the job that it was put behind.
    if (place) await reorderJob(tx, job.id, place, other);
    await putAside(tx, await getJob(tx.db, job.id), column);
  });
  if (column === 'progress' && columnOf(job.state) !== column) await retryJob(context, job, env, {});
}

async function putAside(tx: Tx, job: Job, column: Column): Promise<void> {
  requireMovable(job, column);
  if (columnOf(job.state) === column) return;
  if (job.state === 'queued') await stopRuns(tx, job.id);
  if (column === 'backlog') await moveJob(tx, job, 'backlog', { runId: null });
  if (column === 'done') await cancelJob(tx, job);
}

function requireMovable(job: Job, column: Column): void {
  const { id, state } = job;
  const from = columnOf(state);
  if (
    from === column ||
    (state === 'queued' && column === 'backlog' && !startOf(job) && hasAgent(job) && !job.sessionId)
  )
    return;
  const refuse = (advice: string) => new Refusal('conflict', `Job ${id} ${describeState(state)}. ${advice}`);
  if (from === 'progress') throw refuse(`It stays in progress until it ends or you cancel it: muxcrew cancel ${id}`);
  requireResumable(job);
  if (state === 'done') throw refuse(`To have its agent go on: muxcrew say ${id} TEXT`);
  if (column === 'review') throw refuse(`It reaches review when its agent has finished: muxcrew start ${id}`);
  if (from !== 'review') return;
  if (column === 'done') throw refuse(`To land it: muxcrew merge ${id}`);
  if (column === 'progress') throw refuse(`To send it back, say what to change: muxcrew say ${id} TEXT`);
  throw refuse(`To shelve it, cancel it first: muxcrew cancel ${id}`);
}
