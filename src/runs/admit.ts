import { eq } from 'drizzle-orm';
import { defaults } from '../config/schema.ts';
import type { Context } from '../context.ts';
import { endRun } from './end.ts';
import { purposeOf, type RunHooks } from './purpose.ts';
import { isUnended, subjectOf } from './queue.ts';
import { type Run, runs } from './tables.ts';

type Entry = Pick<Run, 'id' | 'jobId' | 'engine' | 'state' | 'heldFor' | 'stopRequestedAt'>;

export interface Limits {
  /** Agents at work. One that waits for a person holds no slot. */
  max_concurrent: number;
  /** Agent processes, waiting or not, since each holds a few hundred MB. */
  max_live: number;
}

/** Lets in the queued runs that may start now, and returns them. */
export async function admitRuns({ store, config }: Context, hooks: RunHooks): Promise<Run[]> {
  const settings = await config.current();
  const max_concurrent = settings.max_concurrent ?? defaults.max_concurrent;
  const max_live = settings.max_live ?? Math.max(defaults.max_live, max_concurrent);
  return store.transact(async (tx) => {
    const { id, jobId, engine, state, heldFor, stopRequestedAt } = runs;
    const queue = await tx.db
      .select({ id, jobId, engine, state, heldFor, stopRequestedAt })
      .from(runs)
      .where(isUnended)
      .orderBy(runs.position, runs.createdAt);
    for (const run of queue)
      if (run.state === 'queued' && run.stopRequestedAt) await endRun(tx, hooks, run.id, { outcome: 'stopped' });

    const admitted: Run[] = [];
    for (const chosen of chooseRuns(queue, { max_concurrent, max_live })) {
      admitted.push(...(await tx.db.update(runs).set({ state: 'starting' }).where(eq(runs.id, chosen.id)).returning()));
    }
    for (const run of admitted) {
      tx.emit(subjectOf(run), { type: 'run.state', state: run.state });
      await purposeOf(hooks, run).onProgress?.(tx, run, null);
    }
    return admitted;
  });
}

/** Picks from all unended runs, given in queue order. A job has one process at a time. */
export function chooseRuns(queue: Entry[], limits: Limits): Entry[] {
  const live = queue.filter((run) => run.state !== 'queued');
  const busyJobs = new Set(live.map((run) => run.jobId));
  const agents = live.filter((run) => run.engine !== null);
  const working = agents.filter((run) => run.state !== 'waiting');
  let room = Math.min(limits.max_concurrent - working.length, limits.max_live - agents.length);
  return queue.filter((run) => {
    if (run.state !== 'queued' || run.heldFor || run.stopRequestedAt || busyJobs.has(run.jobId)) return false;
    if (run.engine !== null && room-- <= 0) return false;
    busyJobs.add(run.jobId);
    return true;
  });
}
