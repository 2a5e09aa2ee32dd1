import { sql } from 'drizzle-orm';
import { boolean, index, pgTable, text } from 'drizzle-orm/pg-core';
import { moment, shownText } from '../../system/db/columns.ts';

/** What agents did to the board, or tried to. */
export const actions = pgTable(
  'actions',
  {
    /** The call's, so that one which is sent again after a restart is done once. */
    id: text().primaryKey(),
    /** Null for an agent of the person's own CLI. */
    threadId: text(),
    /** The manager's pass that it counts in. */
    firingId: text(),
    tool: text().notNull(),
    jobId: text().notNull(),
    summary: shownText().notNull(),
    isStart: boolean().notNull(),
    isDone: boolean().notNull().default(false),
    refusal: shownText(),
    createdAt: moment().notNull().default(sql`clock_timestamp()`),
  },
  (table) => [index('actions_by_firing').on(table.firingId)],
);
