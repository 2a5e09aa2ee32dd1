// A job has an allocation in its pool for as long as it needs one.

import { and, desc, eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { hostOfMachine, machineInPool } from '../../core/hosts/names.ts';
import type { Host } from '../../core/hosts/tables.ts';
import { isReady } from '../../core/runs/admit.ts';
import { findUnended, isForJob } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { messageOf } from '../../lib/refusal.ts';
import { selectJobs } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { isHeldElsewhere } from './any-host.ts';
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

/** Links the allocations that an earlier daemon has asked for, or that could not be given back. */
export function findAllocations(context: Context, host: Host): Promise<void> {
  // Not while the host is being added, which has an allocation of its own.
  return context.inWorktree(`host ${host.name}`, async () => {
    for (const key of await (await openPool(context, host)).keys()) context.hosts.link(machineInPool(host.name, key));
  });
}

/** Gives back each allocation that is not needed, once its files are here. Returns why any has to stay, by job. */
export async function releaseAllocations(
  context: AgentContext,
  host: Host,
  { takesAll = false } = {},
): Promise<Map<string, string>> {
  const faults = new Map<string, string>();
  for (const name of [...context.hosts.links.keys()].filter((one) => hostOfMachine(one) === host.name)) {
    const jobId = name.slice(host.name.length + 1);
    const fault = await releaseIfDue(context, host, jobId, takesAll).catch(messageOf);
    if (fault) faults.set(jobId, fault);
  }
  return faults;
}

async function releaseIfDue(
  context: AgentContext,
  host: Host,
  jobId: string,
  isDue: boolean,
): Promise<string | undefined> {
  const { hosts, store } = context;
  const name = machineInPool(host.name, jobId);
  if (await isNeeded(context, name)) return undefined;
  const [job] = await selectJobs(store.db, eq(jobs.id, jobId));
  const hasCopy = job !== undefined && machineWithCopy(job) === name && !hosts.links.get(name)?.isUnplaced;
  const isOver = isDue || !job || !hasCopy || hostOf(job) !== host.name;
  if (!isOver && (job.cleanup === 'due' || !(await isIdle(context, name, jobId)))) return undefined;
  const machine = hosts.remote(name);
  if (!machine && hasCopy) return hosts.whyAway(name);
  const [fault] = machine ? (await takeWorktrees(context, machine, { takesAll: true })).values() : [];
  const pool = await openPool(context, host);
  if (!fault && !(await isNeeded(context, name))) await hosts.release(name, () => pool.release(jobId));
  return fault;
}

/** A run that waits for a person, a cap or a rate limit may do so for days. */
async function isNeeded(context: AgentContext, machine: string): Promise<boolean> {
  const { db } = context.store;
  for (const run of await findUnended(db, eq(runs.machine, machine)))
    if (run.state !== 'queued' || (isReady(run) && !(await isHeldElsewhere(context, db, run)))) return true;
  return false;
}

async function isIdle({ store: { db } }: Context, machine: string, jobId: string): Promise<boolean> {
  const [last] = await db
    .select({ endedAt: runs.endedAt })
    .from(runs)
    .where(and(isForJob(jobId), eq(runs.machine, machine), eq(runs.state, 'ended')))
    .orderBy(desc(runs.createdAt))
    .limit(1);
  return Date.now() - (last?.endedAt?.getTime() ?? 0) > IDLE_MS;
}
