import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { z } from 'zod';
import { lastSeq, PAGE_SIZE, readEvents } from '../../system/db/events.ts';
import type { Store } from '../../system/db/store.ts';
import type { Callers } from './operation.ts';

/** Proxies cut a stream that is silent, and a page takes one for dead. */
const PULSE_MS = 20_000;

export const streamQuery = z.strictObject({
  after: z.coerce.number().int().min(0).optional(),
  jobId: z
    .string()
    .regex(/^\w{1,64}$/)
    .optional(),
  skip: z
    .string()
    .max(500)
    .transform((types) => types.split(','))
    .optional(),
  follow: z.stringbool().default(true),
});

/** Sends events from a cursor on. It reads a page only when the last is taken, so a slow client costs no memory. */
export async function streamEvents(
  store: Store,
  query: z.output<typeof streamQuery>,
  response: ServerResponse,
  { deviceId }: Callers['person'],
): Promise<void> {
  const { jobId, skip, follow } = query;
  const closed = new AbortController();
  let hasNews = true;
  let wake = () => {};
  const unlisten = store.listen((events) => {
    if (
      deviceId &&
      events.some(({ type, json }) => type.startsWith('device.') && JSON.parse(json).deviceId === deviceId)
    )
      response.destroy();
    if (jobId !== undefined && !events.some((event) => event.jobId === jobId)) return;
    hasNews = true;
    wake();
  });
  const pulse = setInterval(
    () => response.headersSent && !response.writableNeedDrain && response.write(':\n\n'),
    PULSE_MS,
  );
  response.on('close', () => {
    closed.abort();
    wake();
  });

  try {
    let after = query.after ?? (await lastSeq(store.db));
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }).flushHeaders();
    while (!closed.signal.aborted && (hasNews || follow)) {
      if (!hasNews) await new Promise<void>((resolve) => (wake = resolve));
      hasNews = false;
      const page = await readEvents(store.db, { after, jobId, skip });
      after = page.at(-1)?.seq ?? after;
      hasNews ||= page.length === PAGE_SIZE;
      const text = page.map(({ seq, json }) => `id: ${seq}\ndata: ${json}\n\n`).join('');
      if (text && !response.write(text)) await once(response, 'drain', closed);
    }
    response.end();
  } catch {
    // The client left, or the database did. Either way its cursor lets it resume.
    response.destroy();
  } finally {
    unlisten();
    clearInterval(pulse);
  }
}
