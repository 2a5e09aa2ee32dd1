import { sql } from 'drizzle-orm';
import { index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { projects } from '../../core/projects/tables.ts';
import { jobs } from '../jobs/tables.ts';

export const THIS_MACHINE = 'local';

/** Where a task works, or a member that makes an attempt of its own. One that edits in place has no checkout. */
export const workspaces = pgTable(
  'workspaces',
  {
    id: text()
      .primaryKey()
      .references(() => jobs.id),
    host: text().notNull().default(THIS_MACHINE),
    port: integer(),
  },
  (table) => [index('workspaces_with_ports').on(table.port).where(sql`${table.port} is not null`)],
);

/** A workspace's worktree of one project's repository. */
export const checkouts = pgTable(
  'checkouts',
  {
    workspaceId: text()
      .notNull()
      .references(() => workspaces.id),
    projectId: text()
      .notNull()
      .references(() => projects.id),
    base: text().notNull(),
    branch: text().notNull(),
    worktree: text().notNull(),
    /** Set before the branch is made: from then on, a branch of that name is the job's. */
    startCommit: text(),
    /** The later commits of its base that have come into its history. */
    baseCommits: text().array().notNull().default([]),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.projectId] })],
);
