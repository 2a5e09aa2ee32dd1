import { pgTable, text } from 'drizzle-orm/pg-core';

export const ALL_ENGINES = '*';

/** What the person has paused. */
export const pauses = pgTable('pauses', { engine: text().primaryKey() });
