import fc from 'fast-check';
import { eastAsianWidth } from 'get-east-asian-width';
import { expect, test } from 'vitest';
import { Viewport } from '../../panes/dashboard/parts/viewport.ts';
import { createInputReader } from '../../panes/dashboard/terminal/input.ts';
import { fit, span, textOf, widthOf } from '../../panes/dashboard/text/line.ts';
import { markdown } from '../../panes/dashboard/text/markdown.ts';
import { paragraphs } from '../../panes/dashboard/text/wrap.ts';
import { widthsOf } from '../../panes/dashboard/views/board/widths.ts';
import { readRows } from '../../panes/dashboard/views/job/patch.ts';
import { moveDivider, READABLE, widthsFor } from '../../panes/dashboard/views/watch/widths.ts';
import { abridge } from '../../src/system/git/diff.ts';

const SEEDED = { seed: 1, numRuns: 300 };
const pieces = [
  '\x1b[31m',
  '\x9b',
  '\r',
  '\n',
  '\n\n',
  '\t',
  ' ',
  '日',
  '🎉',
  'e\u0301',
  '\u202e',
  '{bold}',
  '**',
  '`',
  '- ',
  '> ',
  '# ',
  '|',
  'word',
];
const anyText = fc
  .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary' })))
  .map((parts) => parts.join(''));
const anyWidth = fc.integer({ min: 20, max: 100 });
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

test('any text takes as many cells as a terminal gives it, and holds no control code', () => {
  const holds = fc.property(anyText, (text) => {
    const line = [span(text)];
    const characters = Array.from(textOf(line).replace(/[\p{Mn}\p{Me}\u1160-\u11ff]/gu, ''));
    expect(textOf(line)).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    expect(sum(characters.map((character) => eastAsianWidth(character.codePointAt(0))))).toBe(widthOf(line));
    expect(widthOf(fit(line, 17))).toBe(17);
  });
  fc.assert(holds, SEEDED);
});

test('wrapping keeps to the width and loses nothing but spaces', () => {
  const solid = (lines) => lines.map(textOf).join('').replaceAll(' ', '');
  const holds = fc.property(anyText, anyWidth, (text, width) => {
    const lines = paragraphs(text, width);
    expect(Math.max(...lines.map(widthOf))).toBeLessThanOrEqual(width);
    expect(solid(lines)).toBe(solid(paragraphs(text, 1e6)));
  });
  fc.assert(holds, SEEDED);
});

test('any Markdown keeps to the width, and a link shows where it leads', () => {
  fc.assert(
    fc.property(anyText, anyWidth, (text, width) => markdown(text, width).every((line) => widthOf(line) <= width)),
    SEEDED,
  );
  expect(markdown('[docs](https://example.com)', 80).map(textOf)).toEqual(['docs (https://example.com)']);
});

test('a paste is one text and no key, wherever the terminal cuts it', () => {
  const sent = '\x1b[200~yes\rq\x03\x1b[201~\x1b[<0;5;6Mj';
  for (let cut = 2; cut < sent.length; cut++) {
    // A lone Escape at the end of a read cannot be told from the key.
    if (sent[cut - 1] === '\x1b' && cut > sent.indexOf('201~')) continue;
    const got = [];
    const read = createInputReader(
      ({ name, text }) => got.push([name, text]),
      (mouse) => got.push(mouse),
    );
    read(sent.slice(0, cut));
    read(sent.slice(cut));
    expect(got).toEqual([['paste', 'yes\nq\x03'], { action: 'press', x: 4, y: 5 }, ['j', 'j']]);
  }
});

test('a viewport shows what a slice of all lines would', () => {
  const holds = fc.property(fc.array(fc.nat(6)), fc.array(fc.integer({ min: -15, max: 15 })), (heights, scrolls) => {
    const items = heights.map((height, item) => Array.from({ length: height }, (_, line) => `${item}.${line}`));
    const all = items.flat();
    const viewport = new Viewport();
    let top = 0;
    for (const lines of scrolls) {
      viewport.scroll(lines);
      top = Math.max(0, Math.min(top + lines, all.length - 5));
      expect(viewport.draw({ count: items.length, linesOf: (index) => items[index] }, 5)).toEqual(
        all.slice(top, top + 5),
      );
    }
  });
  fc.assert(holds, SEEDED);
});

test('columns and panes fill the width, and no pane gets unreadable', () => {
  const four = fc.array(fc.nat(3), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(
      four,
      fc.nat(3),
      fc.integer({ min: 44, max: 300 }),
      (counts, focused, total) => sum(widthsOf(counts, focused, total)) === total,
    ),
    SEEDED,
  );
  const holds = fc.property(fc.array(fc.tuple(fc.nat(1), fc.integer({ min: -200, max: 200 }))), (moves) => {
    const widths = widthsFor(
      moves.reduce((weights, [index, columns]) => moveDivider(weights, 150, index, columns), [1, 1, 1]),
      150,
    );
    expect(sum(widths)).toBe(150);
    expect(Math.min(...widths)).toBeGreaterThanOrEqual(READABLE);
  });
  fc.assert(holds, SEEDED);
});

test('an abridged patch keeps its small files, and says which are left out', () => {
  const file = (name, text) =>
    `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-old\n+${text}\n`;
  const { files, rows } = readRows(abridge(file('large', 'x'.repeat(5000)) + file('small', '++ b/trick'), 1000));
  expect(files).toMatchObject([{ name: 'large' }, { name: 'small', added: 1, removed: 1 }]);
  expect(rows[1].text).toContain('too large');

  const [first, second] = [file('first', 'x'.repeat(5000)), file('second', 'y'.repeat(900))];
  expect(abridge(first + second, 1000, true)).toBe(first + second);
  expect(abridge(first + second, 500, true)).toBe(first + second.slice(0, second.indexOf('@@')));
});
