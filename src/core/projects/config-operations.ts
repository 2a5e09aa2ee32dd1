import { z } from 'zod';
import { defineOperation, inputs } from '../api/operation.ts';
import { keyPath, parseValue, valueAt } from '../config/keys.ts';
import { defaults, homeSettings, projectSection } from '../config/schema.ts';
import type { Context } from '../context.ts';
import { requireProject } from './find.ts';

const key = z.string().min(1).max(200);
const folder = inputs.folder.optional().describe("Given for a project's own section of the home's config");

async function sectionOf(context: Context, folder: string | undefined) {
  if (folder === undefined) return { path: [], schema: homeSettings };
  return { path: ['projects', (await requireProject(context, folder)).path], schema: projectSection };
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

  'config.set': defineOperation({
    summary: "Change one key of the home's config",
    input: z.strictObject({
      key,
      value: z.string().max(100_000).nullable().describe('As typed; null removes the key'),
      folder,
    }),
    output: z.object({ key, value: z.unknown() }),
    async handle(context, { key, value, folder }) {
      const { path, schema } = await sectionOf(context, folder);
      const keys = keyPath(schema, key);
      await context.config.write([...path, ...keys], value === null ? undefined : parseValue(schema, keys, value));
      await context.store.transact(async (tx) => tx.emit({ jobId: null }, { type: 'config.changed', key }));
      return readKey(context, folder, key);
    },
  }),
};
