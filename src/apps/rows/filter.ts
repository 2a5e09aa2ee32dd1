import { and, or, type SQL, sql } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import { bound } from '../expression.ts';
import { type Field, fieldIn, ID_FIELD } from '../manifest.ts';
import { toStored } from '../values.ts';
import type { ModelTable } from './model-table.ts';

const COMPARISONS: Record<string, SQL> = {
  eq: sql`=`,
  ne: sql`is distinct from`,
  gt: sql`>`,
  gte: sql`>=`,
  lt: sql`<`,
  lte: sql`<=`,
};
const OPERATORS = [...Object.keys(COMPARISONS), 'contains', 'null', 'notnull'];

export interface Selection {
  where?: string[];
  /** As a person typed it: one filter, or else words. */
  search?: string;
  /** The fields in which words are looked for. By default all. */
  searchIn?: string[];
  /** The zone in which the person sees times. */
  zone?: string;
}

/** The condition that the selected rows meet. Every value in it is bound. */
export function conditionFor(table: ModelTable, { where = [], search = '', searchIn, zone = 'UTC' }: Selection): SQL {
  const { name, operator } = partsOf(search.trim());
  const isFilter = OPERATORS.includes(operator) && fieldIn(table.model, name) !== undefined;
  const fields = searchIn?.map((one) => table.field(one)) ?? table.model.fields;
  const hasWord = (word: string) => or(...[ID_FIELD, ...fields].map((field) => shows(table, field, word, zone)));
  const searched = isFilter ? [meets(table, search.trim())] : wordsIn(search).map(hasWord);
  return and(...where.map((filter) => meets(table, filter)), ...searched) ?? sql`true`;
}

export const wordsIn = (search: string): string[] => search.match(/\S+/g) ?? [];

export const contains = (value: SQL, part: string) =>
  sql`strpos(lower(${value}::text), lower(${toStored({ name: 'A filter', type: 'text' }, part)}::text)) > 0`;

function partsOf(filter: string) {
  const [, name = '', operator = '', value = ''] = /^([^:]*):([^:]*)(?::(.*))?$/s.exec(filter) ?? [];
  return { name, operator, value };
}

function meets(table: ModelTable, filter: string): SQL {
  const { name, operator, value } = partsOf(filter);
  if (!OPERATORS.includes(operator))
    throw new Refusal(
      'invalid',
      `A filter is FIELD:OPERATOR:VALUE, like amount:gt:10, and ${JSON.stringify(filter.slice(0, 80))} is not. The operators are ${OPERATORS.join(', ')}.`,
    );
  const field = table.field(name);
  const column = table.read(field);
  if (operator === 'null') return sql`${column} is null`;
  if (operator === 'notnull') return sql`${column} is not null`;
  if (operator === 'contains') return contains(column, value);
  return sql`${column} ${COMPARISONS[operator]} ${bound(toStored(field, value), field.type)}`;
}

/** Whether a cell has the word as a list shows it: a `ref` by its label, and a time in the person's zone. */
function shows(table: ModelTable, field: Field, word: string, zone: string): SQL {
  const [column, target] = [table.read(field), table.targetOf(field)];
  if (target) return sql`${column} in (select id from ${target.sql} where ${contains(target.label, word)})`;
  const isTime = field.type === 'datetime';
  return contains(isTime ? sql`to_char(${column} at time zone ${zone}, 'YYYY-MM-DD HH24:MI:SS')` : column, word);
}
