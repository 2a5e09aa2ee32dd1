import { Refusal } from '../../../lib/refusal.ts';
import { Client, type Input, type Name, type Output, type StreamedEvent } from '../../shared/client.ts';
import { openSession, tradeForKey } from './device-key.ts';
import { readWhileInSight } from './stream.ts';

export type { Input, Name, Output, StreamedEvent };
export type Job = Output<'jobs.get'>;
export type Decision = Output<'decisions.get'>;

// Not a cookie: a browser would send that to every other port of this machine too, where agents run their servers.
const TOKEN = 'token';
export const SIGNED_OUT = 'signed-out';
export const AWAY = 'muxcrew did not answer. Agents go on.';
/** The page has these lists itself. Other advice for the shell stays, as it may be the only next step. */
const POINTER_TO_LIST =
  /\sSee: muxcrew (?:(?:\w+ )?ls(?: --all)?|inbox|research --list|(?:checkpoints|team room|wiki history) \S+)$/;

const PATIENCE_MS = 30_000;
const SLOWEST_BYTES_PER_MS = 10;

export const hasToken = () => localStorage.getItem(TOKEN) !== null;

let renewal: Promise<void> | undefined;

/** Signs in again with the browser's key, as it must after each restart of the daemon. */
function renewToken(): Promise<void> {
  renewal ??= openSession()
    .then((token) => {
      if (token) return localStorage.setItem(TOKEN, token);
      localStorage.removeItem(TOKEN);
      dispatchEvent(new Event(SIGNED_OUT));
    })
    .finally(() => (renewal = undefined));
  return renewal;
}

/** Leaves no token in the browser that would outlast the daemon. */
export async function secureToken(): Promise<void> {
  const token = localStorage.getItem(TOKEN);
  if (token) localStorage.setItem(TOKEN, await tradeForKey(token).catch(() => token));
}

async function send(path: string, init: RequestInit, mayRenew = path !== 'pair'): Promise<Response> {
  const token = localStorage.getItem(TOKEN);
  const headers = {
    ...init.headers,
    authorization: `Bearer ${token}`,
    ...(init.body && { 'content-type': 'application/json' }),
  };
  const response = await fetch(`/api/${path}`, { ...init, headers });
  if (response.status !== 401 || !mayRenew) return response;
  if (token === localStorage.getItem(TOKEN)) await renewToken();
  return hasToken() ? send(path, init, false) : response;
}

/** A successful response. A refusal is thrown with the daemon's own words. */
async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const response = await send(path, init).catch(() => undefined);
  if (response?.ok) return response;
  const refusal = await response?.json().catch(() => undefined);
  if (!refusal?.message) throw new Error(AWAY);
  throw new Refusal(refusal.code, refusal.message.replace(POINTER_TO_LIST, ''), refusal.fields);
}

/** An operation's answer, as JSON. The daemon does a request with a key only once. */
export async function post(name: string, input: unknown, key?: string): Promise<string> {
  const headers = key ? { 'idempotency-key': key } : undefined;
  const body = JSON.stringify(input);
  // A dead connection can stay silent for minutes. A call with a key can be sent again, and then waits for the first.
  const signal = key ? AbortSignal.timeout(PATIENCE_MS + Math.round(body.length / SLOWEST_BYTES_PER_MS)) : undefined;
  const response = await request(name.replaceAll('.', '/'), { method: 'POST', headers, body, signal });
  return response.text().catch(() => Promise.reject(new Error(AWAY)));
}

export const client = new Client({
  post: (name, input, options) => post(name, input, options?.key),
  stream: (path, signal) => readWhileInSight((own) => request(path, { signal: own }), signal),
  isTransient: () => true,
  retryMs: 500,
});
export const { call } = client;

export async function pair(code: string): Promise<void> {
  const name = /iPhone|iPad|Android|Mac|Windows|Linux/g;
  const system = navigator.userAgent.match(name)?.find((one, _, all) => one !== 'Linux' || all.length === 1);
  const body = JSON.stringify({
    code,
    name: `Browser on ${system ?? 'a device'}`,
    token: (await openSession().catch(() => null)) ?? localStorage.getItem(TOKEN) ?? undefined,
  });
  localStorage.setItem(TOKEN, (await (await request('pair', { method: 'POST', body })).json()).token);
  await secureToken();
}

export type App = Output<'apps.get'>;
export type Page = Output<'wiki.get'>;
