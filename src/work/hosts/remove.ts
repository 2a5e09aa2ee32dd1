import { setTimeout as sleep } from 'node:timers/promises';
import { and, eq, inArray, isNull, ne, or } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { isPool } from '../../core/hosts/hosts.ts';
import { hostOfMachine, machineInPool, THIS_MACHINE } from '../../core/hosts/names.ts';
import { type Host, hosts as table } from '../../core/hosts/tables.ts';
import { readQueue } from '../../core/runs/admit.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { selectJobs } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { workspaces } from '../workspaces/tables.ts';
import { announce, setDraining } from './add.ts';
import { machineWithCopy } from './copies.ts';
import { openPool, releaseAllocations } from './pools.ts';
import { setHost } from './set-host.ts';
import { takeWorktrees } from './tidy.ts';

const LONGEST_STOP_MS = 10_000;

/**
 * Brings its jobs' files here, takes the worker off it, and forgets it. Its open jobs go on here. `isLost` is for a host
 * that is gone for good. Gives their ids.
 */
export async function removeHost(context: AgentContext, host: Host, isLost: boolean): Promise<string[]> {
  const { store } = context;
  const isOnIt = inArray(
    jobs.id,
    store.db.select({ id: workspaces.id }).from(workspaces).where(eq(workspaces.host, host.name)),
  );
  const isOpen = and(isOnIt, or(isNull(jobs.cleanup), ne(jobs.cleanup, 'removed')));
  const hasCopies = (await selectJobs(store.db, isOpen)).some(machineWithCopy);
  // So that no job starts there meanwhile.
  await setDraining(context, host.name, true);
  try {
    await empty(context, host, hasCopies);
  } catch (error) {
    if (!isLost) return setDraining(context, host.name, host.isDraining).then(() => Promise.reject(error));
    await stopAllOn(context, host);
  }
  const moved = await store.transact(async (tx) => {
    await tx.db.delete(table).where(eq(table.name, host.name));
    const open = await selectJobs(tx.db, isOpen);
    for (const job of open) await setHost(tx, job, THIS_MACHINE);
    return open.map(({ id }) => id);
  });
  await announce(context, host.name);
  return moved;
}

/** As far as it can be reached. No link will be left to do that later. */
async function stopAllOn(context: Context, host: Host): Promise<void> {
  const { hosts, store } = context;
  const live = (await readQueue(store.db)).filter(({ machine }) => hostOfMachine(machine) === host.name);
  const stops = live.map(({ id, machine }) => hosts.remote(machine ?? '')?.giveUp(id));
  await Promise.race([
    Promise.allSettled([...stops, isPool(host) && releaseAll(context, host)]),
    sleep(LONGEST_STOP_MS),
  ]);
}

async function releaseAll(context: Context, host: Host): Promise<void> {
  const pool = await openPool(context, host);
  for (const key of await pool.keys())
    await context.hosts.release(machineInPool(host.name, key), () => pool.release(key));
}

async function empty(context: AgentContext, host: Host, hasCopies: boolean): Promise<void> {
  const { hosts, store } = context;
  const { name } = host;
  await hosts.links.get(name)?.tryNow();
  const machine = hosts.remote(name);
  const ifLost = `If it is gone for good, its jobs can go on from their last checkpoints: muxcrew host rm ${name} --force`;
  const busyJobs = async () =>
    new Set((await readQueue(store.db)).filter((run) => hostOfMachine(run.machine) === name).map(({ jobId }) => jobId));
  const busy = await busyJobs();
  if (!isPool(host) && !machine && (hasCopies || busy.size > 0))
    throw new Refusal('conflict', `${hosts.whyAway(name)}\nIt may hold work that is nowhere else. ${ifLost}`);
  if (busy.size > 0)
    throw new Refusal(
      'conflict',
      `${shorten([...busy].join(', '), 300)} still run or wait on ${name}. Let them finish after: muxcrew host drain ${name}\n` +
        `Or move each: muxcrew retry JOB --host local`,
    );
  const faults = isPool(host)
    ? await releaseAllocations(context, host, { takesAll: true }).catch((error) => {
        throw error instanceof Refusal ? new Refusal(error.code, `${error.message}\n${ifLost}`) : error;
      })
    : machine && (await takeWorktrees(context, machine, { takesAll: true }));
  const reasons = [...(faults ?? [])].map(([id, fault]) => `${id}: ${fault}`);
  for (const id of await busyJobs()) reasons.push(`${id}: it has started again`);
  if (reasons.length > 0)
    throw new Refusal(
      'conflict',
      `${name} stays, since not all of its work is here.\n${reasons.join('\n')}\n${ifLost}`,
    );
  if (isPool(host)) await releaseAll(context, host);
  // What is left is of jobs that this home no longer knows.
  if (machine && (await machine.worker.call('contents', null)).jobs.length === 0)
    await machine.worker.call('uninstall', null);
}
