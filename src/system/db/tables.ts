import { bigserial, index, pgTable, text } from 'drizzle-orm/pg-core';

/** Everything that happened, in order. */
export const events = pgTable(
  'events',
  {
    seq: bigserial({ mode: 'number' }).primaryKey(),
    jobId: text(),
    runId: text(),
    type: text().notNull(),
    /** The event as a JSON object with `type` and `at`. A journal's line is stored as it was written. */
    json: text().notNull(),
  },
  (table) => [index('events_by_job').on(table.jobId, table.seq)],
);

/** One row: the home whose database this is. */
export const owner = pgTable('owner', { id: text().primaryKey(), path: text().notNull(), host: text().notNull() });
