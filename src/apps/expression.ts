import { type SQL, sql } from 'drizzle-orm';
import jsep from 'jsep';
import { messageOf, Refusal } from '../lib/refusal.ts';
import { COLUMN_TYPES, type Field, type FieldType, fieldIn, type Model } from './manifest.ts';
import { toStored } from './values.ts';

export interface Typed {
  sql: SQL;
  type: FieldType;
}

/** Counted with the computed fields that it uses written out. */
const MOST_PARTS = 300;
/** A longer span gives no value, where Postgres would refuse every row. */
const MOST_DAYS = sql`99999`;
const COMPARISONS: Record<string, string> = { '==': '=', '!=': '<>', '<': '<', '<=': '<=', '>': '>', '>=': '>=' };

export const bound = (text: string | null, type: FieldType): SQL => sql`${text}::text::${sql.raw(COLUMN_TYPES[type])}`;
const isNumber = ({ type }: Pick<Typed, 'type'>) => type === 'int' || type === 'decimal';
const wrong = (message: string) => new Refusal('invalid', message);

/** A field as SQL. A computed one has no column, so it is never out of date. */
export function readField(model: Pick<Model, 'fields'>, field: Field): SQL {
  return new Compiler(model).field(field).sql;
}

export function defaultOf(field: Field): SQL | undefined {
  const { default: given, type } = field;
  if (!given || 'value' in given) return given && bound(given.value, type);
  return new Compiler(undefined).as(type, given.expression).sql;
}

/** Turns the closed grammar into SQL. Each piece of that is written here; names are looked up, and literals bound. */
class Compiler {
  private readonly model: Pick<Model, 'fields'> | undefined;
  private readonly within: string[] = [];
  private parts = 0;

  constructor(model: Pick<Model, 'fields'> | undefined) {
    this.model = model;
  }

  field({ name, type, compute }: Field): Typed {
    if (compute === undefined) return { type, sql: sql`${sql.identifier(name)}` };
    if (this.within.includes(name)) throw wrong(`${name} is computed from itself`);
    this.within.push(name);
    const result = this.as(type, compute);
    this.within.pop();
    return result;
  }

  as(type: FieldType, expression: string): Typed {
    const result = this.node(parse(expression));
    if (result.type === type || (type === 'decimal' && isNumber(result))) return { ...result, type };
    throw wrong(
      `it gives ${result.type}, and the field is ${type}${type === 'int' && isNumber(result) ? '. Use round()' : ''}`,
    );
  }

  private node(given: jsep.Expression): Typed {
    const node = given as jsep.CoreExpression;
    if (++this.parts > MOST_PARTS) throw wrong(`it is over the limit of ${MOST_PARTS} parts`);
    if (node.type === 'Literal' && node.value !== null) return literal(node);
    if (node.type === 'Identifier') {
      const field = this.model && fieldIn(this.model, node.name);
      if (!field) throw wrong(this.model ? `there is no field ${node.name}` : 'a default cannot use a field');
      return this.field(field);
    }
    if (node.type === 'BinaryExpression') return binary(node.operator, this.node(node.left), this.node(node.right));
    if (node.type === 'UnaryExpression') return unary(node.operator, this.node(node.argument));
    if (node.type === 'CallExpression' && node.callee.type === 'Identifier')
      return call(
        String(node.callee.name),
        node.arguments.map((one) => this.node(one)),
      );
    if (node.type !== 'ConditionalExpression')
      throw wrong('only fields, literals, operators and a few functions can be used');
    const [test, yes, no] = [this.node(node.test), this.node(node.consequent), this.node(node.alternate)];
    if (test.type !== 'bool') throw wrong('what comes before ? must be true or false');
    return { type: commonTo([yes, no]), sql: sql`(case when ${test.sql} then ${yes.sql} else ${no.sql} end)` };
  }
}

function parse(expression: string): jsep.Expression {
  try {
    return jsep(expression);
  } catch (error) {
    throw wrong(messageOf(error));
  }
}

