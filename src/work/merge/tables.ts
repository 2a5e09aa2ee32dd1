import { pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { projects } from '../../core/projects/tables.ts';

/** The trees that have passed a check in a fresh checkout, so that none is checked twice. */
export const passes = pgTable(
  'passes',
  {
    projectId: text()
      .notNull()
      .references(() => projects.id),
    tree: text().notNull(),
    /** Of the check, the set-up and the files that `.worktreeinclude` lists. */
    commandDigest: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.projectId, table.tree, table.commandDigest] })],
);
