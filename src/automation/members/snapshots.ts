// Records how far a crew had come at each of its job's checkpoints, for an undo to go back to.
import { and, desc, eq, gte } from 'drizzle-orm';
import type { Effects } from '../../core/runs/purpose.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { Crew } from '../../work/jobs/crew.ts';
import { getAgentJob, membersOf } from '../../work/jobs/find.ts';
import { type AgentJob, worktreeOf } from '../../work/jobs/types.ts';
import { updateJob } from '../../work/jobs/write.ts';
import { messagesOf } from './messages.ts';
import { stepsOf } from './steps.ts';
import { type Message, snapshots } from './tables.ts';
import { toSnapshot } from './to-snapshot.ts';

/**
 * A runner reports the checkpoint that has its member's work before it ends, even if a teammate made that one. So no step
 * counts as done at a checkpoint that lacks its files, in whichever order their journals are read.
 */
export const snapshotEffects: Effects = {
  async checkpoint(tx, run, event) {
    if (!run.ownerId || worktreeOf(await getAgentJob(tx.db, run.jobId))) return;
    const job = await getAgentJob(tx.db, run.ownerId);
    // A tool call can reach the daemon before the journal that was written ahead of it.
    const isLater = ({ runId, createdAt }: Message) =>
      runId === run.id && 'at' in event && createdAt > new Date(String(event.at));
    await saveSnapshot(tx, job, event.number - 1, isLater);
    if (event.isOwn) await setMidTurn(tx, job, run.jobId, true);
  },
};

/** Stores the crew's present state for the checkpoints up to `last` that have none yet. */
export async function saveSnapshot(tx: Tx, job: AgentJob, last: number, isLater = (_: Message) => false) {
  const { db } = tx;
  const ofJob = eq(snapshots.jobId, job.id);
  const [latest] = await db.select().from(snapshots).where(ofJob).orderBy(desc(snapshots.firstCheckpoint)).limit(1);
  if (!job.crew || (latest && latest.lastCheckpoint >= last)) return;
  const said = (await messagesOf(db, job.id)).filter((one) => !isLater(one));
  const snapshot = toSnapshot(job.crew, await stepsOf(db, job.id), await membersOf(db, job.id), said);
  if (latest && JSON.stringify(latest.snapshot) === JSON.stringify(snapshot))
    await db
      .update(snapshots)
      .set({ lastCheckpoint: last })
      .where(and(ofJob, eq(snapshots.firstCheckpoint, latest.firstCheckpoint)));
  else {
    const firstCheckpoint = latest ? latest.lastCheckpoint + 1 : last;
    await db.insert(snapshots).values({ jobId: job.id, firstCheckpoint, lastCheckpoint: last, snapshot });
  }
}

/** For a checkpoint that is older than all of them, the oldest. */
export async function findSnapshot(db: Db, jobId: string, checkpoint: number) {
  const [found] = await db
    .select()
    .from(snapshots)
    .where(and(eq(snapshots.jobId, jobId), gte(snapshots.lastCheckpoint, checkpoint)))
    .orderBy(snapshots.firstCheckpoint)
    .limit(1);
  return found;
}

/** They go with the job's checkpoints, whose numbers then begin again. */
export async function dropSnapshots({ db }: Tx, jobId: string): Promise<void> {
  await db.delete(snapshots).where(eq(snapshots.jobId, jobId));
}

export async function setMidTurn(tx: Tx, job: AgentJob, memberId: string, isMidTurn: boolean): Promise<AgentJob> {
  const before = job.crew?.midTurn ?? [];
  if (before.includes(memberId) === isMidTurn) return job;
  const midTurn = isMidTurn ? [...before, memberId] : before.filter((id) => id !== memberId);
  return updateJob(tx, job, { crew: { ...(job.crew as Crew), midTurn } });
}
