import { bigint, pgTable, text } from 'drizzle-orm/pg-core';
import { NOTICE_TIMES } from '../../core/config/notices.ts';
import { shownText } from '../../system/db/columns.ts';
import { devices } from '../web/tables.ts';

/** For each recipient of notices, the last event that it has been told of. */
export const noticeCursors = pgTable('notice_cursors', {
  target: text().primaryKey(),
  seq: bigint({ mode: 'number' }).notNull(),
  /** The same for decisions, which lag behind by the wait. Null means `seq`. */
  decisionSeq: bigint({ mode: 'number' }),
});

/** Where a device takes Web Push, and the keys for which its messages are encrypted. */
export const pushSubscriptions = pgTable('push_subscriptions', {
  deviceId: text()
    .primaryKey()
    .references(() => devices.id, { onDelete: 'cascade' }),
  endpoint: text().notNull().unique(),
  publicKey: text().notNull(),
  authSecret: text().notNull(),
  timing: text({ enum: NOTICE_TIMES }).notNull(),
  /** Why the last message did not reach its push service. */
  fault: shownText(),
});

export type PushSubscription = typeof pushSubscriptions.$inferSelect;
