import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clipMiddle, shorten, shortenByWords } from '../../../src/lib/text/clip.ts';
import { createLineSplitter } from '../../../src/lib/text/lines.ts';
import { printable } from '../../../src/lib/text/printable.ts';
import { dollars } from '../../../src/lib/text/quantities.ts';
import { oneLine, visible } from '../../../src/lib/text/visible.ts';

const SEEDED = { seed: 1, numRuns: 300 };
const anyText = fc.string({ unit: 'binary' });

test('lines come out whole wherever the chunks are cut', () => {
  const lines = fc.array(anyText.map((text) => `${text.replaceAll('\n', '')}\u2028🎉`));
  const holds = fc.property(lines, fc.integer({ min: 1, max: 9 }), (given, size) => {
    const [got, bytes] = [[], Buffer.from(given.join('\n'))];
    const splitter = createLineSplitter((line) => got.push(line));
    for (let at = 0; at < bytes.length; at += size) splitter.push(bytes.subarray(at, at + size));
    splitter.flush();
    expect(got).toEqual(given);
  });
  fc.assert(holds, SEEDED);
});

test('a line over the limit is reported and the next one is read', () => {
  const got = [];
  createLineSplitter((line) => got.push(line), { bytes: 3, onTooLong: (bytes) => got.push(bytes) }).push(
    Buffer.from('abcdef\nok\n'),
  );
  expect(got).toEqual([6, 'ok']);
});

test('no control code survives, and no cut splits a character', () => {
  const tricky = fc
    .array(fc.oneof(anyText, fc.constantFrom('\x1b[', '\x1b', '\x9b', '\r', '\u202e', '🎉')))
    .map((parts) => parts.join(''));
  const holds = fc.property(tricky, fc.integer({ min: 2, max: 20 }), (text, length) => {
    for (const clean of [printable, visible, oneLine]) expect(clean(text)).not.toMatch(/[^\P{Cc}\t\n]|\u202e/u);
    for (const cut of [shorten, clipMiddle]) expect(cut(text, length).isWellFormed()).toBe(true);
  });
  fc.assert(holds, SEEDED);
});

test('an amount is in cents, with its thousands set apart, and a small one is not nothing', () => {
  expect([0, 0.00003, 0.05, 999.999, 1234.5678, 1e6, null].map(dollars)).toEqual([
    '$0.00',
    '<$0.01',
    '$0.05',
    '$1,000.00',
    '$1,234.57',
    '$1,000,000.00',
    'unknown',
  ]);
});

test('a cut between words leaves no part of a secret', () => {
  expect(shortenByWords('It failed at postgres://u:password@db', 30)).toBe('It failed at…');
  expect(shortenByWords('字'.repeat(3000), 2000)).toHaveLength(2000);
});
