import { sql } from 'drizzle-orm';
import { bigserial, boolean, index, integer, numeric, pgTable, text } from 'drizzle-orm/pg-core';
import { projects } from '../../core/projects/tables.ts';
import { exact, moment, shownText } from '../../system/db/columns.ts';
import { PRIORITIES } from '../board/priorities.ts';
import { KINDS, ORIGINS } from './kinds.ts';
import { JOB_STATES } from './states.ts';
import type { Status, StatusKind } from './status.ts';

/** What tasks, threads and services all have: an id for runs, events and spend to name, and a state. */
export const jobs = pgTable(
  'jobs',
  {
    id: text().primaryKey(),
    /** In order of creation. */
    number: bigserial({ mode: 'number' }).notNull(),
    /** Its place in the queue and on the board, once the person has moved it. Until then, that is its number. */
    position: numeric(),
    priority: text({ enum: PRIORITIES }).notNull().default('normal'),
    projectId: text()
      .notNull()
      .references(() => projects.id),
    kind: text({ enum: KINDS }).notNull().default('job'),
    origin: text({ enum: ORIGINS }).notNull().default('person'),
    /** For a mention, a preview, a member or a revert: the job that it is about. */
    parentId: text(),
    title: shownText().notNull(),
    state: text({ enum: JOB_STATES }).notNull(),
    status: exact<Status>(),
    /** These two follow `status`, so that lists and searches need not read it. */
    statusKind: text().$type<StatusKind>(),
    reason: shownText(),
    /** Goes up with every move, so that a slow step can tell that it was overtaken. */
    version: integer().notNull().default(0),
    /** The run whose end decides what happens next. */
    runId: text(),
    isDiscarded: boolean().notNull().default(false),
    /** What became of its worktree, once that is no longer needed. */
    cleanup: text({ enum: ['due', 'removed', 'kept'] }),
    createdAt: moment().notNull().defaultNow(),
    movedAt: moment().notNull().defaultNow(),
  },
  (table) => [
    index('jobs_by_project').on(table.projectId, table.number),
    index('jobs_by_parent').on(table.parentId),
    index('jobs_by_state').on(table.state),
    index('jobs_by_move').on(table.kind, table.movedAt),
    index('jobs_by_project_and_move').on(table.projectId, table.kind, table.movedAt),
    index('jobs_to_clean').on(table.id).where(sql`${table.cleanup} = 'due'`),
  ],
);

/** How many jobs each project's board has ever had. A trigger on `jobs` keeps it. */
export const cardCounts = pgTable('card_counts', { projectId: text().primaryKey(), count: integer().notNull() });

/**
 * Narrows a search of the jobs that have ended, which only ever grow in number. A trigger on `jobs` keeps it.
 * pg_trgm would do the same, but some builds of Postgres lack it, and a backup must load into any.
 */
export const jobTrigrams = pgTable(
  'job_trigrams',
  { jobId: text().primaryKey(), trigrams: integer().array().notNull() },
  (table) => [index('jobs_by_trigram').using('gin', table.trigrams).with({ fastupdate: false })],
);

export const comments = pgTable(
  'comments',
  {
    id: text().primaryKey(),
    jobId: text().notNull(),
    author: shownText().notNull(),
    by: text({ enum: ['person', 'agent', 'muxcrew'] }).notNull(),
    text: exact<string>().notNull(),
    /** Whether the agents that it mentions have yet to be started. */
    isDue: boolean().notNull().default(false),
    createdAt: moment().notNull().default(sql`clock_timestamp()`),
  },
  (table) => [index('comments_by_job').on(table.jobId), index('due_comments').on(table.id).where(sql`${table.isDue}`)],
);

export type Comment = typeof comments.$inferSelect;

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
