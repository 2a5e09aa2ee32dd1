import { type SQL, sql } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import { Refusal } from '../../lib/refusal.ts';

/** Matches ids that start with what a person typed. */
export function startsWith(column: PgColumn, prefix: string): SQL {
  return /^[a-z0-9]+$/i.test(prefix) ? sql`${column} like ${`${prefix.toLowerCase()}%`}` : sql`false`;
}

/** The one row that a prefix names. `listedBy` is the command that shows the ids. */
export function theOnly<Row extends { id: string }>(rows: Row[], noun: string, prefix: string, listedBy: string): Row {
  const [row, another] = rows;
  if (!row) throw new Refusal('missing', `There is no ${noun} ${JSON.stringify(prefix)}. See: ${listedBy}`);
  if (another) {
    const ids = rows.map(({ id }) => id).join(', ');
    throw new Refusal('invalid', `More than one ${noun} starts with "${prefix}" (${ids}). Type more of the id.`);
  }
  return row;
}
