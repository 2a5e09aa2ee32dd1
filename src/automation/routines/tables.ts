import { sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, pgTable, text, unique } from 'drizzle-orm/pg-core';
import { exact, moment, shownText } from '../../system/db/columns.ts';
import type { NewJob } from '../../work/tasks/create.ts';
import { ROUTINE_KINDS } from './kinds.ts';

export const routines = pgTable(
  'routines',
  {
    id: text().primaryKey(),
    projectId: text().notNull(),
    name: text().notNull(),
    kind: text({ enum: [...ROUTINE_KINDS, 'workflow'] }).notNull(),
    cron: text().notNull(),
    zone: text().notNull(),
    /** For a workflow, its file. */
    prompt: exact<string>().notNull(),
    /** Who does it. */
    wishes: exact<Pick<NewJob, 'agent' | 'engine' | 'model' | 'tier' | 'budget'>>().notNull(),
    catchUp: boolean().notNull(),
    /** Null if its runs may not ask. */
    askSeconds: integer(),
    /** For a manager. */
    maxStarts: integer().notNull(),
    /** For a watch: its address, and the text that it last had. */
    url: text(),
    page: exact<string>(),
    /** It takes the place of `page` only once its change was reported, so that a failed run loses no change. */
    unreportedPage: exact<string>(),
    /** The thread that a chat or a manager reuses, which may not have been started yet. */
    threadId: text().notNull(),
    /** Null while it is paused. */
    nextAt: moment(),
  },
  (table) => [unique('routine_names').on(table.projectId, table.name)],
);

/** Each time that a routine was due. It is stored together with the routine's next time, so it happens once. */
export const firings = pgTable(
  'firings',
  {
    id: text().primaryKey(),
    routineId: text().notNull(),
    cause: text({ enum: ['schedule', 'catch-up', 'hand'] }).notNull(),
    state: text({ enum: ['due', 'started', 'skipped', 'failed'] }).notNull(),
    /** Why it led to nothing. */
    reason: shownText(),
    jobId: text(),
    /** How its thread's turn ended. */
    report: shownText(),
    /** The last event before it, which tells its part of a reused thread from the others. */
    seq: bigint({ mode: 'number' }).notNull(),
    dueAt: moment().notNull(),
    createdAt: moment().notNull().default(sql`clock_timestamp()`),
  },
  (table) => [
    index('firings_by_routine').on(table.routineId, table.createdAt),
    index('firings_by_job').on(table.jobId),
    index('due_firings').on(table.id).where(sql`${table.state} = 'due'`),
  ],
);

export type Routine = typeof routines.$inferSelect;
export type Firing = typeof firings.$inferSelect;
