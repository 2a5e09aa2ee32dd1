import { type SQL, sql } from 'drizzle-orm';
import { PgDialect } from 'drizzle-orm/pg-core';
import type { Db } from '../db/store.ts';
import { digestOf } from '../digest.ts';
import { messageOf } from '../refusal.ts';
import { plural } from '../text/quantities.ts';
import { defaultOf } from './expression.ts';
import { COLUMN_TYPES, type Field, isStored, type Model } from './manifest.ts';

export interface Statement {
  sql: string;
  /** What it drops or changes. With none, it only adds. */
  cost?: string;
  /** Why it would fail as the rows are now. */
  obstacle?: string;
}

/** Postgres holds more than an app can read back. */
const FITTING: Partial<Record<Field['type'], string>> = {
  int: '^-?[0-9]{1,15}$',
  decimal: '^-?[0-9]{1,40}([.][0-9]{1,30})?$',
};

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;
export const schemaOf = (appId: string) => `app_${appId.replaceAll('-', '_')}`;
export const tableName = (appId: string, model: string) => `${quoted(schemaOf(appId))}.${quoted(model)}`;

// A colon is in no model's name, so these clash with none.
const linkName = ({ name, target }: Field) => `${name}:${digestOf(target).slice(0, 8)}`;
const indexName = (model: string, fields: string[]) => `${model}:${digestOf(fields).slice(0, 8)}`;
const literal = (value: SQL) => new PgDialect().sqlToQuery(sql`${value}`.inlineParams()).sql;

async function inspect(db: Db, appId: string) {
  const schema = schemaOf(appId);
  const [columns, links, indexes] = await Promise.all([
    db.execute<{ model: string; name: string; type: string }>(
      sql`select table_name as model, column_name as name, data_type as type from information_schema.columns where table_schema = ${schema} order by table_name, ordinal_position`,
    ),
    db.execute<{ model: string; name: string }>(
      sql`select table_name as model, constraint_name as name from information_schema.table_constraints where table_schema = ${schema} and constraint_type = 'FOREIGN KEY' order by 1, 2`,
    ),
    db.execute<{ model: string; name: string }>(
      sql`select tablename as model, indexname as name from pg_indexes where schemaname = ${schema} and indexname not like '%:key' order by 1, 2`,
    ),
  ]);
  return { columns: [...columns], links: [...links], indexes: [...indexes] };
}

