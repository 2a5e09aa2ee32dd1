import { z } from 'zod';
import { suggest } from '../../lib/text/nearest.ts';
import { homeSettings, projectSection, projectSettings } from './schema.ts';

export const MOST_FAULTS = 20;

export interface Fault {
  path: PropertyKey[];
  message: string;
}

/** Turns a schema's issue into messages for the person. */
export function explainIssue(schema: z.ZodType, issue: z.core.$ZodIssue): Fault[] {
  if (issue.code !== 'unrecognized_keys') {
    const detail = (issue.code === 'invalid_key' && issue.issues[0]?.message) || issue.message;
    return [{ path: issue.path, message: `${issue.path.join('.')}: ${detail}.` }];
  }
  const table = schemaAt(schema, issue.path);
  return issue.keys
    .slice(0, MOST_FAULTS)
    .map((key) => ({ path: [...issue.path, key], message: explainUnknownKey(key, table) }));
}

export function explainUnknownKey(key: string, table: z.ZodType | undefined): string {
  if (table === homeSettings && key in projectSettings.shape) {
    return `${key} is set for one project at a time: muxcrew config set --project ${key} VALUE`;
  }
  if (table === projectSettings && key in projectSection.shape) {
    return `${key} is not for a repository to set. Use your own config: muxcrew config set --project ${key} VALUE`;
  }
  if ((table === projectSettings || table === projectSection) && key in homeSettings.shape) {
    return `${key} cannot differ by project. Set it for the whole home: muxcrew config set ${key} VALUE`;
  }
  const known = table instanceof z.ZodObject ? Object.keys(table.shape) : [];
  return `unknown key ${JSON.stringify(key)}.${known.length > 0 ? ` ${suggest(key, known)}` : ''}`;
}

/** The part of a schema that describes the value at `path`. */
export function schemaAt(schema: z.ZodType | undefined, path: readonly PropertyKey[]): z.ZodType | undefined {
  if (schema instanceof z.ZodOptional) return schemaAt(schema.unwrap() as z.ZodType, path);
  const [key, ...rest] = path;
  if (key === undefined) return schema;
  if (schema instanceof z.ZodRecord) return schemaAt(schema.valueType as z.ZodType, rest);
  if (schema instanceof z.ZodObject && Object.hasOwn(schema.shape, key))
    return schemaAt(schema.shape[String(key)], rest);
  return undefined;
}
