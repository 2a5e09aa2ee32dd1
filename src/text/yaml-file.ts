import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { messageOf, Refusal } from '../refusal.ts';
import { suggest } from './nearest.ts';

export const LARGEST_YAML_BYTES = 200_000;
const MOST_FAULTS = 20;

export interface Fault {
  path: PropertyKey[];
  message: string;
  /** The text to point at, within the value. */
  at?: string;
}

/** Reads YAML of one shape, or refuses with the file and line of each fault. `refusal` does the same for faults found later. */
export function readYaml<Schema extends z.ZodType>(schema: Schema, keys: string[], source: string, file: string) {
  if (Buffer.byteLength(source) > LARGEST_YAML_BYTES)
    throw new Refusal('invalid', `${file} is over the limit of 200 KB. Shorten it.`);
  // A carriage return in a command would reach the shell.
  const text = source.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'silent' });
  const refusal = (faults: [offset: number, message: string][]) =>
    new Refusal(
      'invalid',
      faults
        .slice(0, MOST_FAULTS)
        .map(([offset, message]) => `${file}:${lineCounter.linePos(offset).line}: ${message}`)
        .join('\n'),
    );
  const [error] = document.errors;
  if (error)
    throw refusal([
      [
        error.pos[0],
        `this is not valid YAML (${error.message}). ${error.code === 'TAB_AS_INDENT' ? 'Indent with spaces.' : 'A text that has ": " or starts with "{" goes in quotes.'}`,
      ],
    ]);

  let data: unknown;
  try {
    data = document.toJS();
  } catch (error) {
    throw refusal([[0, messageOf(error)]]);
  }
  const atLines = (faults: Fault[]) => refusal(faults.map((fault) => [offsetOf(document, text, fault), fault.message]));
  const result = schema.safeParse(data, { reportInput: true });
  if (!result.success) throw atLines(result.error.issues.flatMap((issue) => explain(issue, keys)));
  return { data: result.data, document, refusal: atLines };
}

function explain(issue: z.core.$ZodIssue, known: string[]): Fault[] {
  const { path } = issue;
  const name = String(path.findLast((key) => typeof key === 'string') ?? 'the file');
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: known.includes(key) ? `${key} does not belong here` : `there is no key ${key}. ${suggest(key, known)}`,
    }));
  }
  if (issue.code === 'invalid_key') return [{ path, message: `${name}: ${issue.issues[0]?.message}` }];
  if (issue.code !== 'invalid_type')
    return [{ path, message: `${name}: ${issue.message.replace(/^Invalid option: /, '')}` }];
  if (issue.input === undefined) return [{ path, message: `${name} is missing` }];
  const wanted: Record<string, string> = {
    string: 'text, so put it in quotes',
    object: 'keys with values',
    record: 'keys with values',
    array: 'a list',
    boolean: 'true or false',
  };
  return [{ path, message: `${name} must be ${wanted[issue.expected] ?? 'a whole number'}` }];
}

/** Of the key, or else of the nearest thing around it. */
function offsetOf(document: Document, text: string, { path, at }: Fault): number {
  for (let length = path.length; length > 0; length--) {
    const [parent, value] = [
      document.getIn(path.slice(0, length - 1), true),
      document.getIn(path.slice(0, length), true),
    ];
    const key = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path[length - 1])?.key
      : value;
    const [start = 0, end = 0] = (isNode(value) && value.range) || [];
    const within = at ? text.slice(start, end).indexOf(at) : -1;
    if (isNode(key) && key.range) return within >= 0 ? start + within : key.range[0];
  }
  return 0;
}
