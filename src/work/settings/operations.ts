import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { keyPath, parseValue, valueAt } from '../../core/config/keys.ts';
import { defaults, homeSettings, projectSection } from '../../core/config/schema.ts';
import type { Context } from '../../core/context.ts';
import { requireProject } from '../../core/projects/find.ts';
import { projectOrGeneral } from '../../core/projects/general.ts';
import { SOURCES } from '../../core/projects/settings.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { requireUnchanged } from '../../lib/require-unchanged.ts';
import { requireKnownSettings, warningOn } from './check.ts';
import { readLayers } from './layers.ts';
import { forceInput, readChoices } from './names.ts';

const key = z.string().min(1).max(200);
const folder = inputs.folder.optional().describe("Given for a project's own section of the home's config");
const typed = z.string().max(100_000).nullable();
const table = z.record(z.string(), z.unknown());

const inTurn = createKeyedLock();

async function sectionOf(context: Context, folder: string | undefined) {
  if (folder === undefined) return { path: [], schema: homeSettings, project: undefined };
  const project = await requireProject(context, folder);
  return { path: ['projects', project.path], schema: projectSection, project };
}

async function readSection(context: Context, folder: string | undefined): Promise<Record<string, unknown>> {
  const { path, schema } = await sectionOf(context, folder);
  const home = await context.config.read();
  const values: Record<string, unknown> = { ...defaults, ...home, ...(valueAt(home, path) as object) };
  return Object.fromEntries(Object.keys(schema.shape).map((name) => [name, values[name] ?? null]));
}

async function readKey(context: Context, folder: string | undefined, key: string) {
  const { schema } = await sectionOf(context, folder);
  return { key, value: valueAt(await readSection(context, folder), keyPath(schema, key)) ?? null };
}

export const configOperations = {
  'config.list': defineOperation({
    summary: "Read the home's config, with defaults filled in",
    input: z.strictObject({ folder }),
    output: z.record(z.string(), z.unknown()),
    handle: (context, { folder }) => readSection(context, folder),
  }),

  'config.get': defineOperation({
    summary: "Read one key of the home's config",
    input: z.strictObject({ key, folder }),
    output: z.object({ key, value: z.unknown() }),
    handle: (context, { key, folder }) => readKey(context, folder, key),
  }),

  'config.layers': defineOperation({
    summary: 'Tell what a section of the config sets itself, and what it inherits from where',
    input: z.strictObject({ folder }),
    output: z.object({
      own: table,
      inherited: table.describe('What would be in force if the section set nothing'),
      sources: z.record(z.string(), z.enum(SOURCES)),
      fault: z.string().nullable().describe("Why the repository's own settings could not be read"),
    }),
    handle: async (context, { folder }) => readLayers(context, (await sectionOf(context, folder)).project),
  }),

  'config.choices': defineOperation({
    summary: 'List the engines that are ready, the models that each is known to take, the agents and the hosts',
    input: z.strictObject({ folder, env: inputs.env }),
    output: z.object({
      engines: z.array(z.object({ id: z.string(), models: z.array(z.string()) })),
      usualEngine: z.string().nullable().describe('That of a job which names none'),
      agents: z.array(z.object({ name: z.string(), engine: z.string().optional() })),
      hosts: z.array(z.string()),
    }),
    async handle(context: AgentContext, { folder, env }) {
      const project = folder === undefined ? undefined : await projectOrGeneral(context, folder);
      return readChoices({ context, project, env });
    },
  }),

  'config.hosts': defineOperation({
    summary: 'Name the hosts that are added, for a picker. Unlike hosts.list, it reaches none of them',
    input: z.strictObject({}),
    output: z.array(z.string()),
    handle: async ({ hosts }) => [...hosts.added.keys()],
  }),

  'config.set': defineOperation({
    summary: "Change one key of the home's config",
    input: z.strictObject({
      key,
      value: typed.describe('As typed; null removes the key'),
      was: typed.optional().describe("The section's own value when the edit began, as typed; null if it had none"),
      force: forceInput,
      folder,
      env: inputs.env,
    }),
    output: z.object({ key, value: z.unknown(), warning: z.string().optional() }),
    async handle(context: AgentContext, { key, value: typed, was, force, folder, env }) {
      const { config, store } = context;
      const { path: section, schema, project } = await sectionOf(context, folder);
      const keys = keyPath(schema, key);
      const path = [...section, ...keys];
      const parse = (text: string | null) => (text === null ? undefined : parseValue(schema, keys, text));
      const value = parse(typed);
      // Outside the lock, since a CLI may take seconds to list its models.
      const [old, next] = await Promise.all([config.read(), config.withChange(path, value)]);
      if (value !== undefined && !force) await requireKnownSettings({ context, env }, next, old);
      await inTurn('config', async () => {
        const now = { value: valueAt(await config.read(), path) };
        if (was !== undefined) requireUnchanged(key, { was: { value: parse(was) }, now, wanted: { value } });
        await config.write(path, value);
      });
      await store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'config.changed', key }));
      const warning = value === undefined ? undefined : await warningOn({ context, project, env }, keys);
      return { ...(await readKey(context, folder, key)), warning };
    },
  }),
};
