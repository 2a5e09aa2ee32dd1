import { and, eq, type SQLWrapper, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { Db } from '../db/store.ts';
import { runs } from '../runs/tables.ts';
import { ledger } from './tables.ts';

export const spendView = z.object({
  usd: z.number().nullable().describe('Null when unknown'),
  inputTokens: z.int().describe('Without cached tokens'),
  outputTokens: z.int(),
  cacheReadTokens: z.int(),
  cacheWriteTokens: z.int(),
  partial: z.boolean().describe('Some of it was not reported, so the figures are lower bounds'),
});

export type Spend = z.infer<typeof spendView>;

export const NO_SPEND: Spend = {
  usd: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  partial: false,
};

const total = (column: SQLWrapper) => sql`coalesce(sum(${column}), 0)`;

/** The `Spend` of a group of ledger rows. Money is added up as `numeric`, and becomes a float only on the way out. */
export const spendTotal = sql<Spend>`json_build_object(
  'usd', case when ${total(ledger.usd)} = 0 and count(${ledger.id}) > count(${ledger.usd}) then null else ${total(ledger.usd)} end,
  'inputTokens', ${total(ledger.inputTokens)},
  'outputTokens', ${total(ledger.outputTokens)},
  'cacheReadTokens', ${total(ledger.cacheReadTokens)},
  'cacheWriteTokens', ${total(ledger.cacheWriteTokens)},
  'partial', coalesce(bool_or(not ${ledger.isFinal} or ${ledger.missesTokens}), false) or count(${ledger.id}) > count(${ledger.usd}))`;

/** What has been counted of one conversation, over all its runs. */
export async function sessionCost(db: Db, jobId: string, sessionId: string): Promise<number> {
  const [row] = await db
    .select({ usd: sql`${total(ledger.usd)}`.mapWith(Number) })
    .from(ledger)
    .innerJoin(runs, eq(runs.id, ledger.runId))
    .where(and(eq(ledger.jobId, jobId), eq(runs.sessionId, sessionId)));
  return row?.usd ?? 0;
}
