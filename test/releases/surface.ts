import { Command } from 'commander';
import { z } from 'zod';
import { COMMANDS } from '../../src/clients/cli/catalogue.ts';
import { routeOf } from '../../src/core/api/transport.ts';
import { homeSettings } from '../../src/core/config/schema.ts';
import { backupOperations } from '../../src/daemon/backup/operations.ts';
import { operations } from '../../src/daemon/operations.ts';
import { successionOperations } from '../../src/daemon/succession.ts';

/** What scripts may rely on: each command with its flags, each route with its fields, and the config's keys. */
export async function describeSurface(): Promise<Record<string, string[]>> {
  const program = new Command();
  for (const { load } of COMMANDS) (await load()).define(program);
  const routes = Object.entries({ ...operations, ...backupOperations, ...successionOperations({}, () => {}) });
  return Object.fromEntries([
    ...commandsOf(program, 'muxcrew'),
    ...routes.flatMap(([name, { input, output }]) => [
      [`${routeOf(name)} takes`, fieldsOf(input, 'input')],
      [`${routeOf(name)} needs`, z.toJSONSchema(input, { io: 'input' }).required ?? []],
      [`${routeOf(name)} gives`, fieldsOf(output, 'output')],
    ]),
    ['config', fieldsOf(homeSettings, 'input')],
  ]);
}

function commandsOf(command, words) {
  return [
    [words, command.options.flatMap(({ short, long }) => [short ?? [], long ?? []].flat())],
    ...command.commands.flatMap((one) => commandsOf(one, `${words} ${one.name()}`)),
  ];
}

function fieldsOf(schema, io) {
  return [...new Set(pathsOf(z.toJSONSchema(schema, { io, unrepresentable: 'any' })))];
}

function pathsOf({ properties = {}, items, additionalProperties, anyOf = [], oneOf = [], allOf = [] }) {
  return [
    ...Object.entries(properties).flatMap(([name, field]) => {
      const inner = pathsOf(field);
      return inner.length > 0 ? inner.map((path) => `${name}.${path}`) : name;
    }),
    ...[items, additionalProperties, ...anyOf, ...oneOf, ...allOf].filter(Boolean).flatMap(pathsOf),
  ];
}
