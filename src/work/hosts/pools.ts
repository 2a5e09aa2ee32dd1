// A job has an allocation in its pool for as long as it needs one.
import { and, desc, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { isPool } from '../../core/hosts/hosts.ts';
import { hostOfMachine, machineInPool } from '../../core/hosts/names.ts';
import type { Host } from '../../core/hosts/tables.ts';
import { findUnended, isForJob } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { selectJobs } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { machineWithCopy } from './copies.ts';
import { hostOf } from './set-host.ts';
import { takeWorktrees } from './tidy.ts';

/** A follow-up within this time finds the set-up and the conversation as they were. */
const IDLE_MS = 15 * 60_000;

export async function openPool({ home, hosts }: Context, host: Pick<Host, 'name' | 'address'>) {
  const pool = (await import('../../core/hosts/reach.ts')).poolOf(home, host, await hosts.environment());
  if (!pool) throw new Error(`${host.name} is no pool.`);
  return pool;
}

/** Links the allocations that an earlier daemon has asked for. */
export async function findAllocations(context: Context, host: Host): Promise<void> {
  for (const key of await (await openPool(context, host)).keys()) context.hosts.link(machineInPool(host.name, key));
}

/** Gives back each allocation that is not needed, once its files are here. Returns why any has to stay, by job. */
export async function releaseAllocations(context: Context, { takesAllOf = '' } = {}): Promise<Map<string, string>> {
  const { hosts, store } = context;
  const faults = new Map<string, string>();
  for (const [name, link] of [...hosts.links]) {
    const host = hosts.added.get(hostOfMachine(name));
    if (!host || !isPool(host)) continue;
    const jobId = name.slice(host.name.length + 1);
    const isBusy = async () => (await findUnended(store.db, eq(runs.machine, name))).length > 0;
    const [job] = await selectJobs(store.db, eq(jobs.id, jobId));
    const hasCopy = job !== undefined && machineWithCopy(job) === name && !link.isUnplaced;
    if (await isBusy()) continue;
    const isOver = !job || !hasCopy || hostOf(job) !== host.name || takesAllOf === host.name;
    if (!isOver && (job.cleanup === 'due' || !(await isIdle(context, name, jobId)))) continue;
    const machine = hosts.remote(name);
    const kept = machine
      ? await takeWorktrees(context, machine, { takesAll: true })
      : new Map(hasCopy ? [[jobId, hosts.whyAway(name)]] : []);
    for (const [id, fault] of kept) faults.set(id, fault);
    if (kept.size > 0 || (await isBusy())) continue;
    const pool = await openPool(context, host);
    await hosts.release(name, () => pool.release(jobId));
  }
  return faults;
}

async function isIdle({ store: { db } }: Context, machine: string, jobId: string): Promise<boolean> {
  const [last] = await db
    .select({ endedAt: runs.endedAt })
    .from(runs)
    .where(and(isForJob(jobId), eq(runs.machine, machine)))
    .orderBy(desc(runs.createdAt))
    .limit(1);
  return Date.now() - (last?.endedAt?.getTime() ?? 0) > IDLE_MS;
}
