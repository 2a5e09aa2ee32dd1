import { desc, eq } from 'drizzle-orm';
import { messageOf } from '../../lib/refusal.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { AgentContext } from '../agent-context.ts';
import { defaults, type HomeSettings } from '../config/schema.ts';
import type { Context } from '../context.ts';
import type { Hosts } from '../hosts/hosts.ts';
import { hostOfMachine } from '../hosts/names.ts';
import { endRun } from './end.ts';
import { findHolds, recordHolds } from './holds.ts';
import { type Placed, purposeOf, type RunHooks } from './purpose.ts';
import { isUnended, subjectOf } from './queue.ts';
import { runs } from './tables.ts';
import { issueTicket } from './ticket.ts';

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

    for (const { id, machine } of context.hosts.isUsed(queue) ? await hooks.placement.place(tx, queue) : []) {
      await tx.db.update(runs).set({ isLeftBehind: true }).where(eq(runs.id, id));
      await endRun(tx, hooks, id, {
        outcome: 'interrupted',
        message: `it was left behind on ${hostOfMachine(machine)}`,
      });
    }

    const ready = queue.filter(isReady);
    const holds = await findHolds(context, tx.db, ready);
    await recordHolds(tx, hooks, ready, holds);
    const waits = explainWaits(
      queue.filter(({ id }) => !holds.has(id)),
      limits,
      context.hosts,
    );
    for (const run of ready) if (!holds.has(run.id) && !waits.has(run.id)) await admitRun(context, tx, hooks, run);
    return [...holds.values()].reduce(
      (next, { until }) => Math.min(next, until?.getTime() ?? next),
      Number.POSITIVE_INFINITY,
    );
  });
}

/** No runner starts before this commits, so a ticket that a crash leaves behind is simply replaced. */
async function admitRun(context: Context, tx: Tx, hooks: RunHooks, entry: Placed): Promise<void> {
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
  const { id, jobId, ownerId, engine, purpose, state, machine, priority, heldFor, hold, stopRequestedAt } = runs;
  return db
    .select({ id, jobId, ownerId, engine, purpose, state, machine, priority, heldFor, hold, stopRequestedAt })
    .from(runs)
    .where(isUnended)
    .orderBy(desc(runs.priority), runs.position, runs.createdAt);
}

export function isReady(run: Placed): boolean {
  return run.state === 'queued' && !run.heldFor && !run.stopRequestedAt;
}

/** Why each ready run cannot start yet, by id. Those left out can. A job has one process at a time. */
export function explainWaits(queue: Placed[], limits: Limits, hosts: Pick<Hosts, 'added'>): Map<string, string> {
  const live = queue.filter((run) => run.state !== 'queued');
  const busyJobs = new Set(live.map((run) => run.jobId));
  const stopping = live.filter((run) => run.stopRequestedAt);
  const rooms = new Map<string | null, Room>();

  const waits = new Map<string, string>();
  for (const { id, jobId, engine, purpose, machine } of queue.filter(isReady)) {
    const room = rooms.get(machine) ?? roomOn(machine, live, limits, hosts);
    rooms.set(machine, room);
    // Its files cannot follow a job that has moved until its members have stopped.
    if (busyJobs.has(jobId) || stopping.some((run) => run.ownerId === jobId && run.machine !== machine))
      waits.set(id, "the job's last run is still ending");
    else if (engine !== null && room.slots <= 0) waits.set(id, room.noSlot);
    // The process that is in the way may be waiting for this very teammate.
    else if (engine !== null && room.processes <= 0 && purpose !== 'member') waits.set(id, room.noProcess);
    else {
      busyJobs.add(jobId);
      if (engine !== null) Object.assign(room, { slots: room.slots - 1, processes: room.processes - 1 });
    }
  }
  return waits;
}

type Room = ReturnType<typeof roomOn>;

/** How many more agents a machine takes, and the words for when that is none. In a pool, Nomad sets the limits. */
export function roomOn(machine: string | null, live: Placed[], limits: Limits, hosts: Pick<Hosts, 'added'>) {
  const agents = live.filter((run) => run.engine !== null && run.machine === machine);
  const most = machine === null ? limits.max_concurrent : (hosts.added.get(machine)?.slots ?? Number.POSITIVE_INFINITY);
  const mostLive = machine === null ? limits.max_live : Math.max(limits.max_live, most);
  return {
    slots: most - agents.filter((run) => run.state !== 'waiting').length,
    processes: mostLive - agents.length,
    noSlot:
      machine === null
        ? `no slot is free (max_concurrent is ${most})`
        : `no slot is free on ${machine} (it has ${most})`,
    noProcess: `too many agents wait for you${machine === null ? '' : ` on ${machine}`} (max_live is ${mostLive})`,
  };
}
