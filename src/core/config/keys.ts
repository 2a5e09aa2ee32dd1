import { z } from 'zod';
import { Refusal } from '../../lib/refusal.ts';
import { explainUnknownKey, schemaAt } from './explain.ts';

/** The parts of a dotted key, once it is known to exist. As in TOML, a part that holds a dot goes in double quotes. */
export function keyPath(schema: z.ZodType, key: string): string[] {
  const path = key.split(/\.(?=(?:[^"]*"[^"]*")*[^"]*$)/).map((part) => part.replace(/^"(.*)"$/, '$1'));
  // A plugin's settings are its own.
  if (path[0] === 'plugins' && path.length > 2) return path;
  const unknownAt = path.findIndex((_, index) => !schemaAt(schema, path.slice(0, index + 1)));
  if (unknownAt === -1) return path;
  throw new Refusal('invalid', explainUnknownKey(path[unknownAt] ?? '', schemaAt(schema, path.slice(0, unknownAt))));
}

/** A value as typed on a command line: text for a key that holds text, otherwise JSON. */
export function parseValue(schema: z.ZodType, path: string[], typed: string): unknown {
  const expected = schemaAt(schema, path);
  if (expected instanceof z.ZodString || expected instanceof z.ZodEnum) return typed;
  try {
    return JSON.parse(typed);
  } catch {
    if (!(expected instanceof z.ZodArray)) return typed;
    throw new Refusal('invalid', `${path.join('.')} is a list. Give it as JSON, like '["one", "two"]'.`);
  }
}

export function valueAt(table: unknown, path: string[]): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], table);
}
