// What the engines share in reading a project's set-up for their CLI, and in passing it on.

import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import stripJsonComments from 'strip-json-comments';
import { orUndefined } from '../lib/or-undefined.ts';
import { messageOf } from '../lib/refusal.ts';
import type { Environment } from '../system/process/environment.ts';
import { INSIDE_VARIABLE } from '../system/sandbox/scripts.ts';
import type { Launch } from './contract.ts';
import { OWN_SERVER } from './policy/tool-list.ts';
import type { Rule } from './policy/types.ts';
import type { McpServer, ToolHook } from './setup-types.ts';

export type Table = Record<string, unknown>;

export const tableIn = (value: unknown): Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Table) : {};
export const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textsIn = (value: unknown): string[] => listIn(value).filter((one) => typeof one === 'string');
export const variablesIn = (value: unknown): Environment =>
  Object.fromEntries(Object.entries(tableIn(value)).map(([name, one]) => [name, String(one)]));

/** A settings file, which may be missing or empty. */
export function parseSettings(path: string, text: string | undefined, parse = parseJson): Table {
  try {
    return text?.trim() ? tableIn(parse(text)) : {};
  } catch (error) {
    throw new Error(`${path} cannot be read (${messageOf(error).split('\n')[0]}).`);
  }
}

const parseJson = (text: string): unknown => JSON.parse(stripJsonComments(text, { trailingCommas: true }));

/** A rule for a command with any further arguments. Empty for one with a wildcard elsewhere. */
export function prefixRule(words: string): Rule[] {
  return /^[^*]+$/.test(words.trim()) ? [{ type: 'pattern', pattern: `${words.trim()} *` }] : [];
}

/** Servers as the CLIs' own settings name them. One that is switched off, or has no command or address, is left out. */
export function serversIn(value: unknown): Record<string, McpServer> {
  const servers = Object.entries(tableIn(value)).flatMap(([name, given]): [string, McpServer][] => {
    const { command, args, env, environment, url, httpUrl, headers, http_headers, enabled } = tableIn(given);
    const [program, ...rest] = textsIn([command, args].flat());
    const address = httpUrl ?? url;
    if (enabled === false || !/^[a-z\d][\w-]*$/i.test(name) || name === OWN_SERVER) return [];
    if (program) return [[name, { type: 'stdio', command: program, args: rest, env: variablesIn(env ?? environment) }]];
    if (typeof address !== 'string') return [];
    return [
      [
        name,
        {
          type: /\/sse\/?$/.test(address) ? 'sse' : 'http',
          url: address,
          headers: variablesIn(headers ?? http_headers),
        },
      ],
    ];
  });
  return Object.fromEntries(servers);
}

/** Hooks by event, each a list of matchers with their commands. Only those that a shell runs can be put in the sandbox. */
export function commandHooksIn(value: unknown, without: string[]): Table {
  const events = Object.entries(tableIn(value)).map(([event, groups]) => {
    const kept = listIn(groups)
      .map(tableIn)
      .map(({ matcher, hooks }) => ({
        matcher,
        hooks: listIn(hooks)
          .map(tableIn)
          .flatMap(({ type, command, args, timeout, if: condition, async }) => {
            const line = args === undefined ? command : textsIn([command, args].flat()).map(keepingVariables).join(' ');
            return type === 'command' && typeof line === 'string'
              ? { type, command: line, timeout, if: condition, async }
              : [];
          }),
      }));
    return [event, kept.filter(({ hooks }) => hooks.length > 0)] as const;
  });
  return Object.fromEntries(events.filter(([event, groups]) => groups.length > 0 && !without.includes(event)));
}

