import { count, eq, inArray, sql } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { isOpen } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { listRunPanes, type RunPane } from '../../core/runs/panes.ts';
import { runs } from '../../core/runs/tables.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { ACTIVE_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';

const AFTER_NEXT_START_MS = 250;

/** Closes the panes of ended runs, and keeps the count of open decisions in tmux's status line. */
export function startTmuxUpdates(context: Context): Stoppable {
  const { store, tmux, log } = context;
  const onError = (error: unknown) => log.warn({ error: messageOf(error) }, 'cannot update tmux');
  // Nothing depends on these, so a tmux that is missing or frozen is not asked again every second.
  const bestEffort = (task: () => Promise<void>) =>
    createWorker(
      () => task().catch((error) => (isDatabaseOutage(error) ? Promise.reject(error) : onError(error))),
      onError,
    );

  let isHoldingPane = false;
  const closer = bestEffort(async () => {
    isHoldingPane = true;
    isHoldingPane = await closeEndedPanes(context);
  });
  let shownCount: number | undefined;
  const counter = bestEffort(async () => {
    const [{ open } = { open: 0 }] = await store.db.select({ open: count() }).from(decisions).where(isOpen);
    // A count above zero is set again, since the server may be a new one.
    if (open > 0 || shownCount !== 0) await tmux.setStatus('@inbox', open);
    shownCount = open;
  });

  const unlisten = store.listen((events) => {
    for (const { type, json } of events) {
      // The next step of a crew starts sooner if it has tmux to itself.
      if (type === 'run.ended' && JSON.parse(json).purpose === 'member')
        setTimeout(() => closer.wake(), AFTER_NEXT_START_MS).unref();
      else if (type === 'run.ended' || (isHoldingPane && (type === 'job.state' || type === 'runner.started')))
        closer.wake();
      if (type.startsWith('decision.') || (type === 'session' && shownCount !== 0)) counter.wake();
    }
  });
  closer.wake();
  counter.wake();
  return {
    async stop() {
      unlisten();
      await Promise.all([closer.stop(), counter.stop()]);
    },
  };
}

/** The pane in which a job can be watched right now. */
export async function livePaneOf(context: Context, jobId: string): Promise<RunPane | undefined> {
  return (await describePanes(context)).find(
    (pane) =>
      !pane.hasEnded &&
      (pane.memberId
        ? [pane.memberId, pane.jobId].includes(jobId)
        : pane.jobId === jobId && pane.runId === pane.jobRunId),
  );
}

/**
 * Left to tmux, a viewer whose window closes lands in some other job's, where a key could answer its request. So they
 * follow their own job to its next run, or are let go. Returns whether a pane is held open for a run yet to come.
 */
async function closeEndedPanes(context: Context): Promise<boolean> {
  const { tmux } = context;
  const panes = await describePanes(context);
  let isHolding = false;
  for (const pane of panes.filter(({ hasEnded }) => hasEnded)) {
    const next = panes.find(({ jobId, hasEnded }) => jobId === pane.jobId && !hasEnded);
    const waitsIdle = (pane.jobState === 'waiting' && pane.jobRunId === null) || pane.jobStatus === 'held';
    if (pane.viewers.length > 0 && !next && ACTIVE_STATES.includes(pane.jobState) && !waitsIdle) {
      isHolding = true;
      continue;
    }
    for (const viewer of pane.viewers) await (next ? tmux.show(viewer, next.windowId) : tmux.closeSession(viewer));
    await tmux.closePane(pane.id);
  }
  return isHolding;
}

async function describePanes({ tmux, store }: Context) {
  const panes = await listRunPanes(tmux);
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
    .where(inArray(runs.id, runIds));
  return panes.flatMap((pane) => {
    const row = rows.find(({ runId }) => runId === pane.runId);
    return row ? { ...pane, ...row, hasEnded: row.state === 'ended' || pane.isDead } : [];
  });
}
