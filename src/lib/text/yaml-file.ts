import { type Document, isMap, isNode, isScalar, LineCounter } from 'yaml';
import type { z } from 'zod';
import { messageOf, Refusal } from '../refusal.ts';
import { shorten } from './clip.ts';
import { suggest } from './nearest.ts';
import { adviceOnStrayMarks, findHiddenKey } from './stray-marks.ts';
import { parseYaml } from './yaml-document.ts';

export const LARGEST_YAML_BYTES = 200_000;
const MOST_FAULTS = 20;
const LONGEST_FAULT = 500;

export interface Fault {
  path: PropertyKey[];
  message: string;
  /** The text to point at, within the value. */
  at?: string;
}

/** Reads YAML of one shape, or refuses with the file and line of each fault. `refusal` does the same for faults found later. */
export function readYaml<Schema extends z.ZodType>(schema: Schema, keys: string[], source: string, file: string) {
  const { value, document, refusal } = openYaml(source, file);
  const { data, faults } = checkShape(schema, keys, value);
  if (data === undefined) throw refusal(faults);
  return { data, document, refusal };
}

/** Refuses what is not YAML. Only the first such error is named, since the rest mostly follow from it. */
export function openYaml(source: string, file: string) {
  if (Buffer.byteLength(source) > LARGEST_YAML_BYTES)
    throw new Refusal('invalid', `${file} is over the limit of 200 KB. Shorten it.`);
  // YAML would take the whole of a file in UTF-16 for one text.
  if (source.includes('\0')) throw new Refusal('invalid', `${file}: ${adviceOnStrayMarks('\0')}`);
  // A carriage return in a command would reach the shell.
  const text = source.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseYaml(text, file, { lineCounter, merge: true });
  const placed = (offset: number, message: string) =>
    `${file}:${lineCounter.linePos(offset).line}: ${shorten(message, LONGEST_FAULT)}`;

  function noteOnHiddenKey(): string[] {
    const offset = findHiddenKey(text);
    return offset === undefined ? [] : [placed(offset, `${adviceOnStrayMarks('\u00a0')}`)];
  }

  function refusal(faults: Fault[]): Refusal {
    const lines = faults
      .map((fault) => ({ offset: offsetOf(document, text, fault), message: fault.message }))
      .sort((a, b) => a.offset - b.offset)
      .map(({ offset, message }) => placed(offset, message));
    if (lines.length > MOST_FAULTS) lines.splice(MOST_FAULTS, Infinity, `and ${lines.length - MOST_FAULTS} more`);
    return new Refusal('invalid', [...noteOnHiddenKey(), ...lines].join('\n'));
  }

  const [error] = document.errors;
  if (error) {
    const advice =
      adviceOnStrayMarks(text.split('\n')[lineCounter.linePos(error.pos[0]).line - 1]) ??
      (error.code === 'TAB_AS_INDENT'
        ? 'Indent with spaces.'
        : 'A text that has ": " or starts with "{" goes in quotes.');
    throw new Refusal('invalid', placed(error.pos[0], `this is not valid YAML (${error.message}). ${advice}`));
  }
  try {
    return { value: document.toJS() as unknown, document, refusal };
  } catch (error) {
    throw new Refusal('invalid', placed(0, messageOf(error)));
  }
}

/** `keys` are those that a mistyped one may have meant. */
export function checkShape<Schema extends z.ZodType>(schema: Schema, keys: string[], value: unknown) {
  const { data, error } = schema.safeParse(value, { reportInput: true });
  return { data, faults: error?.issues.flatMap((issue) => explain(issue, keys)) ?? [] };
}

function explain(issue: z.core.$ZodIssue, known: string[]): Fault[] {
  const { path } = issue;
  const name = String(path.findLast((key) => typeof key === 'string') ?? 'the file');
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: known.includes(key)
        ? `${key} does not belong here`
        : `there is no key ${key}. ${adviceOnStrayMarks(key) ?? suggest(key, known)}`,
    }));
  }
  if (issue.code === 'invalid_key') return [{ path, message: `${name}: ${issue.issues[0]?.message}` }];
  if (issue.code !== 'invalid_type')
    return [{ path, message: `${name}: ${issue.message.replace(/^Invalid option: /, '')}` }];
  if (issue.input === undefined) return [{ path, message: `${name} is missing` }];
  if (issue.input === null && path.length > 0) return [{ path, message: `${name} is empty` }];
  const wanted: Record<string, string> = {
    string: 'text, so put it in quotes',
    object: 'keys with values',
    record: 'keys with values',
    array: 'a list',
    boolean: 'true or false',
  };
  return [{ path, message: `${name} must be ${wanted[issue.expected] ?? 'a whole number'}` }];
}

/** The offset of a fault's key, or of its nearest ancestor that exists. */
function offsetOf(document: Document, text: string, { path, at }: Fault): number {
  for (let length = path.length; length > 0; length--) {
    const parent = document.getIn(path.slice(0, length - 1), true);
    const value = document.getIn(path.slice(0, length), true);
    const key = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path[length - 1])?.key
      : value;
    const [start = 0, end = 0] = (isNode(value) && value.range) || [];
    const within = at ? text.slice(start, end).indexOf(at) : -1;
    if (isNode(key) && key.range) return within >= 0 ? start + within : key.range[0];
  }
  return 0;
}
