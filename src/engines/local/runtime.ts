import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { Environment } from '../../system/process/environment.ts';
import { connectAcp } from '../acp/connect.ts';
import type { Engine, Launch, ServedModel } from '../contract.ts';
import { versionIn } from '../describe.ts';
import { dialectFor, OPENCODE_FILES, opencode } from '../opencode/engine.ts';
import { settingsFor } from '../opencode/settings.ts';
import { callerOf, type LocalModel, originOf, type Runtime, SMALLEST_CONTEXT } from './server.ts';

/** Enough for real work, and little enough for a laptop's memory. */
const USUAL_CONTEXT = 32_768;

/** OpenCode, with the runtime as its only provider. */
export function localEngine(runtime: Runtime): Engine {
  const { id, name } = runtime;
  const list = (env: Environment) =>
    runtime.list(callerOf(runtime, env)).catch((error) => {
      throw error instanceof Refusal ? error : new Refusal('unavailable', notRunning(env));
    });
  const settings = (launch: Launch, env: Environment) =>
    settingsFor(qualified(launch), env, {
      enabled_providers: [id],
      provider: {
        [id]: {
          npm: '@ai-sdk/openai-compatible',
          name,
          options: {
            baseURL: `${originOf(runtime, env)}/v1`,
            apiKey: env[runtime.tokenVariable ?? ''] && `{env:${runtime.tokenVariable}}`,
          },
          models: { [launch.model ?? '']: entryOf(launch) },
        },
      },
    });
  const notRunning = (env: Environment) =>
    `${name}'s server is not running at ${originOf(runtime, env)}. ${runtime.startHint}`;
  const qualified = (launch: Launch) => ({ ...launch, model: `${id}/${launch.model}` });

  const inTurn = createKeyedLock();

  async function prepare(env: Environment, wanted: string): Promise<ServedModel> {
    const { context: most, isReady, remoteHost } = (await list(env)).find((one) => one.id === wanted) ?? {};
    if (isReady || remoteHost) return { id: wanted, context: most, remoteHost };
    const wished = Math.max(USUAL_CONTEXT, Number(env[runtime.contextVariable ?? '']) || 0);
    const context = Math.min(wished, most ?? wished);
    const served = await runtime.withContext(callerOf(runtime, env), wanted, context).catch((error) => {
      const cause = `${wanted} could not be given a context of ${context} tokens, so its prompts would be cut.`;
      throw new Refusal('unavailable', `${cause} ${messageOf(error)}\n${runtime.contextHint}`);
    });
    return { id: served, context };
  }

  return {
    ...opencode,
    id,
    name,
    can: { ...opencode.can, images: false },
    probesUninstalled: true,
    modelsByPrice: undefined,
    // They are listed as OpenCode's.
    conversations: undefined,

    async probe({ env, isInstalled, run }) {
      const models = await list(env).catch(messageOf);
      const hasProgram = (env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, runtime.program)));
      const isThere = hasProgram || models !== notRunning(env);
      const unusable = (fault: string) => ({
        fault,
        isInstalled: isThere,
        version: null,
        isLoggedIn: null,
        login: null,
      });
      if (!isThere)
        return unusable(
          `${name} is not installed, and no server answers at ${originOf(runtime, env)}. ${runtime.installHint}`,
        );
      if (typeof models === 'string') return unusable(models);
      if (!isInstalled)
        return unusable(`${name} runs, but OpenCode, which drives its models, is missing. ${opencode.installHint}`);
      if (models.length === 0) return unusable(`${name} has no model. ${runtime.downloadHint}`);
      return { version: versionIn((await run(['--version'])).stdout), isLoggedIn: true, login: 'local' };
    },

    models: async ({ env }) => (await list(env)).map((model) => model.id),

    remoteModels: async ({ env }) =>
      Object.fromEntries((await list(env)).flatMap(({ id, remoteHost }) => (remoteHost ? [[id, remoteHost]] : []))),

    async chooseModel({ env }, wanted) {
      const models = await list(env);
      const own = models.filter(({ remoteHost }) => !remoteHost);
      const model = wanted
        ? models.find((one) => [wanted, `${wanted}:latest`].includes(one.id))
        : (own.find((one) => !whyUnusable(runtime, one)) ?? own[0]);
      if (!model && !wanted)
        throw new Refusal(
          'conflict',
          `${name} has no model on this machine. ${runtime.downloadHint}, or name one in the cloud with --model.`,
        );
      if (!model) throw new Refusal('conflict', `${name} has no model "${wanted}". See: muxcrew models ${id}`);
      const objection = whyUnusable(runtime, model);
      if (objection) throw new Refusal('conflict', objection);
      return model.id;
    },

    // In turn, so that two jobs do not both load one model.
    prepareModel: ({ env }, wanted) => inTurn(wanted, () => prepare(env, wanted)),

    ...OPENCODE_FILES,
    command: (launch, env) => ({ args: ['acp'], env: settings(launch, env) }),
    connect: (host, launch, env) =>
      connectAcp(host, qualified(launch), env, { ...dialectFor(launch), isFree: !launch.served?.remoteHost }),
    takeOver: (launch, env) => ({ args: ['--session', launch.sessionId ?? ''], env: settings(launch, env) }),
  };
}

/** OpenCode compacts a conversation only if it knows the limit. */
function entryOf({ served }: Launch): object {
  const { id, context } = served ?? {};
  return { id, limit: context && { context, output: Math.min(8192, Math.floor(context / 4)) } };
}

function whyUnusable(runtime: Runtime, { id, callsTools, context }: LocalModel): string | undefined {
  if (callsTools === false)
    return `${id} has no tool calling, so it cannot edit files or run commands. Choose another: muxcrew models ${runtime.id}`;
  if (context === undefined || context >= SMALLEST_CONTEXT) return undefined;
  return `${id} has a context of ${context} tokens, which is too small: an agent needs ${SMALLEST_CONTEXT} or more. ${runtime.contextHint}`;
}
