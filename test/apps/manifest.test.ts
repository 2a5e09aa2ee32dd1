import { expect, test } from 'vitest';
import { parseManifest } from '../../src/apps/parse.ts';

const withField = (line, rest = '') =>
  parseManifest(`name: A\nmodels:\n  m:\n    fields:\n      n: int\n      ${line}\n${rest}`, 'app.yaml');

test.each([
  ['a: { type: text, requird: true }', '', 'app.yaml:6: there is no key requird'],
  ['Amount: int', '', 'app.yaml:6: Amount: a name is'],
  ['id: int', '', 'id is taken'],
  ['a: money', '', 'the types are'],
  ['a: ref:other', '', 'no model other'],
  ['a: { type: int, compute: n / 2 }', '', 'Use round()'],
  ['a: { type: int, compute: a + 1 }', '', 'computed from itself'],
  ['a: { type: int, compute: process.exit() }', '', 'only fields, literals'],
  ['a: { type: int, compute: "n; n" }', '', 'only fields, literals'],
  ['a: { type: int, compute: pg_sleep(1) }', '', 'there is no pg_sleep(number)'],
  ['a: { type: int, default: n + 1 }', '', 'cannot use a field'],
  ['a: { type: date, default: 2027-02-30 }', '', 'a date like'],
  ['a: text', 'views: { v: { columns: [b] } }', 'app.yaml:7: m has no field b'],
  ['a: text', 'views: { v: { group_by: a, measure: sum(a) } }', 'a measure is'],
  ['a: text', 'menu: [gone]', 'no view gone'],
  ['a: text', 'scopes: [jobs:merge]', 'jobs:read'],
])('%s %s is refused with its line', (line, rest, message) => {
  expect(() => withField(line, rest)).toThrow(message);
});

test('a default keeps every digit that was written', () => {
  expect(withField('a: { type: decimal, default: 12345678901234567.10 }').models[0].fields[1].default).toEqual({
    value: '12345678901234567.10',
  });
});
