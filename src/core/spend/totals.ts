import { and, eq, not, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import { NO_TOKENS } from '../../engines/events.ts';
import type { Db } from '../../system/db/store.ts';
import { runs } from '../runs/tables.ts';
import { ledger } from './tables.ts';

export const spendView = z.object({
  usd: z.number().nullable().describe('Reported and estimated together. Null when nothing is known'),
  reportedUsd: z.number(),
  estimatedUsd: z.number(),
  unknownCount: z.int().describe('How many tallies have no amount at all'),
  inputTokens: z.int().describe('Without cached tokens'),
  outputTokens: z.int(),
  cacheReadTokens: z.int(),
  cacheWriteTokens: z.int(),
  partial: z.boolean().describe('Some of it was not reported, so the figures are lower bounds'),
});
export type Spend = z.infer<typeof spendView>;

export const NO_SPEND: Spend = {
  usd: 0,
  reportedUsd: 0,
  estimatedUsd: 0,
  unknownCount: 0,
  ...NO_TOKENS,
  partial: false,
};

/** The `Spend` of a group of rows. Money is added up as `numeric`, and becomes a float only on the way out. */
export function spendOf(unknownCount: SQL, isIncomplete: SQL): SQL<Spend> {
  return sql<Spend>`json_build_object(
    'usd', case when coalesce(sum(usd), 0) > 0 or ${unknownCount} = 0 then coalesce(sum(usd), 0) end,
    'reportedUsd', coalesce(sum(usd) filter (where not is_estimate), 0),
    'estimatedUsd', coalesce(sum(usd) filter (where is_estimate), 0),
    'unknownCount', ${unknownCount},
    'inputTokens', coalesce(sum(input_tokens), 0),
    'outputTokens', coalesce(sum(output_tokens), 0),
    'cacheReadTokens', coalesce(sum(cache_read_tokens), 0),
    'cacheWriteTokens', coalesce(sum(cache_write_tokens), 0),
    'partial', coalesce(${isIncomplete}, false) or ${unknownCount} > 0)`;
}

export const unknownInLedger = sql`(count(*) - count(usd))`;
export const incompleteInLedger = sql`bool_or(not is_final or misses_tokens)`;
export const spendTotal = spendOf(unknownInLedger, incompleteInLedger);

/** What is known of the cost of some rows, estimates included. */
export async function spentOn(db: Db, which: SQL | undefined): Promise<number> {
  const [row] = await db
    .select({ usd: sql`coalesce(sum(${ledger.usd}), 0)`.mapWith(Number) })
    .from(ledger)
    .where(which);
  return row?.usd ?? 0;
}

/** What a CLI has reported of one conversation, over all its runs. */
export function sessionCost(db: Db, ownerId: string, jobId: string, sessionId: string): Promise<number> {
  const own = db
    .select({ id: runs.id })
    .from(runs)
    .where(and(eq(runs.jobId, jobId), eq(runs.sessionId, sessionId)));
  return spentOn(db, and(eq(ledger.jobId, ownerId), sql`${ledger.runId} in ${own}`, not(ledger.isEstimate)));
}
