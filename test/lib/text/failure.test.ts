import { expect, test } from 'vitest';
import { excerptOfFailure } from '../../../src/lib/text/failure.ts';

const passes = Array.from({ length: 20 }, (_, number) => `ok ${number} - handles an error`);

test.each([
  'not ok 1 - total',
  '  ✖ total',
  '--- FAIL: TestTotal',
  'TypeError: no total',
  'a.ts(1,2): error TS2304: x',
])('a failure that later lines have pushed out is shown before the end: %s', (failure) => {
  expect(excerptOfFailure([...passes, failure, ...passes, '# fail 1\n'].join('\n')).split('\n')).toEqual([
    failure,
    ...passes.slice(0, 9),
    '…',
    ...passes.slice(-4),
    '# fail 1',
  ]);
});

test('otherwise it is the last 15 lines', () => {
  for (const lines of [passes, ['not ok 1', ...passes, 'FAILED test_total']])
    expect(excerptOfFailure(lines.join('\n'))).toBe(lines.slice(-15).join('\n'));
});
