import { and, eq, inArray, ne, or, type SQL } from 'drizzle-orm';
import { newId } from '../../lib/ids.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { CommandBody } from './protocol.ts';
import { commands, type Run, runs } from './tables.ts';

export const isUnended = ne(runs.state, 'ended');
export const isLive = and(isUnended, inArray(runs.state, ['starting', 'running', 'waiting']));

/** A job's own runs, and those of its members. */
export const isForJob = (jobId: string) => or(eq(runs.jobId, jobId), eq(runs.ownerId, jobId));

export type NewRun = Omit<typeof runs.$inferInsert, 'id' | 'state'>;

/** The one way to get a process started. */
export async function enqueueRun(tx: Tx, run: NewRun): Promise<string> {
  const id = newId(12);
  await tx.db.insert(runs).values({ ...run, id });
  tx.emit({ jobId: run.jobId, runId: id }, { type: 'run.queued', purpose: run.purpose });
  return id;
}

/** Lets the runs that were held for a decision into the queue. */
export async function releaseRuns(tx: Tx, heldFor: string): Promise<Run[]> {
  const released = await tx.db
    .update(runs)
    .set({ heldFor: null })
    .where(and(isUnended, eq(runs.heldFor, heldFor)))
    .returning();
  for (const run of released) tx.emit(subjectOf(run), { type: 'run.queued', purpose: run.purpose });
  return released;
}

/** A run that has not started gets the command when it does. */
export async function sendCommand(tx: Tx, run: Pick<Run, 'id' | 'jobId'>, body: CommandBody): Promise<void> {
  await tx.db.insert(commands).values({ runId: run.id, body });
  tx.emit(subjectOf(run), { type: 'command.sent', command: body.type });
}

/** Asks a job's runs to end, and returns before they have. */
export async function stopRuns(tx: Tx, jobId: string): Promise<void> {
  const stopping = await tx.db
    .update(runs)
    .set({ stopRequestedAt: new Date() })
    .where(and(isUnended, eq(runs.jobId, jobId)))
    .returning();
  for (const run of stopping) await sendCommand(tx, run, { type: 'stop' });
}

/** A run that waits for another gives up its slot, and takes it back at once. */
export async function setAside(tx: Tx, runId: string, isAside: boolean): Promise<void> {
  const state = isAside ? 'waiting' : 'running';
  for (const run of await tx.db
    .update(runs)
    .set({ state })
    .where(and(isLive, eq(runs.id, runId)))
    .returning())
    tx.emit(subjectOf(run), { type: 'run.state', state });
}

export function findUnended(db: Db, which?: SQL): Promise<Run[]> {
  return db.select().from(runs).where(and(isUnended, which));
}

export function subjectOf(run: Pick<Run, 'id' | 'jobId'>) {
  return { jobId: run.jobId, runId: run.id };
}
