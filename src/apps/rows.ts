import { and, type SQL, type SQLChunk, sql } from 'drizzle-orm';
import { messageOf, Refusal } from '../lib/refusal.ts';
import { suggest } from '../lib/text/nearest.ts';
import type { Db } from '../system/db/store.ts';
import { bound, defaultOf, readField } from './expression.ts';
import {
  type AppView,
  COLUMN_TYPES,
  type Field,
  fieldIn,
  ID_FIELD,
  isStored,
  labelOf,
  type Model,
} from './manifest.ts';
import { tableName } from './names.ts';
import type { App } from './tables.ts';
import { fromStored, toStored } from './values.ts';

export type Row = Record<string, unknown>;

const OPERATORS: Record<string, SQL> = {
  eq: sql`=`,
  ne: sql`is distinct from`,
  gt: sql`>`,
  gte: sql`>=`,
  lt: sql`<`,
  lte: sql`<=`,
};
const MOST_GROUPS = 100;

interface Listing {
  where?: string[];
  sort?: string;
  limit?: number;
  offset?: number;
}

const commas = (parts: SQLChunk[]) => sql.join(parts, sql`, `);

/** One model's table. No name reaches SQL unless the manifest has it, and no value unless it is bound. */
export class Rows {
  readonly model: Model;
  private readonly db: Db;
  private readonly app: Pick<App, 'id' | 'manifest'>;
  private readonly table: SQL;

  constructor(db: Db, app: Pick<App, 'id' | 'manifest'>, name: string) {
    const { models } = app.manifest;
    const model = models.find((one) => one.name === name);
    if (!model)
      throw new Refusal('missing', `${app.id} has no model ${JSON.stringify(name)}. ${suggest(name, models)}`);
    this.db = db;
    this.app = app;
    this.model = model;
    this.table = sql.raw(tableName(app.id, model.name));
  }

  async list({ where = [], sort = '', limit = 100, offset = 0 }: Listing): Promise<Row[]> {
    const order = sort
      .split(',')
      .map((part) => part.trim())
      .filter(Boolean)
      .map(
        (part) =>
          sql`${this.read(this.field(part.replace(/^-/, '')))} ${part.startsWith('-') ? sql`desc nulls last` : sql`asc`}`,
      );
    const fields = [ID_FIELD, ...this.model.fields];
    // Numbered, since a column that is named like its field would be sorted as text.
    const columns = fields.map(
      (field, index) => sql`${shown(field, this.read(field))} as ${sql.identifier(`${index}`)}`,
    );
    const found = await this.db.execute<Record<string, string | null>>(sql`
      select ${commas(columns)} from ${this.table} where ${this.filter(where)}
      order by ${commas([...order, sql`id`])} limit ${limit} offset ${offset}`);
    return found.map((row) =>
      Object.fromEntries(fields.map((field, index) => [field.name, fromStored(field, row[index] ?? null)])),
    );
  }

  async count(where: string[] = []): Promise<number> {
    const [row] = await this.db.execute(sql`select count(*) as found from ${this.table} where ${this.filter(where)}`);
    return Number(row?.found);
  }

  async add(values: Row): Promise<Row> {
    const given = this.bind(values);
    const pairs = this.model.fields.filter(isStored).flatMap((field) => {
      const value = given.get(field) ?? defaultOf(field);
      if (field.required && !value) throw new Refusal('invalid', `${field.name} is required.`);
      return value ? { name: sql.identifier(field.name), value } : [];
    });
    const columns = commas(pairs.map(({ name }) => name));
    const cells = commas(pairs.map(({ value }) => value));
    const content = pairs.length > 0 ? sql`(${columns}) values (${cells})` : sql`default values`;
    return this.get(await this.write(sql`insert into ${this.table} ${content} returning id`));
  }

  async update(id: number, values: Row): Promise<Row> {
    const changes = [...this.bind(values)].map(([field, value]) => sql`${sql.identifier(field.name)} = ${value}`);
    if (changes.length > 0) await this.write(sql`update ${this.table} set ${commas(changes)} where id = ${id}`);
    return this.get(id);
  }

  async remove(id: number): Promise<Row> {
    const row = await this.get(id);
    await this.write(sql`delete from ${this.table} where id = ${id}`);
    return row;
  }

  /** Rows as an export has them, with their ids. A computed field is passed over. */
  async restore(rows: Row[]): Promise<void> {
    const fields = [ID_FIELD, ...this.model.fields.filter(isStored)];
    for (const name of new Set(rows.flatMap(Object.keys))) this.field(name);
    const texts = rows.map((row) =>
      fields.map((field) => {
        const value = Object.hasOwn(row, field.name) ? row[field.name] : null;
        return toStored(field, field.type === 'json' && value !== null ? JSON.stringify(value) : value);
      }),
    );
    const specs = fields.map(
      (field, index) => sql`(given ->> ${sql.raw(String(index))})::${sql.raw(COLUMN_TYPES[field.type])}`,
    );
    const columns = commas(fields.map(({ name }) => sql.identifier(name)));
    await this.write(sql`insert into ${this.table} (${columns})
      select ${commas(specs)} from json_array_elements(${JSON.stringify(texts)}::text::json) as given`);
    await this.db.execute(
      sql`select setval(pg_get_serial_sequence(${tableName(this.app.id, this.model.name)}, 'id'), greatest(max(id), 0) + 1, false) from ${this.table}`,
    );
  }

