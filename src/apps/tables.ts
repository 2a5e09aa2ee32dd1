import { boolean, pgTable, text } from 'drizzle-orm/pg-core';
import { exact, moment, shownText } from '../system/db/columns.ts';
import type { Manifest, Scope } from './manifest.ts';

export const apps = pgTable('apps', {
  id: text().primaryKey(),
  /** Of its own repository. */
  projectId: text().notNull(),
  /** What its tables follow. A later commit may wait for a decision. */
  manifest: exact<Manifest>().notNull(),
  commit: text().notNull(),
  /** Undo goes no further back. */
  firstCommit: text().notNull(),
  /** The newest commit that was looked at, and the last that the person declined. */
  seenCommit: text().notNull(),
  declinedCommit: text(),
  /** Why the newest commit is not in force. */
  fault: shownText(),
  /** The folder that it was last installed from. */
  source: text(),
  isOn: boolean().notNull().default(true),
  grants: exact<Scope[]>().notNull(),
  /** The jobs that it has filed, which are all that it may start. */
  filedJobs: text().array().notNull().default([]),
  tokenDigest: text(),
  createdAt: moment().notNull().defaultNow(),
});

export type App = typeof apps.$inferSelect;
