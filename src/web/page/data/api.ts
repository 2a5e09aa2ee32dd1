import type { Input, Output, StreamedEvent } from '../../../api/client.ts';
import type { Operations } from '../../../daemon/operations.ts';

export type { Input, Output, StreamedEvent };
export type Name = keyof Operations;
export type Job = Output<'jobs.get'>;
export type Decision = Output<'decisions.get'>;

// Not a cookie: a browser would send that to every other port of this machine too, where agents run their servers.
const TOKEN = 'token';
export const SIGNED_OUT = 'signed-out';
export const AWAY = 'muxcrew did not answer. Agents go on.';
/** The page has these lists itself. Other advice for the shell stays, as it may be the only next step. */
const POINTER_TO_LIST =
  /\sSee: muxcrew (?:(?:\w+ )?ls(?: --all)?|inbox|research --list|(?:checkpoints|team room|wiki history) \S+)$/;

export const hasToken = () => localStorage.getItem(TOKEN) !== null;

/** A successful response. A refusal is thrown with the daemon's own words. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const token = localStorage.getItem(TOKEN);
  const headers = { authorization: `Bearer ${token}`, ...(init.body && { 'content-type': 'application/json' }) };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch(() => undefined);
  if (response?.ok) return response;
  if (response?.status === 401 && path !== 'pair' && token === localStorage.getItem(TOKEN)) {
    localStorage.removeItem(TOKEN);
    dispatchEvent(new Event(SIGNED_OUT));
  }
  const refusal = await response?.json().catch(() => undefined);
  throw new Error(refusal?.message?.replace(POINTER_TO_LIST, '') ?? AWAY);
}

export async function call<Operation extends Name>(
  name: Operation,
  input: Input<Operation>,
): Promise<Output<Operation>> {
  return (await request(name.replaceAll('.', '/'), { method: 'POST', body: JSON.stringify(input) })).json();
}

export async function pair(code: string): Promise<void> {
  const name = /iPhone|iPad|Android|Mac|Windows|Linux/g;
  const system = navigator.userAgent.match(name)?.find((one, _, all) => one !== 'Linux' || all.length === 1);
  const body = JSON.stringify({
    code,
    name: `Browser on ${system ?? 'a device'}`,
    token: localStorage.getItem(TOKEN) ?? undefined,
  });
  localStorage.setItem(TOKEN, (await (await request('pair', { method: 'POST', body })).json()).token);
}
