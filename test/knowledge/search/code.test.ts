import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { splitIntoChunks } from '../../../src/knowledge/search/chunks.ts';
import { pageRank } from '../../../src/knowledge/search/code/page-rank.ts';
import { Resolver } from '../../../src/knowledge/search/code/resolve.ts';
import { contentOf } from '../../../src/knowledge/search/read.ts';

const read = (path, text) => contentOf(path, Buffer.from(text), false);

test.each([
  [
    'a.ts',
    'export interface A {}\ntype B = 1\nexport const c = 1, d = () => { const e = 2 }\nclass F { g() {} h = () => 1; i = 1 }\nenum J {}',
    'interface A,type B,variable c,function d,class F,method g,method h,enum J',
  ],
  [
    'a.tsx',
    'export default function App() { return <p>é日本🎉</p> }\nconst Row = () => <b/>',
    'function App,function Row',
  ],
  [
    'a.js',
    "const fs = require('fs')\nA.prototype.b = function () {}\nmodule.exports = { c() {}, d: () => 1, e: 1 }",
    'function A.prototype.b,method c,method d',
  ],
  [
    'a.py',
    'LIMIT = 1\n@x\nclass A:\n    z = 1\n    def b(self):\n        c = 1\nasync def d(): pass',
    'variable LIMIT,class A,method b,function d',
  ],
  [
    'a.rs',
    'mod x;\nstruct A;\nimpl T for A { fn b() {} }\ntrait T { fn b(); }\nconst C: u8 = 1;\nfn d() {}',
    'struct A,impl A,method b,trait T,method b,constant C,function d',
  ],
  [
    'a.go',
    'package a\ntype A struct{}\nconst (B = 1)\nfunc (a A) C() { var x = 1 }\nfunc D() {}',
    'type A,constant B,method C,function D',
  ],
  ['a.md', '# A\n```\n# no\n```\n## B', 'heading A,heading B'],
])('the symbols of %s', async (path, text, expected) => {
  expect((await read(path, text)).symbols.map(({ kind, name }) => `${kind} ${name}`).join()).toBe(expected);
});

test('a long file with a byte order mark and CRLF is cut on its symbols, each with its comment', async () => {
  const source = Array.from(
    { length: 100 },
    (_, n) => `// About é ${n}\nfunction f${n}() {\n${'  work();\n'.repeat(40)}}\n`,
  ).join('');
  const content = await read('a.ts', `\uFEFF${source.replaceAll('\n', '\r\n')}`);
  expect(content).toEqual(await read('a.ts', source));
  expect(content.chunks[99]).toMatchObject({ startLine: 99 * 43 + 1, endLine: 4300, names: ['f99'] });
});

test('cutting loses no character, and its lines hold its text', () => {
  const line = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant(''), fc.constant('long '.repeat(400)));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 40 }), (lines) => {
      const chunks = splitIntoChunks(lines.join('\n'), []);
      expect(
        chunks
          .map(({ text }) => text)
          .join('')
          .replace(/\s/g, ''),
      ).toBe(lines.join('').replace(/\s/g, ''));
      for (const { startLine, endLine, text } of chunks)
        expect(lines.slice(startLine - 1, endLine).join('\n')).toContain(text);
    }),
    { seed: 11, numRuns: 100 },
  );
});

test('imports lead to real files only', async () => {
  const files = {
    'tsconfig.json': '{ // a comment\n"compilerOptions": {"paths": {"@/*": ["./web/*"]}}}',
    'web/a.ts':
      "import './b.js'; export * from './c'; import('@/d'); require('./gone'); import 'react'; // import './e'",
    ...{ 'web/b.ts': '', 'web/c/index.tsx': '', 'web/d.js': '', 'web/e.ts': '' },
    'src/pkg/a.py': 'import json, pkg.b as x\nfrom . import c\nfrom .d import name\nfrom gone import y',
    ...Object.fromEntries(['__init__', 'b', 'c', 'd', 'json'].map((name) => [`src/pkg/${name}.py`, ''])),
    'rs/src/main.rs': 'mod a; mod gone; use std::io; use crate::{b::c::Thing, d as e};',
    'rs/src/b/c.rs': 'use super::Other; mod tests { use super::*; }',
    ...{ 'rs/src/a.rs': '', 'rs/src/b/mod.rs': '', 'rs/src/d.rs': '' },
    'go/go.mod': 'module example.com/m\r\n',
    'go/main.go': 'package main\nimport (\n"fmt"\nx "example.com/m/util"\n"example.com/more"\n)',
    ...{ 'go/util/u.go': '', 'go/util/u_test.go': '' },
  };
  const root = mkdtempSync(join(tmpdir(), 'mc-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const resolver = new Resolver(root, Object.keys(files));
  const importsOf = async (path) => resolver.importsOf(path, (await read(path, files[path])).specifiers);
  expect(await importsOf('web/a.ts')).toEqual(['web/b.ts', 'web/c/index.tsx', 'web/d.js']);
  expect(await importsOf('src/pkg/a.py')).toEqual(['src/pkg/b.py', 'src/pkg/c.py', 'src/pkg/d.py']);
  expect(await importsOf('rs/src/main.rs')).toEqual(['rs/src/a.rs', 'rs/src/b/c.rs', 'rs/src/d.rs']);
  expect(await importsOf('rs/src/b/c.rs')).toEqual(['rs/src/b/mod.rs']);
  expect(await importsOf('go/main.go')).toEqual(['go/util/u.go']);
});

test('PageRank follows the imports', () => {
  const ranks = pageRank(new Map(Object.entries({ a: ['c'], b: ['c'], c: [] })));
  expect([...ranks.values()]).toEqual([0.638, 0.638, 1.72]);
});
