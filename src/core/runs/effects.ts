import { userInfo } from 'node:os';
import { and, eq, sql } from 'drizzle-orm';
import { shorten } from '../../lib/text/clip.ts';
import type { Tx } from '../../system/db/store.ts';
import { gistOf } from '../decisions/card.ts';
import { findOpen, openDecision, recordAnswer, voidDecisions } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import { endRun } from './end.ts';
import { type Effects, purposeOf, type RunHooks, type Wait } from './purpose.ts';
import { subjectOf } from './queue.ts';
import { commands, type Run, runs } from './tables.ts';

/** What a journal's events mean for the run itself and for the inbox. */
export function coreEffects(hooks: RunHooks): Effects {
  async function update(tx: Tx, run: Run, change: Partial<Run>): Promise<void> {
    await tx.db.update(runs).set(change).where(eq(runs.id, run.id));
    Object.assign(run, change);
  }

  async function settleState(tx: Tx, run: Run): Promise<void> {
    const [request] = await findOpen(tx.db, and(eq(decisions.jobId, run.jobId), eq(decisions.runId, run.id)));
    const pause: Wait | null = run.pause === null ? null : { kind: 'interrupted' };
    const waitsFor: Wait | null = request
      ? { kind: 'asking', decision: request.kind, about: shorten(gistOf(request.card), 300) }
      : pause;
    const state = waitsFor === null ? 'running' : 'waiting';
    if (state !== run.state) {
      await update(tx, run, { state });
      tx.emit(subjectOf(run), { type: 'run.state', state });
    }
    await purposeOf(hooks, run).onProgress?.(tx, run, waitsFor);
  }

  const requestOf = (run: Run, requestId: string) =>
    and(eq(decisions.jobId, run.jobId), eq(decisions.runId, run.id), eq(decisions.subject, requestId));

  return {
    'runner.started': settleState,
    session: (tx, run, { sessionId }) => update(tx, run, { sessionId }),
    async 'runner.waiting'(tx, run, { reason }) {
      await update(tx, run, { pause: reason });
      await settleState(tx, run);
    },
    async 'request.opened'(tx, run, { requestId, card }) {
      await openDecision(tx, { ...subjectOf(run), subject: requestId, card });
      await settleState(tx, run);
    },
    async 'request.answered'(tx, run, { requestId, answer, commandId }) {
      // The runner applies the first answer it gets. If that was a key in the pane, it overrules the row.
      if (commandId === undefined)
        await recordAnswer(tx, requestOf(run, requestId), answer, { name: userInfo().username, surface: 'pane' });
      await settleState(tx, run);
    },
    async 'request.withdrawn'(tx, run, { requestId, reason }) {
      await voidDecisions(tx, requestOf(run, requestId), reason);
      await settleState(tx, run);
    },
    async 'command.applied'(tx, run, { commandId }) {
      await tx.db
        .update(commands)
        .set({ isApplied: true })
        .where(and(eq(commands.runId, run.id), sql`${commands.id}::text = ${commandId}`));
    },
    'runner.ended': (tx, run, { exit, unsaid }) => endRun(tx, hooks, run.id, exit, unsaid),
  };
}
