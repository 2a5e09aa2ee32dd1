import { inArray, sql } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';

/** For `column = among(values)`. The list is one parameter, however long it is. */
export const among = (values: string[]) => sql`any(${sql.param(values)}::text[])`;

/** Matches a column against the ids of these rows. */
export function amongIdsOf(column: PgColumn, rows: { id: string }[]) {
  const ids = rows.map(({ id }) => id);
  return inArray(column, ids);
}
