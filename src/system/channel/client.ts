import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from 'node:http2';
import type { Duplex, Readable } from 'node:stream';
import { Refusal } from '../../lib/refusal.ts';
import { clipMiddle } from '../../lib/text/clip.ts';
import { dropAtEnd } from './hang-up.ts';
import { encode, readJson, SESSION_OPTIONS, SESSION_WINDOW_BYTES, send } from './message.ts';

const PING_MS = 5000;
/** It is counted in pings and not by the clock, so a machine that has slept gives the other side its full time. */
const MOST_SILENT_PINGS = 4;

/** The calling side of a connection. It hangs up when the other side falls silent. */
export class Channel {
  readonly closed: Promise<void>;
  hasFallenSilent = false;
  private readonly session: ClientHttp2Session;

  constructor(connection: Duplex) {
    const session = connect('http://worker', { ...SESSION_OPTIONS, createConnection: () => connection });
    this.session = session.on('error', () => {});
    dropAtEnd(connection, session);
    session.on('connect', () => session.destroyed || session.setLocalWindowSize(SESSION_WINDOW_BYTES));
    let silentPings = 0;
    let written = 0;
    const timer = setInterval(() => {
      if (session.destroyed) return;
      // On a slow line a ping waits behind a large upload, which shows by its progress that it is being read.
      const { bytesWritten } = session.socket;
      if (bytesWritten - written > 16_384) silentPings = 0;
      written = bytesWritten;
      this.hasFallenSilent = ++silentPings > MOST_SILENT_PINGS;
      if (this.hasFallenSilent) this.close();
      else session.ping(() => {});
    }, PING_MS).unref();
    connection.on('data', () => (silentPings = 0));
    this.closed = new Promise<void>((resolve) => {
      session.on('close', resolve);
      connection.on('close', resolve);
    }).then(() => {
      clearInterval(timer);
      this.close();
    });
  }

  get isOpen(): boolean {
    return !this.session.destroyed && !this.session.closed;
  }

  /** The caller reads the answer's bytes from `stream`, or resumes it. A stream that ends may have been cut short. */
  async call(name: string, input: unknown, bytes?: Readable, longestSilenceMs?: number) {
    const { json, headers } = encode(input);
    const stream = this.session.request({ ':method': 'POST', ':path': `/${name}`, ...headers });
    if (longestSilenceMs)
      stream.setTimeout(longestSilenceMs, () => stream.destroy(new Error('it has stopped answering')));
    send(stream, json, bytes);
    try {
      const response = await new Promise<IncomingHttpHeaders>((resolve, reject) =>
        stream
          .on('response', resolve)
          .on('error', reject)
          .on('close', () => reject(new Error('it gave no answer'))),
      );
      const output = await readJson(stream, response);
      if (Number(response[':status']) === 200) return { output, stream };
      const { code, message } = Object(output);
      throw new Refusal(
        code === 'conflict' || code === 'invalid' ? code : 'unavailable',
        clipMiddle(String(message), 8000),
      );
    } catch (error) {
      stream.destroy();
      throw error;
    }
  }

  close(): void {
    this.session.destroy();
  }
}
