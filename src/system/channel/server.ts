import { createServer } from 'node:http2';
import type { Duplex, Readable } from 'node:stream';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { dropAtEnd } from './hang-up.ts';
import { encode, readJson, SESSION_OPTIONS, SESSION_WINDOW_BYTES, send } from './message.ts';

/** An answer with bytes after it. */
export class WithBytes<Output> {
  readonly output: Output;
  readonly bytes: Readable | undefined;

  constructor(output: Output, bytes: Readable | undefined) {
    this.output = output;
    this.bytes = bytes;
  }
}

/** `stream` gives the bytes that follow the input, and closes when the caller hangs up. */
type Handler = (input: never, stream: Readable) => unknown;

/** Answers the calls that come over `connection`, and resolves when that has closed. */
export function serveCalls(
  connection: Duplex,
  handlers: Record<string, Handler>,
  explain = (error: unknown) => error,
): Promise<void> {
  const server = createServer(SESSION_OPTIONS);
  server.on('stream', async (stream, request) => {
    stream.on('error', () => {});
    function answer(status: number, output: unknown, bytes?: Readable): void {
      if (stream.destroyed || stream.closed) return void bytes?.destroy();
      const { json, headers } = encode(output);
      stream.respond({ ':status': status, ...headers });
      send(stream, json, bytes);
      if (!bytes) stream.resume();
    }
    try {
      const name = String(request[':path']).slice(1);
      if (!Object.hasOwn(handlers, name)) throw new Error(`There is no call ${name}.`);
      const result = await (handlers[name] as Handler)((await readJson(stream, request)) as never, stream);
      if (result instanceof WithBytes) answer(200, result.output, result.bytes);
      else answer(200, result);
    } catch (thrown) {
      const error = explain(thrown);
      answer(500, { code: error instanceof Refusal ? error.code : 'unavailable', message: messageOf(error) });
    }
  });
  return new Promise((resolve) => {
    server.on('session', (session) => {
      session.on('close', resolve).setLocalWindowSize(SESSION_WINDOW_BYTES);
      dropAtEnd(connection, session);
    });
    server.emit('connection', connection);
  });
}
