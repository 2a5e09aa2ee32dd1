// The rows that `ref` fields point at, by their labels.
import { and, sql } from 'drizzle-orm';
import type { Db } from '../../system/db/store.ts';
import { contains, wordsIn } from './filter.ts';
import type { ModelTable } from './model-table.ts';
import type { Row } from './rows.ts';

export const MOST_CHOICES = 200;
const LONGEST_LABEL = 200;

const labelsIn = (table: ModelTable) =>
  sql`select id::text as key, left(${table.label}, ${LONGEST_LABEL}) as label from ${table.sql}`;

/** For each `ref` field, the labels of the rows that these rows point at, by id. */
export async function labelsFor(db: Db, table: ModelTable, rows: Row[]) {
  const labels: Record<string, Record<string, string>> = {};
  for (const field of table.model.fields) {
    const target = table.targetOf(field);
    if (!target) continue;
    const ids = `{${rows.flatMap((row) => row[field.name] ?? []).join()}}`;
    const found = await db.execute<{ key: string; label: string }>(
      sql`${labelsIn(target)} where id = any(${ids}::text::bigint[])`,
    );
    labels[field.name] = Object.fromEntries(found.map(({ key, label }) => [key, label]));
  }
  return labels;
}

/** The first rows whose label has the words or whose id was typed. The `chosen` one is there even if it does not fit. */
export async function choicesIn(db: Db, table: ModelTable, search = '', chosen = -1) {
  const hasWords = and(...wordsIn(search).map((word) => contains(table.label, word))) ?? sql`true`;
  const isTyped = /^\d{1,15}$/.test(search.trim()) ? sql`id = ${Number(search)}` : sql`false`;
  const fits = sql`(${hasWords} or ${isTyped})`;
  const [total] = await db.execute(sql`select count(*) as found from ${table.sql} where ${fits}`);
  const found = await db.execute<{ key: string; label: string }>(sql`
    (${labelsIn(table)} where ${fits} order by ${isTyped} is true desc, length(${table.label}) = ${search.trim().length} desc, 2, id limit ${MOST_CHOICES})
    union ${labelsIn(table)} where id = ${chosen} order by label, key`);
  const isShared = (label: string) => found.filter((one) => one.label === label).length > 1;
  return {
    choices: found.map(({ key, label }) => ({ id: Number(key), label: isShared(label) ? `${label} (${key})` : label })),
    count: Number(total?.found),
  };
}
