import { type SQLWrapper, sql } from 'drizzle-orm';
import { z } from 'zod';
import { ledger } from './tables.ts';

export const spendView = z.object({
  usd: z.number().nullable().describe('Null when unknown'),
  inputTokens: z.int().describe('Without cached tokens'),
  outputTokens: z.int(),
  cacheReadTokens: z.int(),
  cacheWriteTokens: z.int(),
  partial: z.boolean().describe('Some of it has no final tally, so the figures are lower bounds'),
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
  'partial', coalesce(bool_or(not ${ledger.isFinal}), false) or count(${ledger.id}) > count(${ledger.usd}))`;
