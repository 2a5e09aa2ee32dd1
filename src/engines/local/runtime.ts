import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Refusal } from '../../lib/refusal.ts';
import type { Environment } from '../../system/process/environment.ts';
import { connectAcp } from '../acp/connect.ts';
import type { Engine, Launch } from '../contract.ts';
import { versionIn } from '../describe.ts';
import { dialectFor, OPENCODE_FILES, opencode } from '../opencode/engine.ts';
import { settingsFor } from '../opencode/settings.ts';

/** OpenCode's own instructions and tools take about half of this before any work starts. */
const SMALLEST_CONTEXT = 16_000;
const TIMEOUT_MS = 5000;

export interface LocalModel {
  id: string;
  /** Undefined where the runtime does not tell. */
  callsTools?: boolean;
  context?: number;
}

/** A server for models on the person's own machine. */
export interface Runtime {
  id: string;
  name: string;
  program: string;
  /** The variable that holds its address, and the port if that names none. */
  hostVariable: string;
  port: number;
  installHint: string;
  startHint: string;
  downloadHint: string;
  contextHint: string;
  list(get: Get): Promise<LocalModel[]>;
}

export type Get = <Body>(path: string, body?: object) => Promise<Body>;

/** OpenCode, with the runtime as its only provider. */
export function localEngine(runtime: Runtime): Engine {
  const { id, name } = runtime;
  const list = (env: Environment) => runtime.list(getter(originOf(runtime, env)));
  const settings = (launch: Launch, env: Environment) =>
    settingsFor(qualified(launch), env, {
      enabled_providers: [id],
      provider: {
        [id]: {
          npm: '@ai-sdk/openai-compatible',
          name,
          options: { baseURL: `${originOf(runtime, env)}/v1` },
          models: { [launch.model ?? '']: {} },
        },
      },
    });
  const notRunning = (env: Environment) =>
    `${name}'s server is not running at ${originOf(runtime, env)}. ${runtime.startHint}`;
  const qualified = (launch: Launch) => ({ ...launch, model: `${id}/${launch.model}` });

  return {
    ...opencode,
    id,
    name,
    can: { ...opencode.can, images: false },
    probesUninstalled: true,
    modelsByPrice: undefined,

    async probe({ env, isInstalled, run }) {
      const models = await list(env).catch(() => undefined);
      const unusable = (fault: string) => ({
        fault,
        isInstalled: hasProgram || models !== undefined,
        version: null,
        isLoggedIn: null,
        login: null,
      });
      const hasProgram = (env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, runtime.program)));
      if (!models && !hasProgram) return unusable(`${name} is not installed. ${runtime.installHint}`);
      if (!models) return unusable(notRunning(env));
      if (!isInstalled)
        return unusable(`${name} runs, but OpenCode, which drives its models, is missing. ${opencode.installHint}`);
      if (models.length === 0) return unusable(`${name} has no model. ${runtime.downloadHint}`);
      return { version: versionIn((await run(['--version'])).stdout), isLoggedIn: true, login: 'local' };
    },

    models: async ({ env }) => (await list(env)).map((model) => model.id),

    async chooseModel({ env }, wanted) {
      const models = await list(env).catch(() => {
        throw new Refusal('unavailable', notRunning(env));
      });
      const model = wanted
        ? models.find((one) => [wanted, `${wanted}:latest`].includes(one.id))
        : (models.find((one) => !whyUnusable(runtime, one)) ?? models[0]);
      if (!model) throw new Refusal('conflict', `${name} has no model "${wanted}". See: muxcrew models ${id}`);
      const objection = whyUnusable(runtime, model);
      if (objection) throw new Refusal('conflict', objection);
      return model.id;
    },

    ...OPENCODE_FILES,
    command: (launch, env) => ({ args: ['acp'], env: settings(launch, env) }),
    connect: (host, launch, env) => connectAcp(host, qualified(launch), env, { ...dialectFor(launch), isFree: true }),
    takeOver: (launch, env) => ({ args: ['--session', launch.sessionId ?? ''], env: settings(launch, env) }),
  };
}

function whyUnusable(runtime: Runtime, { id, callsTools, context }: LocalModel): string | undefined {
  if (callsTools === false)
    return `${id} has no tool calling, so it cannot edit files or run commands. Choose another: muxcrew models ${runtime.id}`;
  if (context === undefined || context >= SMALLEST_CONTEXT) return undefined;
  return `${id} has a context of ${context} tokens, which is too small: an agent needs ${SMALLEST_CONTEXT} or more. ${runtime.contextHint}`;
}

function originOf({ hostVariable, port }: Runtime, env: Environment): string {
  const host = (env[hostVariable] || '127.0.0.1').replace(/\/+$/, '');
  if (host.includes('://')) return host;
  return `http://${/:\d+$/.test(host) ? host : `${host}:${port}`}`;
}

function getter(origin: string): Get {
  return async <Body>(path: string, body?: object) => {
    const response = await fetch(origin + path, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${origin}${path} answered ${response.status}`);
    return (await response.json()) as Body;
  };
}
