import { type IncomingMessage, request } from 'node:http';
import { connect } from 'node:net';
import { errorCode, Refusal, type RefusalCode } from '../refusal.ts';
import { parseObject } from '../text/lines.ts';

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
}

/** `jobs.list` is served at `/api/jobs/list`. */
export function routeOf(operation: string): string {
  return `/api/${operation.replaceAll('.', '/')}`;
}

export async function post(address: Address, operation: string, input: unknown): Promise<unknown> {
  return JSON.parse(await readBody(await send(address, routeOf(operation), JSON.stringify(input))));
}

/** A successful response. The daemon's refusals are thrown as such; a request with no body is a GET. */
export async function send(
  address: Address,
  path: string,
  body?: string,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const headers = {
    host: 'localhost',
    authorization: `Bearer ${address.token}`,
    ...(body !== undefined && { 'content-type': 'application/json' }),
    ...(address.name && { 'x-muxcrew-name': Buffer.from(address.name).toString('base64') }),
    ...(address.surface && { 'x-muxcrew-surface': address.surface }),
    ...(address.release && { 'x-muxcrew-release': address.release }),
  };
  // Left to itself, http sets up a connection pool, which takes a quarter as long as starting Node.
  const createConnection = () => connect(address.socket);
  const options = {
    createConnection,
    setHost: false,
    path,
    method: body === undefined ? 'GET' : 'POST',
    headers,
    signal,
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    request(options, resolve).on('error', reject).end(body),
  );
  if (response.statusCode === 200) return response;
  const { code, message } = parseObject(await readBody(response)) ?? {};
  throw new Refusal(
    (code ?? 'unavailable') as RefusalCode,
    String(message ?? `The daemon answered ${response.statusCode}.`),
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

function readBody(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  return new Promise((resolve, reject) => {
    response.on('data', (chunk) => chunks.push(chunk));
    response.on('end', () => resolve(Buffer.concat(chunks).toString()));
    response.on('error', reject);
  });
}