function commonTo(all: Typed[]): FieldType {
  const [first, ...others] = new Set(all.map(({ type }) => type));
  if (first && others.length === 0) return first;
  if (first && all.every(isNumber)) return 'decimal';
  throw wrong(`${[first, ...others].join(' and ') || 'no values'} do not go together`);
}

function unary(operator: string, value: Typed): Typed {
  if (operator === '-' && isNumber(value)) return { ...value, sql: sql`(- ${value.sql})` };
  if (operator === '!' && value.type === 'bool') return { ...value, sql: sql`(not ${value.sql})` };
  throw wrong(`${operator} does not take ${value.type}`);
}

function literal({ value, raw }: jsep.Literal): Typed {
  const typed = (type: Typed['type'], given: unknown) => ({
    type,
    sql: bound(toStored({ name: 'a literal', type }, given), type),
  });
  if (typeof value === 'number') return typed(raw.includes('.') ? 'decimal' : 'int', raw);
  return typed(typeof value === 'boolean' ? 'bool' : 'text', value);
}

function binary(operator: string, left: Typed, right: Typed): Typed {
  const [a, b, types] = [left.sql, right.sql, `${left.type} ${operator} ${right.type}`];
  const sign = sql.raw(
    ['+', '-', '*'].find((one) => one === operator) ??
      (Object.hasOwn(COMPARISONS, operator) ? `${COMPARISONS[operator]}` : ''),
  );
  if (Object.hasOwn(COMPARISONS, operator) && commonTo([left, right]))
    return { type: 'bool', sql: sql`(${a} ${sign} ${b})` };
  if (/^(int|decimal) [-+*] (int|decimal)$/.test(types))
    return { type: commonTo([left, right]), sql: sql`(${a}::numeric ${sign} ${b})` };
  if (/^(int|decimal) \/ (int|decimal)$/.test(types))
    return { type: 'decimal', sql: sql`trim_scale(${a}::numeric / nullif(${b}, 0))` };
  if (/^date [-+] int$/.test(types))
    return { type: 'date', sql: sql`(${a} ${sign} (case when abs(${b}) <= ${MOST_DAYS} then ${b} end)::int)` };
  if (types === 'date - date') return { type: 'int', sql: sql`(${a} - ${b})` };
  if (/^text \+ (text|int|decimal|date)$|^(int|decimal|date) \+ text$/.test(types))
    return { type: 'text', sql: sql`concat(${a}, ${b})` };
  if (/^bool (&&|\|\|) bool$/.test(types))
    return { type: 'bool', sql: operator === '&&' ? sql`(${a} and ${b})` : sql`(${a} or ${b})` };
  throw wrong(`${types} is not in the grammar`);
}

function call(name: string, given: Typed[]): Typed {
  const signature = `${name}(${given.map((one) => (isNumber(one) ? 'number' : one.type)).join(', ')})`;
  const values = given.map((one) => one.sql);
  const [first, second] = values;
  const all = sql.join(values, sql`, `);
  if (signature === 'today()') return { type: 'date', sql: bound(new Date().toLocaleDateString('sv'), 'date') };
  if (signature === 'now()') return { type: 'datetime', sql: sql`now()` };
  if (signature === 'abs(number)') return { type: commonTo(given), sql: sql`abs(${first})` };
  if (signature === 'round(number)') return { type: 'int', sql: sql`round(${first}::numeric)` };
  if (signature === 'round(number, number)')
    return { type: 'decimal', sql: sql`round(${first}::numeric, least(greatest(${second}, -30), 30)::int)` };
  if (name === 'min') return { type: commonTo(given), sql: sql`least(${all})` };
  if (name === 'max') return { type: commonTo(given), sql: sql`greatest(${all})` };
  if (name === 'coalesce') return { type: commonTo(given), sql: sql`coalesce(${all})` };
  throw wrong(`there is no ${signature}. There are today(), now(), abs, round, min, max and coalesce`);
}
