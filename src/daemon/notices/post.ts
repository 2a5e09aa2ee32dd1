import { unescape as unescapeUrl } from 'node:querystring';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { WebContext } from '../web/listener.ts';
import { headingOf, type Notice } from './notice.ts';

const SEND_MS = 10_000;

/** Gives the status of the response. It follows no redirect. */
export async function post(address: URL, headers: HeadersInit, body: BodyInit | null): Promise<number> {
  const signal = AbortSignal.timeout(SEND_MS);
  const response = await fetch(address, { method: 'POST', redirect: 'manual', signal, headers, body }).catch(
    (error) => {
      throw new Refusal('unavailable', `${address.host} cannot be reached: ${messageOf(error.cause ?? error)}`);
    },
  );
  await response.body?.cancel();
  return response.status;
}

export const isSuccess = (status: number) => status >= 200 && status < 300;

/** Sends a notice to the address that the config has for ntfy or the webhook. */
export async function postNotice(context: WebContext, target: 'ntfy' | 'webhook', notice: Notice): Promise<void> {
  const { path, ...fields } = notice;
  const address = new URL((await context.config.current()).notices?.[target] ?? '');
  const url = `${(await context.page.status(context)).url ?? ''}${path}`;
  if (target === 'ntfy')
    for (const [name, value] of Object.entries({ title: headingOf(notice), click: url }))
      address.searchParams.set(name, value);
  const headers = new Headers(target === 'webhook' ? { 'content-type': 'application/json' } : {});
  if (address.username || address.password) {
    const login = Buffer.from(unescapeUrl(`${address.username}:${address.password}`));
    headers.set('authorization', `Basic ${login.toString('base64')}`);
    Object.assign(address, { username: '', password: '' });
  }
  const status = await post(address, headers, target === 'ntfy' ? notice.message : JSON.stringify({ ...fields, url }));
  if (!isSuccess(status))
    throw new Refusal('unavailable', `${address.host} answered ${status}. Check notices.${target}.`);
}