/** `events` are the CLI's names for before and after a tool call, and `names` those of its tools of each kind. */
export function toolHooksIn(
  value: unknown,
  events: Record<ToolHook['when'], string>,
  names: Record<string, string[]>,
): ToolHook[] {
  const hooks = commandHooksIn(value, []);
  return (['before', 'after'] as const).flatMap((when) =>
    listIn(hooks[events[when]])
      .map(tableIn)
      .flatMap(({ matcher, hooks: commands }) => {
        // One that is no pattern here, such as `*`, fits every tool.
        const pattern = orUndefined(() => new RegExp(String(matcher ?? ''))) ?? /^/;
        const tools = Object.fromEntries(
          Object.entries(names).map(([kind, all]) => [kind, all.find((name) => pattern.test(name))]),
        );
        return listIn(commands).map((one) => ({
          when,
          event: events[when],
          tools,
          command: String(tableIn(one).command),
        }));
      }),
  );
}

const keepingVariables = (word: string) => `"${word.replace(/["\\`]|\$(?!\{\w+\})/g, '\\$&')}"`;

/** The project's servers start in the sandbox. */
export function inSandbox(
  servers: [string, McpServer][],
  { sandbox }: Launch,
  env: Environment,
): [string, McpServer][] {
  return servers.map(([name, server]) => {
    if (!sandbox || server.type !== 'stdio' || name === OWN_SERVER) return [name, server];
    const command = sandbox.writeEntrance('server', [], { explains: false });
    const carried = { [INSIDE_VARIABLE]: env[INSIDE_VARIABLE] ?? '', ...server.env };
    return [name, { ...server, command, args: [server.command, ...server.args], env: carried }];
  });
}

/** These paths in each of the job's worktrees, from its own. */
export function atEachTop({ otherFolders = [] }: Launch, paths: string[]): string[] {
  return [...paths, ...otherFolders.flatMap((folder) => paths.map((path) => `../${basename(folder)}/${path}`))];
}

/** The instructions, followed by the project's notes but for those that the CLI loads from the worktree by itself. */
export function withNotes({ instructions, setup, cwd }: Launch, loaded: string[] = []): string {
  const notes = setup?.notes.filter(({ path }) => !loaded.includes(path) || !existsSync(join(cwd, path))) ?? [];
  const parts = notes.map(({ path, text }) =>
    text === undefined
      ? `Read ${path} before you work in its folder.`
      : `The project's instructions in ${path}, which hold for that folder and those below it:\n\n${text}`,
  );
  return [instructions, ...parts].join('\n\n');
}

/** For a CLI that does not find the project's skills by itself. */
export function listOfSkills({ setup }: Launch): string {
  const lines = setup?.skills.map(({ name, description, path }) => `- ${name} (${path}): ${description}`) ?? [];
  return lines.length > 0
    ? `\n\nThe project has these skills. When one fits the job, read its file and follow it.\n${lines.join('\n')}`
    : '';
}

/** Puts a slash command's text in its place. Its arguments end with the paragraph. Any other message stays as it is. */
export function expandCommand(message: string, commands: Record<string, string> = {}): string {
  const [, name = '', given = '', rest = ''] = /^\s*\/(\S+)(.*?)(\n\n.*)?$/s.exec(message) ?? [];
  const body = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (body === undefined) return message;
  const all = given.trim();
  const words = all.match(/"[^"]*"|'[^']*'|\S+/g)?.map((word) => word.replace(/^(["'])(.*)\1$/s, '$2')) ?? [];
  const first = /\$0/.test(body) ? 0 : 1;
  const PLACE = /\$ARGUMENTS\[(\d+)\]|\$(\d)(?![\d.])|\$ARGUMENTS|\{\{args\}\}/g;
  // The agent runs these, so that they pass the guards and the sandbox like any command.
  const text = body
    .replace(
      /!`([^`\n]+)`|!\{((?:[^{}]|\{\{args\}\})+)\}/g,
      (_, one, other) => `(run this for its output: \`${one ?? other}\`)`,
    )
    .replace(PLACE, (_, index, number) => (index || number ? (words[index ?? number - first] ?? '') : all));
  return `${text}${body.match(PLACE) || !all ? '' : `\n\n${all}`}${rest}`;
}
