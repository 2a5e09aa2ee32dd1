import { sql } from 'drizzle-orm';
import { boolean, index, integer, pgTable, text } from 'drizzle-orm/pg-core';
import { exact, moment } from '../db/columns.ts';

/** Comments on a diff that have not been sent yet. Every surface adds to the same review. */
export const lineComments = pgTable(
  'line_comments',
  {
    id: text().primaryKey(),
    jobId: text().notNull(),
    path: text().notNull(),
    line: integer().notNull(),
    /** Whether `line` counts in the file as it was before the job. */
    isOld: boolean().notNull(),
    /** The line as it read then, since its number may have changed by the time that the agent looks. */
    code: exact<string>().notNull(),
    text: exact<string>().notNull(),
    createdAt: moment().notNull().default(sql`clock_timestamp()`),
  },
  (table) => [index('line_comments_by_job').on(table.jobId)],
);
