import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Environment } from '../../system/process/environment.ts';

/** OpenCode's own instructions and tools take about half of this before any work starts. */
export const SMALLEST_CONTEXT = 16_000;
const TIMEOUT_MS = 5000;

export interface LocalModel {
  id: string;
  /** Undefined where the runtime does not tell. */
  callsTools?: boolean;
  /** The most that it can be given. */
  context?: number;
  /** Whether it has that context already, and keeps it. */
  isReady?: boolean;
  /** Where it runs, if not on this machine. */
  remoteHost?: string;
}

/** A server for models on the person's own machine. */
export interface Runtime {
  id: string;
  name: string;
  program: string;
  /** The variable that holds its address, and the port if that names none. */
  hostVariable: string;
  port: number;
  tokenVariable?: string;
  /** The variable in which a person asks it for a larger context. */
  contextVariable?: string;
  installHint: string;
  startHint: string;
  downloadHint: string;
  contextHint: string;
  list(call: Call): Promise<LocalModel[]>;
  /** Gives a model a context of this size, and the name to ask for it by. */
  withContext(call: Call, id: string, tokens: number): Promise<string>;
}

/** With `body`, it is a POST. A server that answers with an error gives a refusal. */
export type Call = <Body>(path: string, body?: object, timeoutMs?: number) => Promise<Body>;

export function originOf({ hostVariable, port }: Runtime, env: Environment): string {
  const host = (env[hostVariable] || '127.0.0.1').replace(/\/+$/, '');
  if (host.includes('://')) return host;
  return `http://${/:\d+$/.test(host) ? host : `${host}:${port}`}`;
}

export function callerOf(runtime: Runtime, env: Environment): Call {
  const { name, tokenVariable } = runtime;
  const [origin, token] = [originOf(runtime, env), env[tokenVariable ?? '']];
  return async <Body>(path: string, body?: object, timeoutMs = TIMEOUT_MS) => {
    const response = await fetch(origin + path, {
      signal: AbortSignal.timeout(timeoutMs),
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (response.ok) return (await response.json()) as Body;
    const cause =
      response.status === 401 && tokenVariable
        ? `${token ? 'it refuses the token' : 'it needs a token'}. Make one in its server's settings, and export it as ${tokenVariable}.`
        : shorten(await response.text(), 300);
    throw new Refusal('unavailable', `${name} at ${origin} answered ${response.status}: ${cause}`);
  };
}
