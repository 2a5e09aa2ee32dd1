import { pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { exact, moment } from '../../system/db/columns.ts';

/** What a bot must still know after a crash: its cursor, what it owes, its messages' ids and the events that it has taken. */
export const botRecords = pgTable(
  'bot_records',
  { platform: text().notNull(), key: text().notNull(), value: exact<unknown>().notNull(), expiresAt: moment() },
  (table) => [primaryKey({ columns: [table.platform, table.key] })],
);
