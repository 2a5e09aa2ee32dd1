// What the rest of muxcrew needs to know of a job's worktree on a host. For a job on this machine, each does nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { and, eq } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { MachineAway } from '../../core/hosts/machine.ts';
import { hostOfMachine } from '../../core/hosts/names.ts';
import type { RemoteMachine } from '../../core/hosts/remote-machine.ts';
import { findUnended, isForJob, isLive } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { settle } from '../../system/git/transfer/follow.ts';
import { getAgentJob } from '../jobs/find.ts';
import { partsOf } from '../jobs/parts.ts';
import { type Site, siteOf } from '../jobs/site.ts';
import { hasAgent, type Job, ownerOf, worktreeOf } from '../jobs/types.ts';
import { warnOnJob } from '../jobs/write.ts';
import { placeOf } from './files/fetch.ts';
import { fetchIgnored } from './files/ignored-files.ts';
import { readRecord, writeRecord } from './files/record.ts';
import { syncWorktree } from './files/sync.ts';

/** The machine that has a copy of this job's worktree. */
export function machineWithCopy(part: Job): string | undefined {
  const worktree = worktreeOf(part);
  return worktree && readRecord(worktree)?.machine;
}

/** Whether its copy is on a machine that is away, and may return. */
export function awaitsItsMachine({ hosts }: Context, part: Job): boolean {
  const name = machineWithCopy(part);
  const link = name ? hosts.link(name) : undefined;
  return link !== undefined && !link.isUnplaced && !hosts.remote(name ?? '');
}

/** A host that is slow to answer must not hold up a merge, or a look at the files. */
const LONGEST_WAIT_MS = 30_000;

/** Makes the job's files the same here and on its host. While that is away, those here are as of its last checkpoint. */
export async function syncJob(context: Context, found: Job): Promise<void> {
  if (context.hosts.added.size === 0 || !hasAgent(found)) return;
  const job = worktreeOf(found) ? found : await getAgentJob(context.store.db, ownerOf(found));
  const syncs = partsOf(job)
    .filter(machineWithCopy)
    .map(async (part) => {
      const site = await siteOf(context, part);
      await context.inWorktree(site.workplace.path, () => syncLocked(context, site));
    });
  await Promise.race([Promise.all(syncs), sleep(LONGEST_WAIT_MS, undefined, { ref: false })]);
}

/** The same for one worktree, whose lock the caller holds. */
export async function syncLocked(
  context: Context,
  site: Site,
  { isAtRest = false, mustReach = false } = {},
): Promise<void> {
  const name = machineWithCopy(site.job);
  if (!name) return;
  await settle(site.workplace);
  try {
    await syncWorktree(context, context.hosts.require(name), site, { isAtRest });
  } catch (error) {
    if (!(error instanceof MachineAway) || (mustReach && awaitsItsMachine(context, site.job))) throw error;
  }
}

/** Brings the ignored files of a job's worktree here, if its host can be reached. */
export async function fetchIgnoredOf(context: Context, site: Site): Promise<void> {
  const machine = context.hosts.remote(machineWithCopy(site.job) ?? '');
  if (machine) await context.inWorktree(site.workplace.path, () => fetchIgnored(context, machine, site));
}

/** Brings all of a worktree here, and then removes it there. The caller holds its lock. */
export async function recall(context: Context, machine: RemoteMachine, site: Site): Promise<void> {
  const { record } = await syncWorktree(context, machine, site, { isAtRest: true });
  if (!record) return;
  if (record.hasClone)
    throw new Refusal(
      'conflict',
      `Its worktree on ${machine.worker.host} cannot be fetched whole: ${record.objection}`,
    );
  await fetchIgnored(context, machine, site);
  // First, so that a worktree which is half removed cannot pass for the job's work.
  writeRecord(site.workplace.path, null);
  await machine.removeWorktree(placeOf(site));
}

/** For a job that has moved: takes its files from the machine that it has left. The caller holds the worktree's lock. */
export async function leaveOldMachine(context: Context, site: Site): Promise<void> {
  const name = machineWithCopy(site.job);
  if (!name) return;
  await settle(site.workplace);
  if (name === site.machine) return;
  const machine = context.hosts.remote(name);
  if (!machine) {
    writeRecord(site.workplace.path, null);
    const text = `${hostOfMachine(name)} cannot be reached, so the job goes on from its last checkpoint, without its ignored files.`;
    return warnOnJob(context, site.job.id, text);
  }
  const there = await findUnended(context.store.db, and(isLive, eq(runs.machine, name), isForJob(site.job.id)));
  if (there.length === 0) await recall(context, machine, site);
}
