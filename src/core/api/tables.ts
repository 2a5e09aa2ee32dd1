import { index, pgTable, text } from 'drizzle-orm/pg-core';
import { moment } from '../../system/db/columns.ts';

/** The requests that came with an Idempotency-Key and were not refused. */
export const requests = pgTable(
  'requests',
  {
    /** A digest of the caller and the key. */
    id: text().primaryKey(),
    createdAt: moment().notNull().defaultNow(),
  },
  (table) => [index('requests_by_age').on(table.createdAt)],
);
