import { isDeepStrictEqual } from 'node:util';
import { type SQL, type SQLChunk, sql } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Db } from '../../system/db/store.ts';
import { bound, defaultOf } from '../expression.ts';
import { asText, COLUMN_TYPES, type Field, ID_FIELD, isStored } from '../manifest.ts';
import type { App } from '../tables.ts';
import { fromStored, toStored } from '../values.ts';
import { explain } from './explain.ts';
import { conditionFor, type Selection } from './filter.ts';
import { ModelTable } from './model-table.ts';

export type Row = Record<string, unknown>;

interface Listing extends Selection {
  sort?: string;
  limit?: number;
  offset?: number;
}

const commas = (parts: SQLChunk[]) => sql.join(parts, sql`, `);

/** Reads and writes one model's rows. No value reaches SQL unless it is bound. */
export class Rows {
  readonly table: ModelTable;
  private readonly db: Db;

  constructor(db: Db, app: Pick<App, 'id' | 'manifest'>, name: string) {
    this.db = db;
    this.table = new ModelTable(app, name);
  }

  async list({ sort = '', limit = 100, offset = 0, ...selection }: Listing): Promise<Row[]> {
    const { table } = this;
    const order = sort
      .split(',')
      .map((part) => part.trim())
      .filter(Boolean)
      .map(
        (part) =>
          sql`${table.read(table.field(part.replace(/^-/, '')))} ${part.startsWith('-') ? sql`desc nulls last` : sql`asc`}`,
      );
    const fields = [ID_FIELD, ...table.model.fields];
    // Numbered, since a column that is named like its field would be sorted as text.
    const columns = fields.map(
      (field, index) => sql`${shown(field, table.read(field))} as ${sql.identifier(`${index}`)}`,
    );
    const found = await this.run(sql`
      select ${commas(columns)} from ${table.sql} where ${conditionFor(table, selection)}
      order by ${commas([...order, sql`id`])} limit ${limit} offset ${offset}`);
    return found.map((row) =>
      Object.fromEntries(fields.map((field, index) => [field.name, fromStored(field, row[index] ?? null)])),
    );
  }

  async count(selection: Selection = {}): Promise<number> {
    const { table } = this;
    const [row] = await this.run(
      sql`select count(*) as found from ${table.sql} where ${conditionFor(table, selection)}`,
    );
    return Number(row?.found);
  }

  async add(values: Row): Promise<Row> {
    const fields = this.table.model.fields.filter(isStored);
    const needed = fields.filter((field) => field.required && !field.default && !Object.hasOwn(values, field.name));
    const given = this.bind(values, needed);
    const pairs = fields.flatMap((field) => {
      const value = given.get(field) ?? defaultOf(field);
      return value ? { name: sql.identifier(field.name), value } : [];
    });
    const columns = commas(pairs.map(({ name }) => name));
    const cells = commas(pairs.map(({ value }) => value));
    const content = pairs.length > 0 ? sql`(${columns}) values (${cells})` : sql`default values`;
    const [added] = await this.run(sql`insert into ${this.table.sql} ${content} returning id`);
    return this.get(Number(added?.id));
  }

  /** `was` has the values that the edit began from, each as a row gave it or as its text. */
  async update(id: number, values: Row, was: Row = {}): Promise<Row> {
    const changes = [...this.bind(values)].map(([field, value]) => sql`${sql.identifier(field.name)} = ${value}`);
    const now = await this.get(id);
    const overtaken = Object.entries(was).flatMap(([name, old]) => {
      const text = asText(this.table.field(name), now[name]);
      return isDeepStrictEqual(now[name], old) || text === old ? [] : `${name} is now "${shorten(text, 200)}"`;
    });
    if (overtaken.length > 0)
      throw new Refusal(
        'conflict',
        `Row ${id} has changed since you opened it, so nothing was saved: ${overtaken.join(', and ')}.`,
      );
    if (changes.length > 0) await this.run(sql`update ${this.table.sql} set ${commas(changes)} where id = ${id}`);
    return this.get(id);
  }

  async remove(id: number): Promise<Row> {
    const row = await this.get(id);
    await this.run(sql`delete from ${this.table.sql} where id = ${id}`);
    return row;
  }

  /** Rows as an export has them, with their ids. A computed field is passed over. */
  async restore(rows: Row[]): Promise<void> {
    const { table } = this;
    const fields = [ID_FIELD, ...table.model.fields.filter(isStored)];
    for (const name of new Set(rows.flatMap(Object.keys))) table.field(name);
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
    await this.run(sql`insert into ${table.sql} (${columns})
      select ${commas(specs)} from json_array_elements(${JSON.stringify(texts)}::text::json) as given`);
    await this.db.execute(
      sql`select setval(pg_get_serial_sequence(${table.name}, 'id'), greatest(max(id), 0) + 1, false) from ${table.sql}`,
    );
  }

  private async get(id: number): Promise<Row> {
    const [row] = await this.list({ where: [`id:eq:${id}`] });
    if (row) return row;
    throw new Refusal('missing', `${this.table.model.name} has no row ${id}.`);
  }

  /** Refuses with every wrong value at once, and with the `missing` fields. */
  private bind(values: Row, missing: Field[] = []): Map<Field, SQL> {
    const given = Object.entries(values).map(([name, value]) => ({ field: this.table.field(name), value }));
    const pairs = new Map<Field, SQL>();
    const faults = new Map<string, string>();
    for (const { field, value } of [...given, ...missing.map((field) => ({ field, value: null }))])
      try {
        pairs.set(field, bindValue(field, value));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        faults.set(field.name, error.message);
      }
    if (faults.size === 0) return pairs;
    const atFields = [...faults].map(([name, message]) => [`values.${name}`, message.replace(`${name} `, 'This ')]);
    throw new Refusal('invalid', [...faults.values()].join('\n'), Object.fromEntries(atFields));
  }

  private run(statement: SQL) {
    return this.db.execute<Record<string, string | null>>(statement).catch((error) => Promise.reject(explain(error)));
  }
}

function bindValue(field: Field, value: unknown): SQL {
  if (field === ID_FIELD || !isStored(field))
    throw new Refusal('invalid', `${field.name} is computed, and cannot be set.`);
  const stored = toStored(field, value);
  if (field.required && !stored) throw new Refusal('invalid', `${field.name} is required.`);
  return bound(stored, field.type);
}

const shown = ({ type }: Field, value: SQL) =>
  type === 'datetime'
    ? sql`to_char(${value} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`
    : sql`${value}::text`;
