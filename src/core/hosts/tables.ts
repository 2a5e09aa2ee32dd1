import { boolean, integer, pgTable, text } from 'drizzle-orm/pg-core';
import { exact, moment } from '../../system/db/columns.ts';
import type { Findings } from './protocol.ts';

/** The other machines, and the pools of them, on which jobs can run. */
export const hosts = pgTable('hosts', {
  name: text().primaryKey(),
  address: text().notNull(),
  /** How many agents may work there at once. Null for a pool, where Nomad decides. */
  slots: integer(),
  isDraining: boolean().notNull().default(false),
  /** From the last look at it. */
  findings: exact<Findings>().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

export type Host = typeof hosts.$inferSelect;
