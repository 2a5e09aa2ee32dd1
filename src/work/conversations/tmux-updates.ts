import { and, count, eq, inArray, isNull, sql } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { isOpen } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Machine } from '../../core/hosts/machine.ts';
import { findUnended, isForJob, isLive } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { ACTIVE_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';

const AFTER_NEXT_START_MS = 250;

/** On each machine, closes the panes of ended runs, and keeps the count of open decisions in tmux's status line. */
export function startTmuxUpdates(context: Context): Stoppable {
  const { store, hosts, log } = context;
  const onError = (error: unknown) => log.warn({ error: messageOf(error) }, 'cannot update tmux');
  // Nothing depends on these, so a tmux that is missing or frozen is not asked again every second.
  const bestEffort = (task: (machine: Machine, name: string | null) => Promise<void>) =>
    createWorker(async (name: string | null) => {
      const machine = hosts.find(name);
      if (machine)
        await task(machine, name).catch((error) => (isDatabaseOutage(error) ? Promise.reject(error) : onError(error)));
    }, onError);

  const holdingPanes = new Set<string | null>();
  const closer = bestEffort(async (machine, name) => {
    holdingPanes.add(name);
    if (!(await closeEndedPanes(context, machine, name))) holdingPanes.delete(name);
  });
  const shownCounts = new WeakMap<Machine, number>();
  const counter = bestEffort(async (machine) => {
    const [{ open } = { open: 0 }] = await store.db.select({ open: count() }).from(decisions).where(isOpen);
    // A count above zero is set again, since the server may be a new one.
    if (open > 0 || shownCounts.get(machine) !== 0) await machine.showInboxCount(open);
    shownCounts.set(machine, open);
  });

  const unlisten = store.listen((events) => {
    for (const { type, json } of events) {
      const { purpose, machine = null } = type === 'run.ended' ? JSON.parse(json) : {};
      // The next step of a crew starts sooner if it has tmux to itself.
      if (purpose === 'member') setTimeout(() => closer.wake(machine), AFTER_NEXT_START_MS).unref();
      else if (purpose) closer.wake(machine);
      if (type === 'job.state' || type === 'runner.started') for (const name of holdingPanes) closer.wake(name);
      if (type.startsWith('decision.') || (type === 'session' && shownCounts.get(hosts.local) !== 0))
        for (const name of [null, ...hosts.links.keys()]) counter.wake(name);
    }
  });
  const update = (name: string | null) => [closer, counter].map(({ wake }) => wake(name));
  const unlistenToHosts = hosts.listen(update);
  update(null);
  return {
    async stop() {
      unlisten();
      unlistenToHosts();
      await Promise.all([closer.stop(), counter.stop()]);
    },
  };
}

/** The window in which a job can be watched right now. */
export async function liveWindowOf(context: Context, jobId: string) {
  const { hosts, store } = context;
  const [run] = await findUnended(store.db, and(isLive, isForJob(jobId)));
  const name = run?.machine ?? null;
  const machine = name === null ? hosts.local : hosts.require(name);
  const pane = (await describePanes(context, machine, name)).find(
    (one) =>
      !one.hasEnded &&
      (one.memberId ? [one.memberId, one.jobId].includes(jobId) : one.jobId === jobId && one.runId === one.jobRunId),
  );
  const way = pane && (await machine.wayToWindow(pane.windowId));
  return way && { ...way, windowId: pane.windowId };
}

/**
 * Left to tmux, a viewer whose window closes lands in some other job's, where a key could answer its request. So they
 * follow their own job to its next run, or are let go. Returns whether a pane is held open for a run yet to come.
 */
async function closeEndedPanes(context: Context, machine: Machine, name: string | null): Promise<boolean> {
  const panes = await describePanes(context, machine, name);
  let isHolding = false;
  for (const pane of panes.filter(({ hasEnded }) => hasEnded)) {
    const next = panes.find(({ jobId, hasEnded }) => jobId === pane.jobId && !hasEnded);
    const waitsIdle = (pane.jobState === 'waiting' && pane.jobRunId === null) || pane.jobStatus === 'held';
    if (pane.viewers.length > 0 && !next && ACTIVE_STATES.includes(pane.jobState) && !waitsIdle) {
      isHolding = true;
      continue;
    }
    await machine.closePane(pane, next?.windowId);
  }
  return isHolding;
}

async function describePanes({ store }: Context, machine: Machine, name: string | null) {
  const panes = await machine.panes();
  const runIds = panes.map(({ runId }) => runId);
  const rows = await store.db
    .select({
      runId: runs.id,
      state: runs.state,
      jobId: jobs.id,
      memberId: sql<string | null>`case when ${runs.ownerId} is not null then ${runs.jobId} end`,
      jobState: jobs.state,
      jobStatus: jobs.statusKind,
      jobRunId: jobs.runId,
    })
    .from(runs)
    .innerJoin(jobs, eq(jobs.id, sql`coalesce(${runs.ownerId}, ${runs.jobId})`))
    .where(and(inArray(runs.id, runIds), name === null ? isNull(runs.machine) : eq(runs.machine, name)));
  return panes.flatMap((pane) => {
    const row = rows.find(({ runId }) => runId === pane.runId);
    return row ? { ...pane, ...row, hasEnded: row.state === 'ended' || pane.isDead } : [];
  });
}
