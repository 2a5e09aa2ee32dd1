import { type SQL, sql } from 'drizzle-orm';
import { PgDialect } from 'drizzle-orm/pg-core';
import { messageOf } from '../lib/refusal.ts';
import { plural } from '../lib/text/quantities.ts';
import type { Db } from '../system/db/store.ts';
import { defaultOf } from './expression.ts';
import { COLUMN_TYPES, type Field, isStored, type Model } from './manifest.ts';
import { indexName, linkName, quoted, schemaOf, tableName } from './names.ts';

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

interface Column extends Record<string, unknown> {
  model: string;
  name: string;
  type: string;
}

/** An app's tables as Postgres reports them, and the models that they are to fit. */
interface Change extends Awaited<ReturnType<typeof inspect>> {
  db: Db;
  models: Model[];
  schema: string;
  table(model: string): string;
}

const literal = (value: SQL) => new PgDialect().sqlToQuery(sql`${value}`.inlineParams()).sql;

async function inspect(db: Db, appId: string) {
  const schema = schemaOf(appId);
  const [columns, links, indexes] = await Promise.all([
    db.execute<Column>(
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
  const change: Change = {
    ...(await inspect(db, appId)),
    db,
    models,
    schema: quoted(schemaOf(appId)),
    table: (model) => tableName(appId, model),
  };
  const isFirst = change.columns.length === 0 && models.length > 0;
  const plan: Statement[] = isFirst ? [{ sql: `create schema if not exists ${change.schema}` }] : [];
  plan.push(...dropLinksAndIndexes(change));
  for (const column of change.columns) plan.push(...(await changeColumn(change, column)));
  for (const model of models) plan.push(...addColumns(change, model, before));
  // Last, since a link needs the table that it points at.
  for (const model of models) plan.push(...addLinksAndIndexes(change, model));
  return plan;
}

const modelIn = (models: Model[], name: string) => models.find((model) => model.name === name);

function* dropLinksAndIndexes({ links, indexes, models, schema, table }: Change): Generator<Statement> {
  for (const { model, name } of links)
    if (!modelIn(models, model)?.fields.some((field) => field.target && linkName(field) === name))
      yield {
        sql: `alter table ${table(model)} drop constraint ${quoted(name)}`,
        cost: `${model}.${name.split(':')[0]} no longer points at the same model`,
      };
  for (const { model, name } of indexes)
    if (modelIn(models, model)?.indexes.every((fields) => indexName(model, fields) !== name))
      yield { sql: `drop index ${schema}.${quoted(name)}`, cost: `drops an index of ${model}, and no data` };
}

async function changeColumn(change: Change, column: Column): Promise<Statement[]> {
  const { model, name, type } = column;
  const table = change.table(model);
  const wanted = modelIn(change.models, model);
  async function count(what: string, noun: string): Promise<string> {
    const [row] = await change.db.execute(sql.raw(`select count(${what}) as found from ${table}`));
    return plural(Number(row?.found), noun);
  }
  // Each table has one id, which stands for the table here.
  if (name === 'id' && !wanted)
    return [{ sql: `drop table ${table}`, cost: `drops ${model} with its ${await count('*', 'row')}` }];
  const field = wanted?.fields.find((one) => one.name === name && isStored(one));
  if (name === 'id' || !wanted || (field && COLUMN_TYPES[field.type] === type)) return [];
  const values = await count(quoted(name), 'value');
  if (field) return [await retype(change, column, field, values)];
  return [
    { sql: `alter table ${table} drop column ${quoted(name)}`, cost: `drops ${model}.${name} with its ${values}` },
  ];
}

/** Tries the conversion on the rows, to tell what it would cost. */
async function retype(
  { db, table }: Change,
  { model, name, type }: Column,
  field: Field,
  values: string,
): Promise<Statement> {
  const column = quoted(name);
  const newType = COLUMN_TYPES[field.type];
  const using = conversion(column, type, newType);
  const statement = `alter table ${table(model)} alter column ${column} type ${newType} using ${using}`;
  const cost = `retypes ${model}.${name} from ${type} to ${field.type}: ${values}`;
  const isChanged = `${conversion(`(${using})`, newType, 'text')} is distinct from ${conversion(column, type, 'text')}`;
  const isUnfit = `(${using})::text !~ '${FITTING[field.type] ?? ''}'`;
  const trial = `select count(*) filter (where ${isChanged}) as changed, count(*) filter (where ${isUnfit}) as unfit`;
  try {
    const [row] = await db.transaction((tx) => tx.execute(sql.raw(`${trial} from ${table(model)}`)));
    return {
      cost: `${cost}, of which ${row?.changed} would read otherwise`,
      ...(Number(row?.unfit) > 0 && { obstacle: `${row?.unfit} would be past the limits of ${field.type}` }),
      sql: statement,
    };
  } catch (error) {
    return { cost, obstacle: messageOf(error), sql: statement };
  }
}

function* addColumns(
  { columns, schema, table }: Change,
  { name: model, fields }: Model,
  before: Model[],
): Generator<Statement> {
  const own = columns.filter((column) => column.model === model);
  if (own.length === 0) {
    const identity = `bigint generated by default as identity (sequence name ${schema}.${quoted(`${model}:id`)})`;
    yield {
      sql: `create table ${table(model)} (id ${identity}, constraint ${quoted(`${model}:key`)} primary key (id))`,
    };
  }
  for (const field of fields.filter((one) => isStored(one) && own.every(({ name }) => name !== one.name))) {
    const wasComputed = modelIn(before, model)?.fields.some((old) => old.name === field.name && !isStored(old));
    const cost = `${model}.${field.name} is no longer computed, and loses the values that it showed`;
    yield {
      sql: `alter table ${table(model)} add column ${quoted(field.name)} ${COLUMN_TYPES[field.type]}`,
      ...(wasComputed && { cost }),
    };
    const value = own.length > 0 && field.type !== 'ref' && defaultOf(field);
    if (value) yield { sql: `update ${table(model)} set ${quoted(field.name)} = ${literal(value)}` };
  }
}

function* addLinksAndIndexes({ columns, links, indexes, table }: Change, wanted: Model): Generator<Statement> {
  const model = wanted.name;
  for (const field of wanted.fields) {
    const { name, target } = field;
    if (!target || links.some((link) => link.model === model && link.name === linkName(field))) continue;
    const hasValues = columns.some((column) => column.model === model && column.name === name);
    const constraint = `${quoted(linkName(field))} foreign key (${quoted(name)}) references ${table(target)} deferrable`;
    const cost = `makes ${model}.${name} point at ${target}, and fails unless each value is the id of one`;
    yield { sql: `alter table ${table(model)} add constraint ${constraint}`, ...(hasValues && { cost }) };
  }
  for (const [name, fields] of new Map(wanted.indexes.map((one) => [indexName(model, one), one])))
    if (indexes.every((index) => index.name !== name))
      yield { sql: `create index ${quoted(name)} on ${table(model)} (${fields.map(quoted).join(', ')})` };
}

function conversion(column: string, from: string, to: string): string {
  // As a JSON number, a decimal would be rounded by whoever reads it.
  if (to === 'jsonb') return `to_jsonb(${column}${from === 'numeric' ? '::text' : ''})`;
  if (from === 'jsonb') return `(${column} #>> '{}')::${to}`;
  if (from === 'text' || to === 'text') return `nullif(${column}::text, '')::${to}`;
  if (from === 'boolean') return `${column}::int::${to}`;
  return to === 'boolean' ? `(${column} <> 0)` : `${column}::${to}`;
}

export async function planRemoval(db: Db, appId: string): Promise<Statement[]> {
  const costs = (await planChange(db, appId, []))
    .filter((one) => one.sql.startsWith('drop table'))
    .map(({ cost }) => cost);
  return [
    { sql: `drop schema if exists ${quoted(schemaOf(appId))} cascade`, cost: costs.join('; ') || 'it has no tables' },
  ];
}

export async function runStatements(db: Db, statements: Statement[]): Promise<void> {
  // Only with this is a doubled quote all that a literal needs.
  await db.execute(sql`set local standard_conforming_strings = on`);
  // This holds the lock that every other write needs, so it must not wait for a backup to end.
  await db.execute(sql`set local lock_timeout = '500ms'`);
  for (const statement of statements) await db.execute(sql.raw(statement.sql));
}
