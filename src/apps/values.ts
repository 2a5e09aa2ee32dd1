import { z } from 'zod';
import { Refusal } from '../lib/refusal.ts';
import { shorten } from '../lib/text/clip.ts';
import { requireExactNumbers } from '../lib/text/exact-numbers.ts';
import type { Field, FieldType } from './manifest.ts';

const LONGEST_VALUE = 100_000;
const DECIMAL = /^[-+]?(\d{1,40}(\.\d{0,30})?|\.\d{1,30})$/;
const TRUTHS: Record<string, string> = {
  true: 'true',
  yes: 'true',
  1: 'true',
  false: 'false',
  no: 'false',
  0: 'false',
};

const wholeNumber = (text: string) =>
  /^[-+]?\d+$/.test(text) && Number.isSafeInteger(Number(text)) && String(Number(text));
const isDay = (text: string) => z.iso.date().safeParse(text).success && !text.startsWith('0000');

/** For each type: its text for Postgres, or false; and what to give instead. */
const READERS: Record<
  Exclude<FieldType, 'text' | 'json'>,
  [read: (text: string) => string | false | undefined, wanted: string]
> = {
  int: [wholeNumber, 'a whole number of up to 15 digits'],
  ref: [wholeNumber, 'the id of a row'],
  decimal: [(text) => DECIMAL.test(text) && text, 'a number like 1234.50, with a point and no separators'],
  bool: [(text) => Object.hasOwn(TRUTHS, text.toLowerCase()) && TRUTHS[text.toLowerCase()], 'true or false'],
  date: [(text) => isDay(text) && text, 'a date like 2027-01-31'],
  // With no zone, it is the daemon's.
  datetime: [
    (text) =>
      /^.{10}[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/.test(text) &&
      isDay(text.slice(0, 10)) &&
      /^[1-9]\d{3}-/.test(new Date(text).toJSON() ?? '') &&
      new Date(text).toJSON(),
    'a time like 2027-01-31T14:30',
  ],
};

/** A value as the text that is bound for it. For all but text, an empty string is no value; for json, a string is JSON to be read. */
export function toStored({ name, type }: Pick<Field, 'name' | 'type'>, value: unknown): string | null {
  if (value === null || value === undefined || (value === '' && type !== 'text')) return null;
  const text = typeof value === 'object' ? JSON.stringify(value) : String(value);
  const refuse = (wanted: string) =>
    new Refusal('invalid', `${name} must be ${wanted}, and ${JSON.stringify(shorten(text, 60))} is not.`);
  if (text.length > LONGEST_VALUE)
    throw new Refusal('invalid', `${name} is over the limit of ${LONGEST_VALUE} characters.`);
  if (text.includes('\0') || !text.isWellFormed()) throw refuse('text with no NUL or broken character');
  if (type === 'json') return requireJson(text, refuse);
  if (typeof value === 'object') throw refuse('a single value');
  if (type === 'text') return text;
  const [read, wanted] = READERS[type];
  const stored = read(text.trim());
  if (!stored) throw refuse(wanted);
  return stored;
}

function requireJson(text: string, refuse: (wanted: string) => Refusal): string {
  try {
    JSON.parse(text, (key, value) => {
      if ([key, value].some((one) => typeof one === 'string' && (one.includes('\0') || !one.isWellFormed())))
        throw new Error('Postgres cannot hold it');
      return value;
    });
  } catch {
    throw refuse('JSON, with a text in double quotes and no NUL');
  }
  requireExactNumbers(text);
  return text;
}

/** Decimals stay strings. */
export function fromStored({ type }: Pick<Field, 'type'>, text: string | null): unknown {
  if (text === null || type === 'text' || type === 'decimal' || type === 'date' || type === 'datetime') return text;
  // A computed whole number can outgrow what JSON holds.
  return type === 'int' && !Number.isSafeInteger(Number(text)) ? text : JSON.parse(text);
}
