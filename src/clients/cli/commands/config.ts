import type { Command } from 'commander';
import { visible } from '../../../lib/text/visible.ts';
import { isInside } from '../../../system/home/inside.ts';
import { describeSource } from '../../shared/setting-keys.ts';
import { forceOption } from '../job-options.ts';
import { addCommand, type Session } from '../session.ts';

interface Options {
  project?: boolean;
  force?: boolean;
}

export function define(program: Command): void {
  const config = addCommand(program, 'config', "read and change the home's config", 'config set max_concurrent 5');
  const add = (usage: string, description: string, ...examples: string[]) =>
    addCommand(config, usage, description, ...examples).option('-p, --project', 'for the project of this folder only');
  add('get <key>', 'print one value', 'config get max_concurrent').handle(get);
  add(
    'set <key> <value>',
    'change one value, in force at once; a list is given as JSON',
    'config set max_concurrent 5',
    `config set --project allow '["npm test *"]'`,
  )
    .addOption(forceOption())
    .handle(set);
  add('unset <key>', 'go back to the default', 'config unset --project check').handle(
    (session, key: string, options: Options) => set(session, key, null, options),
  );
  add('list', 'print every key', 'config list').handle(list);
}

async function get(session: Session, key: string, options: Options): Promise<void> {
  const { value } = await session.call('config.get', { key, ...folderOf(options) });
  await noteOverride(session, key, options);
  await session.print(value, () =>
    visible(typeof value === 'string' || value === null ? (value ?? '') : JSON.stringify(value)),
  );
}

async function set(session: Session, key: string, value: string | null, options: Options): Promise<void> {
  const changed = await session.call('config.set', {
    key,
    value,
    force: options.force,
    env: session.env,
    ...folderOf(options),
  });
  if (changed.warning) process.stderr.write(`${visible(changed.warning)}\n`);
  await noteOverride(session, key, options);
  await session.print(changed, () => describe(session, key, changed.value));
}

async function list(session: Session, options: Options): Promise<void> {
  const values = await session.call('config.list', folderOf(options));
  await session.print(values, async () => {
    const layers = options.project ? await session.call('config.layers', folderOf(options)) : undefined;
    const lines = Object.entries(values).map(([key, value]) => {
      const source = layers && !(key in layers.own) && layers.sources[key];
      if (!source) return describe(session, key, value);
      return `${describe(session, key, layers.inherited[key] ?? null)}  ${session.paint.dim(`# ${describeSource(source)}`)}`;
    });
    return lines.join('\n');
  });
}

async function noteOverride(session: Session, key: string, { project }: Options): Promise<void> {
  if (project) return;
  const { value } = await session.call('config.get', { key: 'projects' });
  const own = Object.entries((value ?? {}) as Record<string, Record<string, unknown>>).find(([path]) =>
    isInside(process.cwd(), path),
  )?.[1][key];
  if (own !== undefined)
    process.stderr.write(
      `This project has its own ${describe(session, key, own)}. To see or change that, add --project.\n`,
    );
}

function describe({ paint }: Session, key: string, value: unknown): string {
  return value === null ? paint.dim(`${key} is not set`) : `${key} = ${visible(JSON.stringify(value))}`;
}

function folderOf({ project }: Options) {
  return project ? { folder: process.cwd() } : {};
}
