// Takes from a machine what no longer belongs there: runs that have ended here, and the worktrees of jobs that have left.
import { and, eq, inArray, sql } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { MachineAway } from '../../core/hosts/machine.ts';
import type { RemoteMachine } from '../../core/hosts/remote-machine.ts';
import { findUnended, isForJob } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { until } from '../../lib/async/until.ts';
import { messageOf } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { getAgentJob, membersOf, selectJobs } from '../jobs/find.ts';
import { partIn, partsOf } from '../jobs/parts.ts';
import { type Site, siteOf } from '../jobs/site.ts';
import { jobs } from '../jobs/tables.ts';
import { hasAgent, worktreeOf } from '../jobs/types.ts';
import { leaveOldMachine, machineWithCopy, recall } from './copies.ts';
import { readRecord } from './files/record.ts';
import { rescue } from './files/rescue.ts';
import { recordLateSpend } from './late-spend.ts';

const STOP_MS = 10_000;

/** For a machine that has just been reached. A run whose job went on without it must not go on too. */
export async function stopLeftRuns(context: Context, machine: RemoteMachine): Promise<void> {
  const { worker, name } = machine;
  const [{ liveRuns }, own] = await Promise.all([
    worker.call('contents', null),
    findUnended(context.store.db, eq(runs.machine, name)),
  ]);
  const left = liveRuns.filter((id) => !own.some((run) => run.id === id));
  const stillLive = async () => (await worker.call('contents', null)).liveRuns.filter((id) => left.includes(id));
  await Promise.all(left.map((runId) => machine.giveUp(runId)));
  if (left.length > 0 && !(await until(async () => (await stillLive()).length === 0, STOP_MS)))
    for (const runId of await stillLive()) await worker.call('kill', { runId });
  await recordLateSpend(context, machine);
}

/**
 * With `takesAll`, also those of the jobs that have not left. A worktree of a job that is unknown here stays as it is.
 * Gives the reason for each that had to stay, by job.
 */
export async function takeWorktrees(
  context: Context,
  machine: RemoteMachine,
  { takesAll = false } = {},
): Promise<Map<string, string>> {
  const { db } = context.store;
  const { jobs: ids } = await machine.worker.call('contents', null);
  const faults = new Map<string, string>();

  async function take(site: Site): Promise<void> {
    const record = readRecord(site.workplace.path);
    const isCurrent = record?.machine === machine.name;
    const belongs =
      site.machine === machine.name && site.job.cleanup !== 'removed' && (isCurrent || record === undefined);
    if (belongs && !takesAll) return;
    const busy = await findUnended(db, and(eq(runs.machine, machine.name), isForJob(site.job.id)));
    if (isCurrent && busy.some(({ state }) => state !== 'queued')) faults.set(site.job.id, 'it still runs there');
    else await (isCurrent ? recall : rescue)(context, machine, site);
  }

  // A worker can name any job.
  const hasRunThere = sql`exists (select from ${runs} where ${runs.jobId} = ${jobs.id} and ${runs.machine} = ${machine.name})`;
  const found = ids.length > 0 ? await selectJobs(db, and(inArray(jobs.id, ids), hasRunThere)) : [];
  for (const part of found.filter(hasAgent).flatMap(partsOf).filter(worktreeOf))
    try {
      // What was read may be old by the time that the lock is free.
      await context.inWorktree(worktreeOf(part) ?? '', async () =>
        take(await siteOf(context, partIn(await getAgentJob(db, part.id), part.projectId), context.environments.plain)),
      );
    } catch (error) {
      if (error instanceof MachineAway || isDatabaseOutage(error)) throw error;
      faults.set(part.id, messageOf(error));
    }
  return faults;
}

/** A job that has moved while its host was away leaves that at once, so nothing that the host returns with can join it. */
export async function leaveUnreached(context: Context, jobId: string): Promise<void> {
  const { hosts, store } = context;
  const job = await getAgentJob(store.db, jobId);
  for (const part of [...partsOf(job), ...(await membersOf(store.db, jobId))]) {
    const name = machineWithCopy(part);
    if (!name || hosts.remote(name)) continue;
    const site = await siteOf(context, part, context.environments.plain);
    await context.inWorktree(site.workplace.path, () => leaveOldMachine(context, site));
  }
}
