import { sql } from 'drizzle-orm';
import { index, pgTable, text } from 'drizzle-orm/pg-core';
import { moment, shownText } from '../../system/db/columns.ts';

const createdAt = () => moment().notNull().default(sql`clock_timestamp()`);

/** A project's brain. */
export const notes = pgTable('notes', {
  id: text().primaryKey(),
  projectId: text().notNull(),
  text: shownText().notNull(),
  createdAt: createdAt(),
});

export const memories = pgTable(
  'memories',
  {
    /** That of the job which it is about. */
    id: text().primaryKey(),
    projectId: text().notNull(),
    agent: text().notNull(),
    text: shownText().notNull(),
    createdAt: createdAt(),
  },
  (table) => [index('memories_by_agent').on(table.projectId, table.agent)],
);
