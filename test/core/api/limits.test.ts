import { expect, test } from 'vitest';
import { z } from 'zod';
import { base64UpTo, jsonUpTo, tableUpTo, textUpTo } from '../../../src/core/api/bounded.ts';
import { operations } from '../../../src/daemon/operations.ts';

/** A pattern bounds a text if it is tied to both ends and repeats nothing without an upper count. */
const isBounding = (pattern = '') =>
  /^\^.*\$$/s.test(pattern) && !/[*+]|,\}/.test(pattern.replace(/\\.|\[(\\.|[^\]])*\]/g, ''));

/** The places in a JSON Schema that take a value of any size. */
function unboundedIn(schema, place) {
  if (schema.enum || 'const' in schema || schema['x-maxJsonLength']) return [];
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return choices.flatMap((choice) => unboundedIn(choice, place));
  const unless = (isBounded) => (isBounded ? [] : [place]);
  const {
    type,
    maxLength,
    pattern,
    maxItems,
    items = {},
    properties = {},
    propertyNames: names = {},
    additionalProperties: rest,
  } = schema;
  return [type].flat().flatMap((one) => {
    if (one === 'string') return unless(maxLength || isBounding(pattern));
    if (one === 'array') return [...unless(maxItems), ...unboundedIn(items, `${place}[]`)];
    if (one !== 'object') return unless(['number', 'integer', 'boolean', 'null'].includes(one));
    const named = Object.entries(properties).flatMap(([key, value]) => unboundedIn(value, `${place}.${key}`));
    if (!rest) return named;
    return [
      ...named,
      ...unless(schema.maxProperties || names.enum),
      ...unboundedIn(names, `${place} keys`),
      ...unboundedIn(rest, `${place}.*`),
    ];
  });
}

const unbounded = (input, name = '') => unboundedIn(z.toJSONSchema(input, { io: 'input' }), name);

test('every text, list and table that an operation takes has a limit', () => {
  expect(Object.entries(operations).flatMap(([name, { input }]) => unbounded(input, name))).toEqual([]);
});

test('a missing limit is found at any depth', () => {
  const input = z.object({
    text: z.string().regex(/^\w+$/).nullable(),
    word: z.string().regex(/^[+*]{1,9}$/),
    list: z.array(z.object({ any: z.unknown() })).optional(),
    table: z.record(z.string(), z.int()),
  });
  expect(unbounded(input)).toEqual(['.text', '.list', '.list[].any', '.table', '.table keys']);
});

test.each(
  [
    ['bytes of text', textUpTo(4, 'No.'), 'éé', 'ééa'],
    ['length of text', textUpTo(4, 'No.'), 'abcd', 'abcde'],
    ['a file', base64UpTo(5), btoa('12345'), btoa('123456')],
    ['entries', tableUpTo(1, z.int()), { a: 1 }, { a: 1, b: 2 }],
    ['length of JSON', jsonUpTo(4), 'ab', 'abc'],
    ['depth of JSON', jsonUpTo(1_000_000), [[[]]], JSON.parse('['.repeat(100_000) + ']'.repeat(100_000))],
  ].map(([name, schema, within, past]) => [
    name,
    () => [within, past].map((one) => schema.safeParse(one).error?.issues.length),
  ]),
)('the limit on %s takes what is within it, and has one refusal for more', (_name, faults) =>
  expect(faults()).toEqual([undefined, 1]),
);
