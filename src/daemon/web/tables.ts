import { integer, pgTable, text } from 'drizzle-orm/pg-core';
import { moment, shownText } from '../../system/db/columns.ts';

/** Browsers that were paired. */
export const devices = pgTable('devices', {
  id: text().primaryKey(),
  name: shownText().notNull(),
  tokenDigest: text().notNull().unique(),
  /** Of a browser that has traded its token for a key, and the port on which it did. */
  publicKey: text(),
  port: integer(),
  createdAt: moment().notNull().defaultNow(),
  usedAt: moment().notNull().defaultNow(),
});
