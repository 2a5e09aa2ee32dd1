import { setTimeout as sleep } from 'node:timers/promises';
import { and, inArray, isNotNull, isNull, sql } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { isUnended, sendCommand } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { allowanceUnder } from '../../core/spend/caps.ts';
import { ledger } from '../../core/spend/tables.ts';
import { createWorker } from '../../lib/async/worker.ts';
import { messageOf } from '../../lib/refusal.ts';
import { among } from '../../system/db/among.ts';
import type { Db } from '../../system/db/store.ts';
import { budgetsOfRuns, storeBudget } from './job-caps.ts';

const NOTICEABLE_USD = 1e-6;
/** A pass reads every run at work, and holds up all writers. Hundreds of runs spend all the time, so it has to rest. */
const REST_MS_PER_RUN = 1;
const SPENDING = /^(usage|agent\.started)$/;
const EDITING = /^(job\.edited|config\.changed|queue\.changed)$/;

const isAgentAtWork = and(inArray(runs.state, ['running', 'waiting']), isNotNull(runs.engine));

/** Tells runners how their budgets change as other runs spend or the person edits a cap. */
export function startBudgetUpdates(context: Context): Stoppable {
  const { store, log } = context;
  const worker = createWorker(
    async (isEdited: boolean) => {
      const count = await updateBudgets(context, isEdited);
      if (!isEdited) await sleep(count * REST_MS_PER_RUN);
    },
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

/** Gives the number of runs that it has looked at. */
function updateBudgets(context: Context, isEdited: boolean): Promise<number> {
  return context.store.transact(async (tx) => {
    const working = await tx.db
      .select({ id: runs.id, jobId: runs.jobId, ownerId: runs.ownerId, budgetUsd: runs.budgetUsd })
      .from(runs)
      .where(and(isUnended, isAgentAtWork, isNull(runs.stopRequestedAt)));
    const budgets = await budgetsOfRuns(context, tx.db, working);
    const capped = working.filter(({ jobId, budgetUsd }) => budgets.get(jobId)?.length || budgetUsd !== null);
    const spentByRun = await spentByRunsOf(
      tx.db,
      capped.map(({ ownerId, jobId }) => ownerId ?? jobId),
    );
    for (const run of capped) {
      const spent = spentByRun.get(run.id) ?? 0;
      const usd = allowanceUnder(budgets.get(run.jobId) ?? [], spent);
      if (!isWorthTelling(run.budgetUsd === null ? null : Number(run.budgetUsd), usd, spent, isEdited)) continue;
      await storeBudget(tx, run.id, usd);
      await sendCommand(tx, run, { type: 'budget', usd });
    }
    return working.length;
  });
}

async function spentByRunsOf(db: Db, jobIds: string[]): Promise<Map<string, number>> {
  if (jobIds.length === 0) return new Map();
  const rows = await db
    .select({ runId: ledger.runId, usd: sql`coalesce(sum(${ledger.usd}), 0)`.mapWith(Number) })
    .from(ledger)
    .where(sql`${ledger.jobId} = ${among(jobIds)}`)
    .groupBy(ledger.runId);
  return new Map(rows.map(({ runId, usd }) => [runId, usd]));
}

/** Each step of one run lowers what the others of its project may spend. They hear of it whenever that has halved. */
function isWorthTelling(told: number | null, allowed: number | null, spent: number, isEdited: boolean): boolean {
  if (told === null || allowed === null) return told !== allowed;
  if (isEdited) return Math.abs(allowed - told) > NOTICEABLE_USD;
  return allowed > told + NOTICEABLE_USD || allowed - spent < (told - spent) / 2;
}
