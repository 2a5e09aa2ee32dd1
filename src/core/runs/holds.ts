import { eq } from 'drizzle-orm';
import { amongIdsOf } from '../../system/db/among.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { AgentContext } from '../agent-context.ts';
import { findOpen, openDecision, voidDecisions } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import type { Hold, QueuedRun } from './hold.ts';
import { purposeOf, type RunHooks } from './purpose.ts';
import { subjectOf } from './queue.ts';
import { runs } from './tables.ts';

/** The hold on each queued run, by run id. Where several gates hold a run, the first one's reason counts. */
export async function findHolds(context: AgentContext, db: Db, queued: QueuedRun[]): Promise<Map<string, Hold>> {
  const agents = queued.filter(({ engine }) => engine !== null);
  if (agents.length === 0) return new Map();
  const judges = await Promise.all(context.gates.map((gate) => gate(context, db, agents)));
  const holds = new Map<string, Hold>();
  for (const run of agents) {
    // A later gate is not asked, so a run that waits for something else takes no allocation.
    const first = judges.reduce<Hold | undefined>((found, judge) => found ?? judge(run), undefined);
    if (first) holds.set(run.id, first);
  }
  return holds;
}

/** Stores why each run waits, and has exactly the decisions open that the holds ask for. */
export async function recordHolds(
  tx: Tx,
  hooks: RunHooks,
  queued: QueuedRun[],
  holds: Map<string, Hold>,
): Promise<void> {
  const involved = queued.filter((run) => run.hold !== null || holds.has(run.id));
  if (involved.length === 0) return;
  for (const run of involved) {
    const hold = holds.get(run.id);
    const reason = hold?.reason ?? null;
    if (reason === run.hold) continue;
    await tx.db.update(runs).set({ hold: reason }).where(eq(runs.id, run.id));
    tx.emit(subjectOf(run), { type: 'run.held', reason });
    await purposeOf(hooks, run).onHold?.(tx, run, hold);
  }

  const open = await findOpen(tx.db, amongIdsOf(decisions.runId, involved));
  const stale = open.filter(({ runId, subject }) => holds.get(runId ?? '')?.ask?.subject !== subject);
  if (stale.length > 0) await voidDecisions(tx, amongIdsOf(decisions.id, stale), 'the job no longer waits for it');
  const asked = new Set(open.filter((one) => !stale.includes(one)).map(({ subject }) => subject));
  for (const run of involved) {
    const ask = holds.get(run.id)?.ask;
    if (!ask || asked.has(ask.subject)) continue;
    asked.add(ask.subject);
    await openDecision(tx, { ...subjectOf(run), ...ask });
  }
}
