import { desc, eq } from 'drizzle-orm';
import { messageOf } from '../../lib/refusal.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { AgentContext } from '../agent-context.ts';
import { defaults, type HomeSettings } from '../config/schema.ts';
import type { Context } from '../context.ts';
import { endRun } from './end.ts';
import { findHolds, recordHolds } from './holds.ts';
import { purposeOf, type RunHooks } from './purpose.ts';
import { isUnended, subjectOf } from './queue.ts';
import { type Run, runs } from './tables.ts';
import { issueTicket } from './ticket.ts';

type Entry = Pick<Run, 'id' | 'jobId' | 'engine' | 'purpose' | 'state' | 'heldFor' | 'stopRequestedAt'>;

export interface Limits {
  /** Agents at work. One that waits for a person holds no slot. */
  max_concurrent: number;
  /** Agent processes, waiting or not, since each holds a few hundred MB. */
  max_live: number;
}

/** Lets in the queued runs that may start now. Returns when the next hold lifts by itself, in epoch milliseconds. */
export async function admitRuns(context: AgentContext, hooks: RunHooks): Promise<number> {
  const limits = limitsOf(await context.config.current());
  return context.store.transact(async (tx) => {
    const queue = await readQueue(tx.db);
    for (const run of queue)
      if (run.state === 'queued' && run.stopRequestedAt) await endRun(tx, hooks, run.id, { outcome: 'stopped' });

    const ready = queue.filter(isReady);
    const holds = await findHolds(context, tx.db, ready);
    await recordHolds(tx, hooks, ready, holds);
    const waits = explainWaits(
      queue.filter(({ id }) => !holds.has(id)),
      limits,
    );
    for (const run of ready) if (!holds.has(run.id) && !waits.has(run.id)) await admitRun(context, tx, hooks, run);
    return [...holds.values()].reduce(
      (next, { until }) => Math.min(next, until?.getTime() ?? next),
      Number.POSITIVE_INFINITY,
    );
  });
}

/** No runner starts before this commits, so a ticket that a crash leaves behind is simply replaced. */
async function admitRun(context: Context, tx: Tx, hooks: RunHooks, entry: Entry): Promise<void> {
  let tokenDigest: string;
  try {
    tokenDigest = issueTicket(context, entry);
  } catch (error) {
    return endRun(tx, hooks, entry.id, { outcome: 'failed', cause: 'launch', message: messageOf(error) });
  }
  for (const run of await tx.db
    .update(runs)
    .set({ state: 'starting', tokenDigest })
    .where(eq(runs.id, entry.id))
    .returning()) {
    tx.emit(subjectOf(run), { type: 'run.state', state: run.state });
    await purposeOf(hooks, run).onProgress?.(tx, run, null);
  }
}

export function limitsOf({ max_concurrent = defaults.max_concurrent, max_live }: HomeSettings): Limits {
  return { max_concurrent, max_live: max_live ?? Math.max(defaults.max_live, max_concurrent) };
}

/** All runs that have not ended, in the order of the queue. */
export function readQueue(db: Db) {
  const { id, jobId, engine, purpose, state, priority, heldFor, hold, stopRequestedAt } = runs;
  return db
    .select({ id, jobId, engine, purpose, state, priority, heldFor, hold, stopRequestedAt })
    .from(runs)
    .where(isUnended)
    .orderBy(desc(runs.priority), runs.position, runs.createdAt);
}

export function isReady(run: Entry): boolean {
  return run.state === 'queued' && !run.heldFor && !run.stopRequestedAt;
}

/** Why each ready run cannot start yet, by id. Those left out can. A job has one process at a time. */
export function explainWaits(queue: Entry[], { max_concurrent, max_live }: Limits): Map<string, string> {
  const live = queue.filter((run) => run.state !== 'queued');
  const busyJobs = new Set(live.map((run) => run.jobId));
  const agents = live.filter((run) => run.engine !== null);
  let slots = max_concurrent - agents.filter((run) => run.state !== 'waiting').length;
  let processes = max_live - agents.length;

  const waits = new Map<string, string>();
  for (const { id, jobId, engine, purpose } of queue.filter(isReady)) {
    if (busyJobs.has(jobId)) waits.set(id, "the job's last run is still ending");
    else if (engine !== null && slots <= 0) waits.set(id, `no slot is free (max_concurrent is ${max_concurrent})`);
    // The process that is in the way may be waiting for this very teammate.
    else if (engine !== null && processes <= 0 && purpose !== 'member')
      waits.set(id, `too many agents wait for you (max_live is ${max_live})`);
    else {
      busyJobs.add(jobId);
      if (engine !== null) [slots, processes] = [slots - 1, processes - 1];
    }
  }
  return waits;
}
