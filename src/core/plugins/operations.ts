import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { Refusal } from '../../lib/refusal.ts';
import type { AgentContext } from '../agent-context.ts';
import { defineOperation, inputs } from '../api/operation.ts';
import { isOpen, recordAnswer } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import { projectOrGeneral } from '../projects/general.ts';
import { trust } from '../projects/tables.ts';
import { type Instance, PLUGIN_STATES } from './instance.ts';

const here = z.strictObject({ folder: inputs.folder.optional() });
const onePlugin = here.extend({ name: z.string().max(100) });
const names = z.array(z.string());

const pluginView = z.object({
  name: z.string(),
  path: z.string(),
  project: z.string().nullable(),
  state: z.enum(PLUGIN_STATES),
  fault: z.string().nullable(),
  digest: z.string(),
  adds: names,
  panels: names,
  commands: z.record(z.string(), z.string()),
});

function view({ name, found, project, state, fault, digest, offer }: Instance): z.infer<typeof pluginView> {
  const { engines = [], hooks = [], libraryKinds = [], documents = [], panels = [], commands = {} } = offer ?? {};
  const kinds = {
    engine: engines.map(({ id }) => id),
    tool: Object.keys(offer?.tools ?? {}),
    hook: hooks,
    loader: [...libraryKinds, ...documents],
    price: Object.keys(offer?.prices ?? {}),
    theme: Object.keys(offer?.themes ?? {}),
    panel: panels,
    command: Object.keys(commands),
  };
  const adds = Object.entries(kinds).flatMap(([kind, all]) => all.map((one) => `${kind} ${one}`));
  return {
    name,
    path: found.path,
    project: project?.path ?? null,
    state,
    fault: fault ?? null,
    digest,
    adds,
    panels,
    commands,
  };
}

async function requirePlugin(context: AgentContext, { folder, name }: z.infer<typeof onePlugin>) {
  const project = await projectOrGeneral(context, folder);
  const plugin = (await context.plugins.sync(context, project)).findLast((one) => one.name === name);
  if (!plugin) throw new Refusal('missing', `There is no plugin ${JSON.stringify(name)}. See: muxcrew plugin ls`);
  return { plugin, project };
}

export const pluginOperations = {
  'plugins.list': defineOperation({
    summary: "List the home's plugins and the project's",
    input: here,
    output: z.array(pluginView),
    handle: async (context, { folder }) =>
      (await context.plugins.sync(context, await projectOrGeneral(context, folder))).map(view),
  }),

  'plugins.check': defineOperation({
    summary: 'Load one plugin or all afresh, which switches a failed one on again',
    input: onePlugin.partial(),
    output: z.array(pluginView),
    async handle(context, { folder, name }) {
      if (name !== undefined) await requirePlugin(context, { folder, name });
      const isMeant = (one: Instance) => name === undefined || one.name === name;
      return (await context.plugins.sync(context, await projectOrGeneral(context, folder), isMeant))
        .filter(isMeant)
        .map(view);
    },
  }),

  'plugins.source': defineOperation({
    summary: "Read a plugin's files",
    input: onePlugin,
    output: pluginView.extend({ source: z.string() }),
    handle: (context, input) =>
      requirePlugin(context, input).then(({ plugin }) => ({ ...view(plugin), source: plugin.source })),
  }),

  'plugins.trust': defineOperation({
    summary: "Let a repository's plugin run, for exactly this content",
    input: onePlugin.extend({ digest: z.string().max(100) }),
    output: pluginView,
    async handle(context, { digest, ...input }, person) {
      const { plugin, project } = await requirePlugin(context, input);
      if (plugin.digest !== digest)
        throw new Refusal('conflict', `${plugin.name} has changed since you read it. Read it again.`);
      if (plugin.project)
        await context.store.transact(async (tx) => {
          await tx.db
            .insert(trust)
            .values({ projectId: project.id, digest, isTrusted: true })
            .onConflictDoUpdate({ target: [trust.projectId, trust.digest], set: { isTrusted: true } });
          const asked = and(isOpen, eq(decisions.subject, `${project.id} ${digest}`));
          await recordAnswer(tx, asked, { options: ['trust'] }, person);
        });
      return view((await requirePlugin(context, input)).plugin);
    },
  }),

  'plugins.run': defineOperation({
    summary: "Run a plugin's command",
    input: here.extend({
      command: z.string().max(100),
      args: z.array(z.string().max(1_000_000)).max(1000).default([]),
    }),
    output: z.object({ text: z.string() }),
    async handle(context, { folder, command, args }) {
      const project = await projectOrGeneral(context, folder);
      const [name = '', owner] = command.split(':').reverse();
      const all = await context.plugins.sync(context, project);
      const [plugin, ...others] = all.filter(
        (one) => Object.hasOwn(one.offer?.commands ?? {}, name) && (owner ?? one.name) === one.name,
      );
      if (!plugin)
        throw new Refusal('missing', `No plugin has a command ${JSON.stringify(command)}. See: muxcrew plugin ls`);
      if (others.length > 0) {
        const choices = [plugin, ...others].map((one) => `${one.name}:${name}`).sort();
        throw new Refusal('conflict', `Several plugins have that command. Name one: ${choices.join(', ')}`);
      }
      const result =
        (await plugin.call<string | { error?: string } | undefined>(['commands', name, 'run'], [args], project.path)) ??
        '';
      if (typeof result === 'object' && result.error) throw new Refusal('invalid', String(result.error));
      return { text: typeof result === 'string' ? result : JSON.stringify(result) };
    },
  }),

  'plugins.panel': defineOperation({
    summary: "Draw a plugin's panel, as Markdown",
    input: onePlugin.extend({ panel: z.string().max(200) }),
    output: z.object({ text: z.string() }),
    async handle(context, { panel, ...input }) {
      const { plugin, project } = await requirePlugin(context, input);
      if (!plugin.offer?.panels.includes(panel)) throw new Refusal('missing', `${plugin.name} has no panel ${panel}.`);
      return { text: String(await plugin.call(['panels', panel], [], project.path)).slice(0, 100_000) };
    },
  }),
};
