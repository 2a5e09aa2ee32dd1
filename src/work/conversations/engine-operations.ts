import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { probeEngine, useCli } from '../../engines/probe.ts';
import { TIERS } from '../../engines/tiers.ts';
import { enginesOf, usableEngines } from './engine-choice.ts';
import { suggestedTiers } from './tiers.ts';

const optionalText = z.string().nullable();

const engineView = z.object({
  id: z.string(),
  name: z.string(),
  installed: z.boolean(),
  loggedIn: z.boolean().nullable(),
  usable: z.boolean(),
  version: optionalText,
  testedVersion: optionalText,
  login: optionalText.describe('Providers, by name and kind of login'),
  fault: optionalText,
  warning: optionalText,
  can: z.record(z.string(), z.boolean()),
});

export const engineOperations = {
  'engines.list': defineOperation({
    summary: 'Run every CLI to learn what is installed, logged in and able to do',
    input: z.strictObject({ env: inputs.env }),
    output: z.array(engineView),
    async handle(context, { env }) {
      const views = (await enginesOf(context)).map(async (engine) => {
        const { id, name, testedVersion } = engine;
        const callerEnv = await context.environments.ofCaller(env);
        const { path, isLoggedIn: loggedIn, isInstalled, ...status } = await probeEngine(engine, callerEnv);
        const can = {
          ...engine.can,
          takeOver: engine.takeOver !== undefined,
          fork: engine.copyConversation !== undefined,
          list: engine.conversations !== undefined,
        };
        const installed = isInstalled ?? path !== null;
        return { id, name, installed, loggedIn, usable: !status.fault, testedVersion, ...status, can };
      });
      return Promise.all(views);
    },
  }),

  'engines.models': defineOperation({
    summary: 'List the models of one engine, or of every usable one',
    input: z.strictObject({ engine: z.string().max(100).optional(), env: inputs.env }),
    output: z.array(
      z.object({
        engine: z.string(),
        model: z.string(),
        remoteHost: optionalText.describe('Where a local engine runs it, if not on this machine'),
      }),
    ),
    async handle(context, { engine: id, env: given }) {
      const env = await context.environments.ofCaller(given);
      const lists = (await usableEngines(context, id, env)).map((engine) =>
        useCli(engine, env, async (cli) => {
          const remote = await engine.remoteModels?.(cli);
          const models = await engine.models(cli);
          return models.map((model) => ({ engine: engine.id, model, remoteHost: remote?.[model] ?? null }));
        }),
      );
      return (await Promise.all(lists)).flat();
    },
  }),

  'engines.tiers': defineOperation({
    summary: 'Tell which model each tier stands for, on one engine or on every usable one',
    input: z.strictObject({ engine: z.string().max(100).optional(), env: inputs.env }),
    output: z.array(
      z.object({ engine: z.string(), tier: z.enum(TIERS), model: optionalText, isConfigured: z.boolean() }),
    ),
    async handle(context, { engine: id, env: given }) {
      const env = await context.environments.ofCaller(given);
      const { tiers } = await context.config.read();
      const lists = (await usableEngines(context, id, env)).map(async (engine) => {
        const own = tiers?.[engine.id] ?? {};
        const models = { ...(await suggestedTiers(context, engine, env)), ...own };
        return TIERS.map((tier) => ({
          engine: engine.id,
          tier,
          model: models[tier] ?? null,
          isConfigured: tier in own,
        }));
      });
      return (await Promise.all(lists)).flat();
    },
  }),
};