/** What takes an app's tables, as Postgres reports them, to these models. `db` must be a transaction. */
export async function planChange(db: Db, appId: string, models: Model[], before: Model[] = []): Promise<Statement[]> {
  const { columns, links, indexes } = await inspect(db, appId);
  const [schema, table] = [quoted(schemaOf(appId)), (model: string) => tableName(appId, model)];
  const count = async (model: string, what: string) =>
    Number((await db.execute(sql.raw(`select count(${what}) as found from ${table(model)}`)))[0]?.found);
  const modelOf = (name: string) => models.find((model) => model.name === name);
  const fieldOf = (model: string, name: string) =>
    modelOf(model)?.fields.find((field) => field.name === name && isStored(field));
  const plan: Statement[] =
    columns.length === 0 && models.length > 0 ? [{ sql: `create schema if not exists ${schema}` }] : [];

  for (const { model, name } of links)
    if (!modelOf(model)?.fields.some((field) => field.target && linkName(field) === name))
      plan.push({
        sql: `alter table ${table(model)} drop constraint ${quoted(name)}`,
        cost: `${model}.${name.split(':')[0]} no longer points at the same model`,
      });
  for (const { model, name } of indexes)
    if (modelOf(model)?.indexes.every((fields) => indexName(model, fields) !== name))
      plan.push({ sql: `drop index ${schema}.${quoted(name)}`, cost: `drops an index of ${model}, and no data` });
  for (const { model, name, type } of columns) {
    const [field, column] = [fieldOf(model, name), quoted(name)];
    if (name === 'id' && !modelOf(model))
      plan.push({
        sql: `drop table ${table(model)}`,
        cost: `drops ${model} with its ${plural(await count(model, '*'), 'row')}`,
      });
    if (name === 'id' || !modelOf(model) || (field && COLUMN_TYPES[field.type] === type)) continue;
    const values = plural(await count(model, column), 'value');
    if (!field) {
      plan.push({
        sql: `alter table ${table(model)} drop column ${column}`,
        cost: `drops ${model}.${name} with its ${values}`,
      });
      continue;
    }
    const using = conversion(column, type, COLUMN_TYPES[field.type]);
    const trial = sql.raw(
      `select count(*) filter (where ${conversion(`(${using})`, COLUMN_TYPES[field.type], 'text')} is distinct from ${conversion(column, type, 'text')}) as changed, count(*) filter (where (${using})::text !~ '${FITTING[field.type] ?? ''}') as unfit from ${table(model)}`,
    );
    const outcome = await db
      .transaction((tx) => tx.execute(trial))
      .then(
        ([row]) => ({
          cost: `, of which ${row?.changed} would read otherwise`,
          ...(Number(row?.unfit) > 0 && { obstacle: `${row?.unfit} would be past the limits of ${field.type}` }),
        }),
        (error) => ({ cost: '', obstacle: messageOf(error) }),
      );
    plan.push({
      ...outcome,
      sql: `alter table ${table(model)} alter column ${column} type ${COLUMN_TYPES[field.type]} using ${using}`,
      cost: `retypes ${model}.${name} from ${type} to ${field.type}: ${values}${outcome.cost}`,
    });
  }

  for (const { name: model, fields } of models) {
    const own = columns.filter((column) => column.model === model);
    const identity = `bigint generated by default as identity (sequence name ${schema}.${quoted(`${model}:id`)})`;
    if (own.length === 0)
      plan.push({
        sql: `create table ${table(model)} (id ${identity}, constraint ${quoted(`${model}:key`)} primary key (id))`,
      });
    for (const field of fields.filter((one) => isStored(one) && own.every(({ name }) => name !== one.name))) {
      const wasComputed = before.some(
        (one) => one.name === model && one.fields.some((old) => old.name === field.name && !isStored(old)),
      );
      plan.push({
        sql: `alter table ${table(model)} add column ${quoted(field.name)} ${COLUMN_TYPES[field.type]}`,
        ...(wasComputed && {
          cost: `${model}.${field.name} is no longer computed, and loses the values that it showed`,
        }),
      });
      const value = own.length > 0 && field.type !== 'ref' && defaultOf(field);
      if (value) plan.push({ sql: `update ${table(model)} set ${quoted(field.name)} = ${literal(value)}` });
    }
  }
  for (const { name: model, fields, indexes: wanted } of models) {
    for (const field of fields.filter(
      (one) => one.target && !links.some((link) => link.model === model && link.name === linkName(one)),
    )) {
      const isRetyped = columns.some((column) => column.model === model && column.name === field.name);
      const constraint = `${quoted(linkName(field))} foreign key (${quoted(field.name)}) references ${table(field.target ?? '')} deferrable`;
      plan.push({
        sql: `alter table ${table(model)} add constraint ${constraint}`,
        ...(isRetyped && {
          cost: `makes ${model}.${field.name} point at ${field.target}, and fails unless each value is the id of one`,
        }),
      });
    }
    for (const [name, own] of new Map(wanted.map((one) => [indexName(model, one), one])))
      if (indexes.every((index) => index.name !== name))
        plan.push({ sql: `create index ${quoted(name)} on ${table(model)} (${own.map(quoted).join(', ')})` });
  }
  return plan;
}

function conversion(column: string, from: string, to: string): string {
  // As a JSON number, a decimal would be rounded by whoever reads it.
  if (to === 'jsonb') return `to_jsonb(${column}${from === 'numeric' ? '::text' : ''})`;
  if (from === 'jsonb') return `(${column} #>> '{}')::${to}`;
  if (from === 'text' || to === 'text') return `nullif(${column}::text, '')::${to}`;
  return from === 'boolean' ? `${column}::int::${to}` : to === 'boolean' ? `(${column} <> 0)` : `${column}::${to}`;
}

export async function planRemoval(db: Db, appId: string): Promise<Statement[]> {
  const costs = (await planChange(db, appId, []))
    .filter((one) => one.sql.startsWith('drop table'))
    .map(({ cost }) => cost);
  return [
    { sql: `drop schema if exists ${quoted(schemaOf(appId))} cascade`, cost: costs.join('; ') || 'it has no tables' },
  ];
}

export async function runStatements(db: Db, statements: string[]): Promise<void> {
  // Only with this is a doubled quote all that a literal needs.
  await db.execute(sql`set local standard_conforming_strings = on`);
  for (const statement of statements) await db.execute(sql.raw(statement));
}
