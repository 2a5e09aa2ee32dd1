import { bigint, bigserial, boolean, index, json, numeric, pgTable, text } from 'drizzle-orm/pg-core';
import { moment, shownText } from '../db/columns.ts';

const tokens = () => bigint({ mode: 'number' }).notNull().default(0);

/** What each model was paid, tally by tally. */
export const ledger = pgTable(
  'ledger',
  {
    id: bigserial({ mode: 'number' }).primaryKey(),
    jobId: text().notNull(),
    runId: text().notNull(),
    model: shownText(),
    inputTokens: tokens(),
    outputTokens: tokens(),
    cacheReadTokens: tokens(),
    cacheWriteTokens: tokens(),
    /** Null when unknown. */
    usd: numeric({ precision: 20, scale: 10 }),
    /** A row that is not final is a lower bound, and stays only if its run ends without a tally. */
    isFinal: boolean().notNull(),
    /** The CLI reported fewer tokens than were used. */
    missesTokens: boolean().notNull().default(false),
    at: moment().notNull().defaultNow(),
  },
  (table) => [index('ledger_by_job').on(table.jobId)],
);

/** Each job's rows of the ledger, added up whenever they change, so that listing jobs adds up nothing. */
export const jobTotals = pgTable('job_totals', { jobId: text().primaryKey(), spend: json().notNull() });
