// All of this can be made again from the files, so the indexer writes it directly and no event tells of a row.
import { bigint, customType, index, integer, pgTable, primaryKey, real, text } from 'drizzle-orm/pg-core';
import { exact, moment, shownText, words } from '../../system/db/columns.ts';
import type { CodeSymbol } from './code/outline.ts';

const bytes = customType<{ data: Buffer }>({ dataType: () => 'bytea' });

export const indexes = pgTable('indexes', {
  projectId: text().primaryKey(),
  branch: text(),
  commit: text(),
  files: integer().notNull(),
  chunks: integer().notNull(),
  warning: text(),
  scannedAt: moment().notNull(),
});

export const indexedFiles = pgTable(
  'indexed_files',
  {
    projectId: text().notNull(),
    path: text().notNull(),
    /** Its size and times. While they stay, it is not read again. */
    stamp: text().notNull(),
    digest: text().notNull(),
    /** Null for a binary, which is only remembered so that it is not read again. */
    language: text(),
    lines: integer().notNull().default(0),
    symbols: exact<CodeSymbol[]>().notNull(),
    /** Its imports as they are written. */
    specifiers: exact<string[]>().notNull(),
    /** The files that those lead to. */
    imports: text().array().notNull().default([]),
    rank: real().notNull().default(0),
    fault: shownText(),
  },
  (table) => [primaryKey({ columns: [table.projectId, table.path] })],
);

export const chunks = pgTable(
  'chunks',
  {
    id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    projectId: text().notNull(),
    path: text().notNull(),
    startLine: integer().notNull(),
    endLine: integer().notNull(),
    /** A page, a slide or a sheet. */
    place: shownText(),
    symbol: shownText(),
    passage: text().notNull(),
    words: words().notNull(),
  },
  (table) => [
    index('chunks_by_file').on(table.projectId, table.path),
    index('chunks_by_words').using('gin', table.words),
  ],
);

/** Keyed by content, so that an edit or another branch costs only the vectors of what is new. */
export const passages = pgTable('passages', {
  digest: text().primaryKey(),
  text: shownText().notNull(),
  /** What the model reads besides the text. Null for a passage that gets no vector. */
  heading: shownText(),
  model: text(),
  vector: bytes(),
  usedAt: moment().notNull().defaultNow(),
});

export type IndexState = typeof indexes.$inferSelect;
