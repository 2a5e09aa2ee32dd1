import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { afterAll, expect, test } from 'vitest';
import { routeOf } from '../../src/api/transport.ts';
import { COMMANDS } from '../../src/cli/catalogue.ts';
import { operations } from '../../src/daemon/operations.ts';
import { Sandbox } from '../support/sandbox.ts';

const box = new Sandbox();
afterAll(() => box.close());

const wordsOf = (command, before) => [
  [before, ...command.options.flatMap(({ short, long }) => [short ?? [], long ?? []].flat())],
  ...command.commands.flatMap((one) => wordsOf(one, `${before} ${one.name()}`)),
];

test('every command, flag and route that scripts may rely on is still there', async () => {
  const program = new Command();
  for (const load of Object.values(COMMANDS)) (await load()).define(program);
  const now = new Map([
    ...wordsOf(program, 'muxcrew').map(([name, ...flags]) => [name, flags]),
    ...Object.keys(operations).map((name) => [routeOf(name), []]),
  ]);
  // Lines are only ever added to this file.
  const promised = readFileSync(new URL('surface.txt', import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(/ (?=-)/));
  expect(
    promised.filter(([name, ...flags]) => !now.has(name) || flags.some((flag) => !now.get(name).includes(flag))),
  ).toEqual([]);
});

test.each([
  ['wor', 'workflow'],
  ['wiki re', 'restore'],
  ['run --mo', '--model --mode'],
  ['run x --mode ""', 'reviewed auto-edit full-auto'],
])('bash completes %s', async (line, expected) => {
  const script = `eval "$(muxcrew completion bash)"; COMP_WORDS=(muxcrew ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _muxcrew; echo \${COMPREPLY[*]}`;
  expect((await box.exec('bash', ['-c', script])).stdout).toBe(expected);
});
