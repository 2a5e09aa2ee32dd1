import { and, gte, lt, not, type SQL, sql } from 'drizzle-orm';
import { dayOf, midnight, type Span } from '../../lib/time/periods.ts';
import type { Db } from '../../system/db/store.ts';
import type { Grouping } from './groupings.ts';
import { jobTotals, ledger, ledgerSums, spenderCounts } from './tables.ts';
import { incompleteInLedger, NO_SPEND, type Spend, spendOf, spendTotal, unknownInLedger } from './totals.ts';

const MOST_DAYS = 366;
const DAYS_WITHOUT_START = 30;

interface Group {
  key: string | null;
  spend: Spend;
}

export interface Question extends Span {
  /** Undefined is all projects. */
  projectId: string | undefined;
  by: Grouping;
  /** Keeps only that many groups, the most expensive ones. */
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
export async function addUpLedger(db: Db, { projectId, from, to, by, limit }: Question) {
  const days = daysIn({ from, to });
  // An array literal, which Postgres reads once. A cast from text[] would be made again for every row.
  const bounds = `{${[...days, midnight(days.at(-1) ?? new Date(), 1)].map((day) => day.toJSON())}}`;
  const inProject = projectId === undefined ? sql`true` : sql`project_id = ${projectId}`;
  const isAsked = and(inProject, from ? gte(ledger.at, from) : undefined, to ? lt(ledger.at, to) : undefined);
  const column = by === 'job' ? sql`null` : sql.identifier(by === 'project' ? 'project_id' : by);
  const cellsOf = (which: SQL | undefined) => sql`
    select ${column} as key, model, width_bucket(at, ${bounds}::timestamptz[]) as day, is_estimate,
      sum(usd) as usd, ${unknownInLedger} as unknown, ${incompleteInLedger} as is_incomplete,
      sum(input_tokens) as input_tokens, sum(output_tokens) as output_tokens,
      sum(cache_read_tokens) as cache_read_tokens, sum(cache_write_tokens) as cache_write_tokens
    from ${ledger} where ${which} group by 1, 2, 3, 4`;
  // A report over all time reads `ledger_sums`, so that it takes no longer as the years go by.
  const [cells, cellsByDay] =
    from || to
      ? [cellsOf(isAsked), sql`cells`]
      : [
          sql`${cellsOf(and(inProject, not(ledger.isFinal)))} union all
            select ${column}, model, 0, is_estimate, usd, unknown_count, misses_tokens,
              input_tokens, output_tokens, cache_read_tokens, cache_write_tokens
            from ${ledgerSums} where ${inProject}`,
          sql`(${cellsOf(and(inProject, gte(ledger.at, days[0] as Date)))}) as recent`,
        ];
  const spend = spendOf(sql`coalesce(sum(unknown), 0)`, sql`bool_or(is_incomplete)`);
  const { groups, groupCount } =
    by !== 'job' ? groupsOfCells(spend) : from || to ? jobsInLedger(isAsked, limit) : jobsOfAllTime(inProject);

  const [row] = await db.transaction(async (tx) => {
    await tx.execute(sql`select set_config('work_mem', '64MB', true), set_config('jit', 'off', true)`);
    return tx.execute<Sums>(sql`
      with cells as materialized (${cells}),
        spenders as materialized (select job_id, sum(usd) as usd from ${ledger} where ${isAsked} group by 1)
      select
        (select ${spend} from cells) as total,
        (select json_agg(one) from (select model as key, ${spend} as spend from cells group by 1 order by 1) as one) as models,
        (select json_object_agg(day, spend) from (select day, ${spend} as spend from ${cellsByDay} group by 1) as one) as days,
        (${groupCount})::int as "groupCount",
        (select json_agg(one) from (${groups} limit ${limit ?? null}) as one) as groups`);
  });
  return {
    total: row?.total ?? NO_SPEND,
    models: (row?.models ?? []).map(({ key, spend }) => ({ model: key, spend })),
    groups: row?.groups ?? [],
    groupCount: row?.groupCount ?? 0,
    days: days.map((day, index) => ({ day: dayOf(day), spend: row?.days?.[index + 1] ?? NO_SPEND })),
  };
}

function groupsOfCells(spend: SQL) {
  return {
    groups: sql`select key, ${spend} as spend from cells group by 1 order by sum(usd) desc nulls last, 1`,
    groupCount: sql`select count(*) from (select distinct key from cells) as keys`,
  };
}

/** There are nearly as many jobs as rows, so adding them up by day and model first would save nothing. */
function jobsInLedger(isAsked: SQL | undefined, limit: number | undefined) {
  const isCostliest = limit
    ? sql`job_id in (select job_id from spenders order by usd desc nulls last, 1 limit ${limit})`
    : undefined;
  return {
    groups: sql`
      select job_id as key, ${spendTotal} as spend from ${ledger} where ${and(isAsked, isCostliest)}
      group by 1 order by sum(usd) desc nulls last, 1`,
    groupCount: sql`select count(*) from spenders`,
  };
}

function jobsOfAllTime(inProject: SQL) {
  return {
    groups: sql`
      select job_id as key, spend from ${jobTotals} join jobs on jobs.id = job_id where ${inProject} and kind <> 'member'
      order by (spend ->> 'usd')::numeric desc nulls last, job_id`,
    groupCount: sql`select coalesce(sum(count), 0) from ${spenderCounts} where ${inProject}`,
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
