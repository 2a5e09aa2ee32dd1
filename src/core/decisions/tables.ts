import { sql } from 'drizzle-orm';
import { index, pgTable, text } from 'drizzle-orm/pg-core';
import { exact, moment, shownText } from '../../system/db/columns.ts';
import type { Answer, Card } from './card.ts';

export const DECISION_STATES = ['open', 'answered', 'void'] as const;

export const decisions = pgTable(
  'decisions',
  {
    id: text().primaryKey(),
    kind: text().notNull(),
    jobId: text(),
    runId: text(),
    /** What its kind decides on: an agent's request id, a commit, a digest of settings. */
    subject: exact<string>().notNull(),
    card: exact<Card>().notNull(),
    digest: text().notNull(),
    state: text({ enum: DECISION_STATES }).notNull().default('open'),
    answer: exact<Answer>(),
    answeredBy: shownText(),
    answeredVia: shownText(),
    voidReason: shownText(),
    /** What came of its answer, where that takes time. */
    outcome: shownText(),
    createdAt: moment().notNull().default(sql`clock_timestamp()`),
    closedAt: moment(),
  },
  (table) => [
    index('open_decisions').on(table.createdAt).where(sql`${table.state} = 'open'`),
    index('decisions_by_job').on(table.jobId),
  ],
);

export type Decision = typeof decisions.$inferSelect;
