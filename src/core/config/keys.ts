import { z } from 'zod';
import { Refusal } from '../../lib/refusal.ts';
import { parseDollars } from '../../lib/text/quantities.ts';
import { explainUnknownKey, schemaAt } from './explain.ts';
import { amount } from './schema.ts';

/** The parts of a dotted key, once it is known to exist. As in TOML, a part that holds a dot goes in double quotes. */
export function keyPath(schema: z.ZodType, key: string): string[] {
  const path = key.split(/\.(?=(?:[^"]*"[^"]*")*[^"]*$)/).map((part) => part.replace(/^"(.*)"$/, '$1'));
  // A plugin's settings are its own.
  if (path[0] === 'plugins' && path.length > 2) return path;
  const unknownAt = path.findIndex((_, index) => !schemaAt(schema, path.slice(0, index + 1)));
  if (unknownAt === -1) return path;
  throw new Refusal('invalid', explainUnknownKey(path[unknownAt] ?? '', schemaAt(schema, path.slice(0, unknownAt))));
}

/** A value as a person types it: text for a key that holds text, a number as people write one, otherwise JSON. */
export function parseValue(schema: z.ZodType, path: string[], typed: string): unknown {
  const expected = schemaAt(schema, path);
  if (expected instanceof z.ZodString || expected instanceof z.ZodEnum) return typed;
  if (expected instanceof z.ZodNumber) {
    // A price per million tokens may well have three decimals.
    const isCap = expected === amount && path[0] !== 'prices';
    const ambiguous = isCap ? /^\D*([1-9]\d{0,2}\.\d00|[\d.]+,\d\d?)\D*$/ : /^[\d.]+,\d\d?$/;
    if (ambiguous.test(typed.trim()))
      throw refusal(path, `${JSON.stringify(typed)} can be read in two ways. Write it like 1500 or 1.5.`);
    const number = expected === amount || /^[\d,. ]+$/.test(typed) ? parseDollars(typed) : undefined;
    if (number !== undefined) return number;
  }
  try {
    return JSON.parse(typed);
  } catch {
    if (!(expected instanceof z.ZodArray)) return typed;
    throw new Refusal('invalid', `${path.join('.')} is a list. Give it as JSON, like '["one", "two"]'.`);
  }
}

const refusal = (path: string[], words: string) =>
  new Refusal('invalid', `${path.join('.')}: ${words}`, { value: words });

export function valueAt(table: unknown, path: string[]): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], table);
}
