import { pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { projects } from '../projects/tables.ts';

/** The trees that have passed a check, so that none is checked twice. */
export const passes = pgTable(
  'passes',
  {
    projectId: text()
      .notNull()
      .references(() => projects.id),
    tree: text().notNull(),
    commandDigest: text().notNull(),
    /** The worktree that it passed in. */
    folder: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.projectId, table.tree, table.commandDigest, table.folder] })],
);
