import { boolean, index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import type { Rule } from '../../engines/policy/types.ts';
import { exact, moment, shownText } from '../../system/db/columns.ts';

export const projects = pgTable('projects', {
  id: text().primaryKey(),
  path: text().notNull().unique(),
  /** Where its commits are. That outlasts a `path` which is a linked worktree. */
  gitFolder: text(),
  /** Its jobs change the folder itself: no worktree, no review. */
  inPlace: boolean().notNull().default(false),
  /** A folder of documents. */
  isSpace: boolean().notNull().default(false),
  createdAt: moment().notNull().defaultNow(),
});

const projectId = () =>
  text()
    .notNull()
    .references(() => projects.id);

/** What the person said about content that came with a repository. */
export const trust = pgTable(
  'trust',
  { projectId: projectId(), digest: text().notNull(), isTrusted: boolean().notNull() },
  (table) => [primaryKey({ columns: [table.projectId, table.digest] })],
);

/** "Always allow" answers. */
export const grants = pgTable(
  'grants',
  {
    id: text().primaryKey(),
    projectId: projectId(),
    /** Null if it holds for the whole project. */
    jobId: text(),
    /** Set if a run on another host has made it. It holds only there, since that host could have made it up. */
    host: text(),
    rule: exact<Rule>().notNull(),
    createdAt: moment().notNull().defaultNow(),
  },
  (table) => [index('grants_by_project').on(table.projectId, table.jobId)],
);

/** How far each branch that recent jobs land on is from its upstream. */
export const bases = pgTable(
  'bases',
  {
    projectId: projectId(),
    branch: text().notNull(),
    upstream: text().notNull(),
    ahead: integer().notNull(),
    behind: integer().notNull(),
    /** Why the last fetch failed. */
    fault: shownText(),
  },
  (table) => [primaryKey({ columns: [table.projectId, table.branch] })],
);

export type Project = typeof projects.$inferSelect;
