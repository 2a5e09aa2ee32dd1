// Calls over one byte stream. HTTP/2 lets them share it, and slows a sender whose reader is behind. A request and an
// answer are each some JSON, followed by any bytes.
import type { IncomingHttpHeaders, Settings } from 'node:http2';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

/** A brief with its references is the largest. */
const LONGEST_JSON_BYTES = 64 * 1024 * 1024;
const JSON_BYTES = 'x-json-bytes';

/** The usual windows of 64 KB would allow little more than 1 MB a second at a delay of 50 ms. */
export const SESSION_WINDOW_BYTES = 8 * 1024 * 1024;
export const SESSION_OPTIONS = {
  settings: { initialWindowSize: 512 * 1024 } satisfies Settings,
  maxSessionMemory: 256,
};

export function encode(value: unknown) {
  const json = Buffer.from(JSON.stringify(value ?? null));
  return { json, headers: { [JSON_BYTES]: json.length } };
}

export function send(stream: Writable, json: Buffer, bytes: Readable | undefined): void {
  if (!bytes) return void stream.end(json);
  stream.write(json);
  // A failure destroys the stream, which is how the other side learns of it.
  pipeline(bytes, stream).catch(() => {});
}

/** Leaves the bytes that follow in the stream. */
export async function readJson(stream: Readable, headers: IncomingHttpHeaders): Promise<unknown> {
  const length = Number(headers[JSON_BYTES]);
  if (!(length > 0 && length <= LONGEST_JSON_BYTES)) throw new Error('a message has no length, or is over 64 MB');
  const json = await new Promise<Buffer>((resolve, reject) => {
    const onClose = () => reject(new Error('a message was cut short'));
    function onReadable(): void {
      const chunk: Buffer | null = stream.read(length);
      if (!chunk) return;
      stream.off('readable', onReadable).off('close', onClose);
      resolve(chunk);
    }
    if (stream.destroyed) onClose();
    stream.on('readable', onReadable).on('close', onClose);
  });
  return JSON.parse(json.toString());
}
