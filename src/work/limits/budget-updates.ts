import { and, eq, inArray, isNotNull, isNull } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { isUnended, sendCommand } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { allowanceUnder } from '../../core/spend/caps.ts';
import { ledger } from '../../core/spend/tables.ts';
import { spentOn } from '../../core/spend/totals.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { budgetsOfRuns, storeBudget } from './job-caps.ts';

const NOTICEABLE_USD = 1e-6;
const SPENDING = /^(usage|agent\.started)$/;
const EDITING = /^(job\.edited|config\.changed|queue\.changed)$/;

const isAgentAtWork = and(inArray(runs.state, ['running', 'waiting']), isNotNull(runs.engine));

/** Tells runners how their budgets change as other runs spend or the person edits a cap. */
export function startBudgetUpdates(context: Context): Stoppable {
  const { store, log } = context;
  const worker = createWorker(
    (isEdited: boolean) => updateBudgets(context, isEdited),
    (error) => log.error({ error: messageOf(error) }, 'caps: will try again'),
  );
  const unlisten = store.listen((events) => {
    if (events.some(({ type }) => EDITING.test(type))) worker.wake(true);
    else if (events.some(({ type }) => SPENDING.test(type))) worker.wake(false);
  });
  worker.wake(true);
  return {
    stop() {
      unlisten();
      return worker.stop();
    },
  };
}

async function updateBudgets(context: Context, isEdited: boolean): Promise<void> {
  await context.store.transact(async (tx) => {
    const working = await tx.db
      .select({ id: runs.id, jobId: runs.jobId, ownerId: runs.ownerId, budgetUsd: runs.budgetUsd })
      .from(runs)
      .where(and(isUnended, isAgentAtWork, isNull(runs.stopRequestedAt)));
    const budgets = await budgetsOfRuns(context, tx.db, working);
    for (const run of working) {
      const caps = budgets.get(run.jobId) ?? [];
      if (caps.length === 0 && run.budgetUsd === null) continue;
      const spent = await spentOn(tx.db, and(eq(ledger.jobId, run.ownerId ?? run.jobId), eq(ledger.runId, run.id)));
      const usd = allowanceUnder(caps, spent);
      if (!isWorthTelling(run.budgetUsd === null ? null : Number(run.budgetUsd), usd, spent, isEdited)) continue;
      await storeBudget(tx, run.id, usd);
      await sendCommand(tx, run, { type: 'budget', usd });
    }
  });
}

/** Each step of one run lowers what the others of its project may spend. They hear of it whenever that has halved. */
function isWorthTelling(told: number | null, allowed: number | null, spent: number, isEdited: boolean): boolean {
  if (told === null || allowed === null) return told !== allowed;
  if (isEdited) return Math.abs(allowed - told) > NOTICEABLE_USD;
  return allowed > told + NOTICEABLE_USD || allowed - spent < (told - spent) / 2;
}
