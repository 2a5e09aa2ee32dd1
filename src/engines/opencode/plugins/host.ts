// Runs a project's OpenCode plugins in the sandbox, on the Bun that OpenCode is built with.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { messageOf } from '../../../lib/refusal.ts';
import { type Answer, HOOKS, MARK, type Requests, type Table } from './protocol.ts';

type Hook = (input: Table, output: Table | null) => unknown;
type Plugin = (context: object) => Promise<Table | undefined>;
interface Tool {
  description: string;
  args?: Record<string, z.ZodType>;
  execute(args: Table, context: object): Promise<string | { output: string }>;
}

declare const Bun: {
  $: unknown;
  resolveSync(name: string, from: string): string;
  plugin(plugin: {
    name: string;
    setup(build: { onLoad(files: { filter: RegExp }, load: () => { contents: string; loader: 'ts' }): void }): void;
  }): void;
};

const send = (answer: Answer) => process.stdout.write(`\n${MARK}${JSON.stringify(answer)}\n`);
const warn = (warning: string) => send({ warning });
const loaded: Table[] = [];
const tools: Record<string, Tool> = {};

/** OpenCode's client could run commands outside and answer requests. This one does nothing. */
function clientAt(path: string): unknown {
  const call = async () => {
    if (/^client\.(app\.log|tui\.)/.test(path)) return { data: true };
    warn(`A plugin called ${path}, which it cannot do from the sandbox.`);
    return { error: { message: 'This is not available in the sandbox.' } };
  };
  return new Proxy(call, { get: (_, key) => (key === 'then' ? undefined : clientAt(`${path}.${String(key)}`)) });
}

/** It has the trusted text in the place of the worktree's file, where its own imports are found. */
function pathWith(contents: string, path: string): string {
  const file = existsSync(path) ? path : join(mkdtempSync(join(tmpdir(), 'plugin-')), basename(path));
  if (file !== path) writeFileSync(file, '');
  const filter = new RegExp(`^${realpathSync(file).replace(/[^\w/]/g, '\\$&')}$`);
  Bun.plugin({ name: file, setup: (build) => build.onLoad({ filter }, () => ({ contents, loader: 'ts' })) });
  return realpathSync(file);
}

/** Installs a package without its scripts, as OpenCode does, and gives the file that is its plugin. */
function install(specifier: string): string {
  const cwd = mkdtempSync(join(tmpdir(), 'plugin-'));
  writeFileSync(join(cwd, 'package.json'), '{}');
  const { status, stderr } = spawnSync(process.execPath, ['add', '--ignore-scripts', specifier], { cwd });
  if (status !== 0)
    throw new Error(
      String(stderr)
        .replace(/^.*?error: /s, '')
        .trim(),
    );
  const manifestIn = (...folders: string[]) => JSON.parse(readFileSync(join(cwd, ...folders, 'package.json'), 'utf8'));
  const [name = specifier] = Object.keys(manifestIn().dependencies);
  return Bun.resolveSync(manifestIn('node_modules', name).exports?.['./server'] ? `${name}/server` : name, cwd);
}

async function load(name: string, text: unknown, context: { directory: string }): Promise<void> {
  const file = typeof text === 'string' ? pathWith(text, join(context.directory, name)) : install(name);
  const exported = await import(file);
  const plugins = new Set<Plugin>(exported.default?.server ? [exported.default.server] : Object.values(exported));
  for (const plugin of plugins) {
    const { tool, ...hooks } = (await plugin({ ...context, $: Bun.$, client: clientAt('client') })) ?? {};
    const unused = Object.keys(hooks).filter((hook) => !HOOKS.includes(hook));
    if (unused.length > 0) warn(`The plugin ${name} runs in the sandbox, without these hooks: ${unused.join(', ')}.`);
    Object.assign(tools, tool);
    loaded.push(hooks);
  }
}

function schemaOf({ args = {} }: Tool): object {
  const schema = z.toJSONSchema(z.object(args), { io: 'input', unrepresentable: 'any' });
  // It is the plugin's own copy of zod that knows these.
  for (const [key, { description }] of Object.entries(args))
    Object.assign(schema.properties?.[key] ?? {}, { description });
  return schema;
}

const requests: Requests = {
  async load(plugins, context) {
    for (const [name, text] of Object.entries(plugins))
      await load(name, text, context).catch((error) => warn(`The plugin ${name} did not load: ${messageOf(error)}`));
    const schemas = Object.entries(tools).map(([name, tool]) => [
      name,
      { description: tool.description, jsonSchema: schemaOf(tool) },
    ]);
    return { hooks: HOOKS.filter((name) => loaded.some((hooks) => hooks[name])), tools: Object.fromEntries(schemas) };
  },
  async hook(name, input, output) {
    for (const hooks of loaded) await (hooks[name] as Hook | undefined)?.(input, output);
    return output;
  },
  async tool(name, args, context) {
    const tool = tools[name] as Tool;
    const given = { ...context, abort: new AbortController().signal, metadata: () => {}, ask: async () => {} };
    const result = await tool.execute(z.object(tool.args).parse(args), given);
    return typeof result === 'string' ? result : result.output;
  },
};

process.on('unhandledRejection', (error) => warn(`A plugin failed: ${messageOf(error)}`));
createInterface({ input: process.stdin })
  .on('line', (line) => {
    const [id, method, ...args] = JSON.parse(line) as [number, keyof Requests, ...unknown[]];
    (requests[method] as (...args: unknown[]) => Promise<unknown>)(...args).then(
      (result) => send({ id, result }),
      (error) => send({ id, error: messageOf(error) }),
    );
  })
  .on('close', () => process.exit());