  async chart(
    { groupBy, measure, of }: Extract<AppView, { kind: 'chart' }>,
    where: string[] = [],
  ): Promise<{ label: string; value: string }[]> {
    const group = this.field(groupBy);
    const total = {
      count: sql`count(amount)`,
      sum: sql`sum(amount)`,
      avg: sql`trim_scale(round(avg(amount), 6))`,
      min: sql`min(amount)`,
      max: sql`max(amount)`,
    }[measure];
    const target = group.target && new Rows(this.db, this.app, group.target);
    const key =
      group.type === 'datetime'
        ? sql`(${this.read(group)} at time zone ${Intl.DateTimeFormat().resolvedOptions().timeZone})::date`
        : this.read(group);
    const label = target
      ? sql`(select ${target.read(target.field(labelOf(target.model)))}::text from ${target.table} where id = "groups:"."key:")`
      : sql`"key:"::text`;
    const amount = this.read(this.field(of ?? 'id'));
    const given = sql`select ${key} as "key:", ${amount} as amount from ${this.table} where ${this.filter(where)}`;
    // A sequence keeps its latest groups, and categories their largest.
    const isSequence = ['date', 'datetime', 'int', 'decimal'].includes(group.type);
    const found = await this.db.execute<{ label: string | null; value: string | null }>(sql`
      select ${label} as label, "total:"::text as value from (
        select "key:", ${total} as "total:" from (${given}) as given group by 1
      ) as "groups:" order by ${isSequence ? sql`"key:"` : sql`"total:"`} desc nulls last, 1 limit ${MOST_GROUPS}`);
    const points = found.map((point) => ({ label: point.label ?? '(none)', value: point.value ?? '0' }));
    return isSequence ? points.reverse() : points;
  }

  private async get(id: number): Promise<Row> {
    const [row] = await this.list({ where: [`id:eq:${id}`] });
    if (row) return row;
    throw new Refusal('missing', `${this.model.name} has no row ${id}.`);
  }

  private read = (field: Field) => readField(this.model, field);

  private field(name: string): Field {
    const field = fieldIn(this.model, name);
    if (field) return field;
    throw new Refusal(
      'invalid',
      `${this.model.name} has no field ${JSON.stringify(name.slice(0, 80))}. ${suggest(name, this.model.fields)}`,
    );
  }

  private bind(values: Row): Map<Field, SQL> {
    const pairs = Object.entries(values).map(([name, value]): [Field, SQL] => {
      const field = this.field(name);
      if (field === ID_FIELD || !isStored(field))
        throw new Refusal('invalid', `${name} is computed, and cannot be set.`);
      const stored = toStored(field, value);
      if (field.required && !stored) throw new Refusal('invalid', `${name} is required.`);
      return [field, bound(stored, field.type)];
    });
    return new Map(pairs);
  }

  private filter(filters: string[]): SQL {
    const conditions = filters.map((filter) => {
      const [, name = '', operator = '', value = ''] = /^([^:]*):([^:]*)(?::(.*))?$/s.exec(filter) ?? [];
      const isKnown = Object.hasOwn(OPERATORS, operator) || ['contains', 'null', 'notnull'].includes(operator);
      if (!isKnown)
        throw new Refusal(
          'invalid',
          `A filter is FIELD:OPERATOR:VALUE, like amount:gt:10, and ${JSON.stringify(filter.slice(0, 80))} is not. The operators are ${Object.keys(OPERATORS).join(', ')}, contains, null and notnull.`,
        );
      const field = this.field(name);
      if (operator.endsWith('null'))
        return sql`${this.read(field)} ${operator === 'null' ? sql`is null` : sql`is not null`}`;
      if (operator === 'contains')
        return sql`strpos(lower(${this.read(field)}::text), lower(${toStored({ name, type: 'text' }, value)}::text)) > 0`;
      return sql`${this.read(field)} ${OPERATORS[operator]} ${bound(toStored(field, value), field.type)}`;
    });
    return and(...conditions) ?? sql`true`;
  }

  private async write(statement: SQL): Promise<number> {
    try {
      return Number((await this.db.execute(statement))[0]?.id);
    } catch (error) {
      throw explain(error);
    }
  }
}

const shown = ({ type }: Field, value: SQL) =>
  type === 'datetime'
    ? sql`to_char(${value} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`
    : sql`${value}::text`;

/** What Postgres refuses for the data's sake is the person's to mend. */
export function explain(error: unknown): unknown {
  const { code = '', detail = '' } = ((error as Error).cause ?? error) as { code?: string; detail?: string };
  if (code === '55P03')
    return new Refusal(
      'unavailable',
      'Something is reading its tables, such as a backup. Try again when that is done.',
    );
  if (code === '23503') return new Refusal('conflict', `That would leave a reference to no row. ${detail}`);
  return /^(22|23|42|54)/.test(code)
    ? new Refusal('invalid', `Postgres refused it, and nothing was changed: ${messageOf(error)}. ${detail}`.trim())
    : error;
}
