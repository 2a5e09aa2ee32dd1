import { integer, pgTable, text } from 'drizzle-orm/pg-core';
import { exact } from '../../system/db/columns.ts';
import { jobs } from '../jobs/tables.ts';

/** A command that keeps running and serves a port: a job's preview, or an app's code. */
export const services = pgTable('services', {
  id: text()
    .primaryKey()
    .references(() => jobs.id),
  /** The command of a preview, or the id of an app. */
  target: exact<string>().notNull(),
  port: integer().notNull(),
});
