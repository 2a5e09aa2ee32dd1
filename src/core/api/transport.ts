import type { IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import { errorCode, Refusal, type RefusalCode } from '../../lib/refusal.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { exchange } from './exchange.ts';

/** How to reach the daemon, and who asks. */
export interface Address {
  socket: string;
  token: string;
  /** Recorded with an answer, as the place where it was given. */
  surface?: string;
  /** Who gave it, if that is not the user who runs the daemon. */
  name?: string;
  /** A daemon of an older release than this one refuses, having done nothing. */
  release?: string;
  /** The daemon does a request with this key only once. */
  key?: string;
}

/** `jobs.list` is served at `/api/jobs/list`. */
export function routeOf(operation: string): string {
  return `/api/${operation.replaceAll('.', '/')}`;
}

export async function post(address: Address, operation: string, input: unknown): Promise<unknown> {
  return JSON.parse(await postForText(address, operation, input));
}

/** The operation's output, as JSON. */
export async function postForText(address: Address, operation: string, input: unknown): Promise<string> {
  const headers = { ...headersOf(address), 'content-type': 'application/json' };
  const { status, body } = await exchange(address.socket, routeOf(operation), headers, JSON.stringify(input));
  if (status !== 200) throw refusalOf(status, body);
  return body;
}

/** The successful response to a GET, to be read as it comes. */
export async function openStream(address: Address, path: string, signal?: AbortSignal): Promise<IncomingMessage> {
  const { get } = await import('node:http');
  // Left to itself, http sets up a connection pool, which takes a quarter as long as starting Node.
  const options = { createConnection: () => connect(address.socket), setHost: false, headers: headersOf(address) };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    get({ ...options, path, signal }, resolve).on('error', reject),
  );
  if (response.statusCode === 200) return response;
  throw refusalOf(response.statusCode, Buffer.concat(await response.toArray()).toString());
}

function headersOf({ token, name, surface, release, key }: Address): Record<string, string> {
  return {
    host: 'localhost',
    authorization: `Bearer ${token}`,
    ...(name && { 'x-muxcrew-name': Buffer.from(name).toString('base64') }),
    ...(surface && { 'x-muxcrew-surface': surface }),
    ...(release && { 'x-muxcrew-release': release }),
    ...(key && { 'idempotency-key': key }),
  };
}

function refusalOf(status: number | undefined, body: string): Refusal {
  const { code, message, fields } = parseObject(body) ?? {};
  return new Refusal(
    (code ?? 'unavailable') as RefusalCode,
    String(message ?? `The daemon answered ${status}.`),
    fields as Refusal['fields'],
  );
}

/** No daemon took the request, so it is safe to send again. */
export function isNotListening(error: unknown): boolean {
  return errorCode(error) === 'ENOENT' || errorCode(error) === 'ECONNREFUSED';
}

/** The daemon is away or went away, possibly after it did what was asked. */
export function isDisconnected(error: unknown): boolean {
  return isNotListening(error) || errorCode(error) === 'ECONNRESET' || errorCode(error) === 'EPIPE';
}

/** Worth trying again: the daemon, or its database, may be back in a moment. */
export function isTransient(error: unknown): boolean {
  return isDisconnected(error) || errorCode(error) === 'internal';
}
