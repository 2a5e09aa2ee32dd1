import { index, integer, pgTable, primaryKey, text, unique } from 'drizzle-orm/pg-core';
import { projects } from '../../core/projects/tables.ts';
import { moment, shownText, words } from '../../system/db/columns.ts';

/**
 * `published` is or once was the live page. `amended` is a proposal that went live with changes, as another revision.
 * `replaced` is one that its agent has proposed anew, and `stale` a save that was refused because the page had moved.
 */
export const REVISION_STATES = ['published', 'proposed', 'rejected', 'amended', 'replaced', 'stale'] as const;

export const pages = pgTable(
  'wiki_pages',
  {
    id: text().primaryKey(),
    projectId: text()
      .notNull()
      .references(() => projects.id),
    /** What follows the `@` in a link. It comes from the first title, and stays. */
    name: text().notNull(),
    parentId: text(),
    title: shownText().notNull(),
    /** The live one. Null while an agent's proposal is all there is. */
    revision: integer(),
    words: words(),
    /** The research that it was filed from. */
    reportId: text().unique(),
    updatedAt: moment().notNull().defaultNow(),
    removedAt: moment(),
  },
  (table) => [unique().on(table.projectId, table.name), index('wiki_by_words').using('gin', table.words)],
);

const pageId = () =>
  text()
    .notNull()
    .references(() => pages.id);

export const revisions = pgTable(
  'wiki_revisions',
  {
    pageId: pageId(),
    number: integer().notNull(),
    /** The revision that it started from. */
    base: integer(),
    title: shownText().notNull(),
    text: shownText().notNull(),
    state: text({ enum: REVISION_STATES }).notNull(),
    author: shownText().notNull(),
    by: text({ enum: ['person', 'agent'] }).notNull(),
    jobId: text(),
    note: shownText(),
    createdAt: moment().notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.pageId, table.number] })],
);

/** By name, so that a link to a page that is not written yet works once it is. */
export const links = pgTable('wiki_links', { pageId: pageId(), name: shownText().notNull() }, (table) => [
  primaryKey({ columns: [table.name, table.pageId] }),
  index('wiki_links_by_page').on(table.pageId),
]);

export const attachedPages = pgTable(
  'wiki_attached',
  {
    jobId: text().notNull(),
    pageId: pageId(),
    /** For an agent that rewrites the page: the revision that it was last shown. */
    base: integer(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.pageId] })],
);

export const wikiFiles = pgTable('wiki_files', {
  id: text().primaryKey(),
  name: shownText().notNull(),
  mediaType: text().notNull(),
  /** The address of its bucket. Null if it is in the home. */
  bucket: text(),
  createdAt: moment().notNull().defaultNow(),
});

export type WikiPage = typeof pages.$inferSelect;
export type Revision = typeof revisions.$inferSelect;
