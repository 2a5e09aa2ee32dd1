// What is wrong with a value, in a person's words in place of the validator's. A schema's own message goes before these.
import type { z } from 'zod';

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a table of names and values',
  record: 'a table of names and values',
};
const UNITS: Record<string, string> = { string: 'character', array: 'item' };
const FORMATS: Record<string, string> = { url: 'a web address', datetime: 'a date and time', date: 'a date' };

/** The rest of a sentence that begins with the value's name. */
export function plainIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is missing' : `must be ${TYPES[issue.expected] ?? 'of another kind'}`;
    case 'too_small':
      if (issue.origin in UNITS && Number(issue.minimum) === 1) return 'must not be empty';
      return limit(issue.origin, issue.inclusive === false ? 'more than' : 'at least', issue.minimum);
    case 'too_big':
      return limit(issue.origin, issue.inclusive === false ? 'less than' : 'at most', issue.maximum);
    case 'invalid_value':
      return `must be ${issue.values.length > 1 ? 'one of ' : ''}${issue.values.map(String).join(', ')}`;
    case 'invalid_format':
      if (issue.format === 'starts_with') return `must begin with ${issue.prefix}`;
      return issue.format in FORMATS
        ? `must be ${FORMATS[issue.format]}`
        : 'has characters or a form that it may not have';
    case 'unrecognized_keys':
      return `has no place for ${issue.keys
        .slice(0, 20)
        .map((key) => JSON.stringify(key))
        .join(', ')}`;
    default:
      return 'is not one of the values that it may have';
  }
}

/** A schema's message as it is shown under its field. Ours are either whole sentences or advice like "give a host". */
export function sentenceOf(message: string): string {
  if (message.endsWith('.')) return message;
  return /^(must|is|has) /.test(message)
    ? `This ${message}.`
    : `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
}

function limit(origin: string, how: string, bound: number | bigint): string {
  const [unit, amount] = [UNITS[origin], bound.toLocaleString('en-US')];
  return unit ? `must have ${how} ${amount} ${unit}${Number(bound) === 1 ? '' : 's'}` : `must be ${how} ${amount}`;
}

/** `askMinutes` is "ask minutes". */
export const wordsOfKey = (key: string) => key.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
