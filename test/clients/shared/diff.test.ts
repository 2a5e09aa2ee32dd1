import fc from 'fast-check';
import { expect, test } from 'vitest';
import { editorArguments } from '../../../src/clients/cli/review/editor-arguments.ts';
import { piecesOf } from '../../../src/clients/shared/diff-colours.ts';
import { placeComments } from '../../../src/clients/shared/line-comments.ts';
import { readPatch } from '../../../src/lib/patch/read.ts';

const fileOf = (name, lines) =>
  readPatch(`diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n@@ -1,9 +1,9 @@\n${lines.join('\n')}\n`)[0];
function coloured(name, lines) {
  const [hunk] = fileOf(name, lines).hunks;
  return hunk.lines.map((_, index) => piecesOf(name, hunk, index));
}
const changedIn = (pieces) => pieces.flatMap(({ text, isChanged }) => (isChanged ? text : [])).join('');

test('a line has its syntax, even inside a long comment, and only its changed words are marked', () => {
  const [, inside, before, after] = coloured('src/a.ts', [
    ' /*',
    ' return */',
    "-return f(1, 'a');",
    "+return f(22, 'a');",
  ]);
  expect(inside).toEqual([{ text: 'return */', syntax: 'comment' }]);
  expect(after[0]).toMatchObject({ text: 'return', syntax: 'keyword' });
  expect([before, after].map(changedIn)).toEqual(['1', '22']);
  expect(coloured('a.txt', ['-one two three', '+a new line', '+one 2 three']).map(changedIn)).toEqual(['two', '', '2']);
});

test("colours never change a line's text", () => {
  const text = fc.string({ unit: fc.constantFrom(...'a1 \t\r"\'`<>&/*\\{}$#é😀\u2028', '<script>', '&amp;') });
  const line = fc.tuple(fc.constantFrom(...'+- '), text);
  const name = fc.constantFrom('a.ts', 'a.html', 'a.md', 'a.py', 'Makefile', 'a.constructor', '__proto__');
  fc.assert(
    fc.property(name, fc.array(line, { minLength: 1 }), (name, lines) => {
      const rows = coloured(
        name,
        lines.map((one) => one.join('')),
      );
      expect(rows.map((pieces) => pieces.map(({ text }) => text).join(''))).toEqual(lines.map(([, text]) => text));
    }),
  );
});

test('a very long line is left plain', () => {
  const long = 'if (a) '.repeat(100_000);
  expect(coloured('a.js', [`-${long}`, `+${long}b`])).toEqual([[{ text: long }], [{ text: `${long}b` }]]);
});

test('a grammar that takes quadratic time gets a long hunk in small parts', () => {
  const before = process.cpuUsage();
  expect(coloured('a.cpp', Array(2000).fill(`+${'a '.repeat(199)}`))[0]).toHaveLength(1);
  // As one text, it takes many minutes.
  expect(process.cpuUsage(before).user / 1e6).toBeLessThan(20);
});

test('a comment follows its line when that moves, and is set apart when it is gone', () => {
  const file = fileOf('a.txt', ['+new', ' kept', '-old']);
  const comments = [
    { path: 'a.txt', line: 1, isOld: false, code: 'kept' },
    { path: 'a.txt', line: 2, isOld: true, code: 'old' },
    { path: 'a.txt', line: 1, isOld: false, code: 'gone' },
  ];
  const { byLine, elsewhere } = placeComments([file], comments);
  expect([...byLine.keys()].map(({ text }) => text)).toEqual(['kept', 'old']);
  expect(elsewhere).toEqual([comments[2]]);
});

test.for([
  ['nvim', '+7 /a b'],
  ['env A=1 /usr/bin/nano -w', '+7 /a b'],
  ['hx', '/a b:7'],
  ['emacsclient -t', '+7:1 /a b'],
  ['"/My Apps/code" --wait', '-r -g /a b:7:1'],
  ['unheard-of', '/a b'],
])('%s is told the line in its own way', ([editor, words]) => {
  expect(editorArguments(editor, '/a b', 7).join(' ')).toBe(words);
});
