import { and, gte, lt, type SQL, type SQLWrapper, sql } from 'drizzle-orm';
import type { Db } from '../db/store.ts';
import { dayOf, midnight, type Span } from '../time/periods.ts';
import type { Grouping } from './groupings.ts';
import { ledger } from './tables.ts';
import { incompleteInLedger, NO_SPEND, type Spend, spendOf, spendTotal, unknownInLedger } from './totals.ts';

const MOST_DAYS = 366;
const DAYS_WITHOUT_START = 30;

const COLUMNS: Record<Exclude<Grouping, 'job'>, SQLWrapper> = {
  project: ledger.projectId,
  agent: ledger.agent,
  engine: ledger.engine,
  model: ledger.model,
  tier: ledger.tier,
  feature: ledger.feature,
};

interface Group {
  key: string | null;
  spend: Spend;
}

export interface Question extends Span {
  which: SQL | undefined;
  by: Grouping;
  /** Keeps only that many groups, the dearest. */
  limit?: number;
}

interface Sums extends Record<string, unknown> {
  total: Spend;
  models: Group[] | null;
  groups: Group[] | null;
  groupCount: number;
  days: Record<number, Spend> | null;
}

/** Adds up the ledger in one statement, so that the total, the groups and the days agree. */
export async function addUpLedger(db: Db, { which, from, to, by, limit }: Question) {
  const days = daysIn({ from, to });
  // An array literal, which Postgres reads once. A cast from text[] would be made again for every row.
  const bounds = `{${[...days, midnight(days.at(-1) ?? new Date(), 1)].map((day) => day.toJSON())}}`;
  const isAsked = and(which, from ? gte(ledger.at, from) : undefined, to ? lt(ledger.at, to) : undefined) ?? sql`true`;
  const spend = spendOf(sql`coalesce(sum(unknown), 0)`, sql`bool_or(is_incomplete)`);
  // There are nearly as many jobs as rows, so adding them up by day and model first would save nothing.
  const [source, key, spendOfGroup] =
    by === 'job'
      ? [sql`(select * from ${ledger} where ${isAsked}) as asked`, sql`job_id`, spendTotal]
      : [sql`cells`, sql`key`, spend];

  const [row] = await db.transaction(async (tx) => {
    await tx.execute(sql`select set_config('work_mem', '64MB', true), set_config('jit', 'off', true)`);
    return tx.execute<Sums>(sql`
      with cells as materialized (
        select ${by === 'job' ? sql`null` : COLUMNS[by]} as key, model, width_bucket(at, ${bounds}::timestamptz[]) as day, is_estimate,
          sum(usd) as usd, ${unknownInLedger} as unknown, ${incompleteInLedger} as is_incomplete,
          sum(input_tokens)::bigint as input_tokens, sum(output_tokens)::bigint as output_tokens,
          sum(cache_read_tokens)::bigint as cache_read_tokens, sum(cache_write_tokens)::bigint as cache_write_tokens
        from ${ledger} where ${isAsked} group by 1, 2, 3, 4
      ), keys as materialized (
        select ${key} as key, sum(usd) as usd from ${source} group by 1
      )
      select
        (select ${spend} from cells) as total,
        (select json_agg(one) from (select model as key, ${spend} as spend from cells group by 1 order by 1) as one) as models,
        (select json_object_agg(day, spend) from (select day, ${spend} as spend from cells group by 1) as one) as days,
        (select count(*)::int from keys) as "groupCount",
        (select json_agg(one) from (
          select ${key} as key, ${spendOfGroup} as spend from ${source}
          where ${by === 'job' && limit ? sql`job_id in (select key from keys order by usd desc nulls last, 1 limit ${limit})` : sql`true`}
          group by 1 order by sum(usd) desc nulls last, 1 limit ${limit ?? null}
        ) as one) as groups`);
  });
  return {
    total: row?.total ?? NO_SPEND,
    models: (row?.models ?? []).map(({ key, spend }) => ({ model: key, spend })),
    groups: row?.groups ?? [],
    groupCount: row?.groupCount ?? 0,
    days: days.map((day, index) => ({ day: dayOf(day), spend: row?.days?.[index + 1] ?? NO_SPEND })),
  };
}

/** The midnights of a span's last days, up to today. */
function daysIn({ from, to }: Span): Date[] {
  const tomorrow = midnight(new Date(), 1);
  const end = to && to < tomorrow ? to : tomorrow;
  const count = from ? MOST_DAYS : DAYS_WITHOUT_START;
  return Array.from({ length: count }, (_, index) => midnight(end, index - count)).filter(
    (day) => !from || day >= from,
  );
}

/** The share of all input that was served from cache. Null with no input. */
export function cacheShareOf({ inputTokens, cacheReadTokens, cacheWriteTokens }: Spend): number | null {
  const input = inputTokens + cacheReadTokens + cacheWriteTokens;
  return input > 0 ? cacheReadTokens / input : null;
}
