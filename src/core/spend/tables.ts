import { sql } from 'drizzle-orm';
import { bigint, bigserial, boolean, index, integer, json, numeric, pgTable, text } from 'drizzle-orm/pg-core';
import type { Allowance } from '../../engines/contract.ts';
import { exact, moment, money, shownText } from '../../system/db/columns.ts';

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
    usd: money(),
    /** The amount comes from a price list or an unfinished turn, and not from the CLI's own tally. */
    isEstimate: boolean().notNull().default(false),
    /** A row that is not final is a lower bound, and stays only if its run ends without a tally. */
    isFinal: boolean().notNull(),
    /** The CLI reported fewer tokens than were used. */
    missesTokens: boolean().notNull().default(false),
    at: moment().notNull().defaultNow(),

    /** Copied from the run, so that a report joins nothing. */
    projectId: text(),
    engine: text(),
    feature: text(),
    tier: text(),
    agent: shownText(),
  },
  (table) => [
    index('ledger_by_job').on(table.jobId),
    index('ledger_by_time').on(table.at),
    index('ledger_by_project').on(table.projectId, table.at),
    index('provisional_ledger').on(table.projectId).where(sql`not ${table.isFinal}`),
  ],
);

/** The ledger's final rows, which never change, added up over all time. A trigger on `ledger` keeps it. */
export const ledgerSums = pgTable('ledger_sums', {
  /** Of the seven columns that follow. */
  digest: text().primaryKey(),
  projectId: text(),
  engine: text(),
  feature: text(),
  tier: text(),
  agent: text(),
  model: text(),
  isEstimate: boolean().notNull(),

  usd: numeric(),
  unknownCount: integer().notNull(),
  missesTokens: boolean().notNull(),
  inputTokens: numeric().notNull(),
  outputTokens: numeric().notNull(),
  cacheReadTokens: numeric().notNull(),
  cacheWriteTokens: numeric().notNull(),
});

/** Each job's rows of the ledger, added up whenever they change, so that listing jobs adds up nothing. */
export const jobTotals = pgTable('job_totals', { jobId: text().primaryKey(), spend: json().notNull() }, (table) => [
  index('dearest_jobs').on(sql`((${table.spend} ->> 'usd')::numeric) desc nulls last`, table.jobId),
]);

/** How many of each project's jobs have a total, members aside. A trigger on `job_totals` keeps it. */
export const spenderCounts = pgTable('spender_counts', { projectId: text().primaryKey(), count: integer().notNull() });

/** A project's cap as the person raised it. It lapses with the period, or when the config names another amount. */
export const capRaises = pgTable('cap_raises', { cap: text().primaryKey(), usd: money().notNull() });

/** The caps that the person has been warned of. */
export const capWarnings = pgTable('cap_warnings', { cap: text().primaryKey() });

/** A rate limit that holds for one model, or one family of models. */
export interface ModelLimit {
  model: string;
  until: string;
  /** How the runs that met it had asked for their model. An alias or a tier does not tell which model it is. */
  choices: string[];
  /** Rate limits in a row, with no success of this model between them. */
  strikes: number;
  /** The person would rather wait than use another model. */
  isAwaited?: boolean;
}

/** What runs have shown of each engine. */
export const engineStates = pgTable('engine_states', {
  engine: text().primaryKey(),
  /** What it ran when no model was named. */
  defaultModel: shownText(),
  allowance: exact<{ windows: Allowance[]; seenAt: string }>(),
  limitedUntil: moment(),
  modelLimits: exact<ModelLimit[]>(),
  /** Rate limits in a row, with no success between them. */
  strikes: integer().notNull().default(0),
});

/** The models with no price that the person lets run all the same. */
export const uncountedModels = pgTable('uncounted_models', { model: text().primaryKey() });
