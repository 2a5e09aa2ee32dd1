import { once } from 'node:events';
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';

export const ACK_MS = 3000;

export class Refusal extends Error {
  constructor(code, status = 400) {
    super(String(code));
    Object.assign(this, { code, status });
  }
}

/** Refuses a value that is longer than a platform takes, or with `least` shorter. */
export function limit(what, value, most, least = 0) {
  const length = value?.length ?? 0;
  if (length > most || length < least) throw new Refusal(`${what}: ${length} is not within ${least} to ${most}`);
}

export function requireUnique(what, ids) {
  if (new Set(ids).size < ids.length) throw new Refusal(`${what}: not unique`);
}

/** Every object within a value. */
export const nodesOf = (value) =>
  value && typeof value === 'object' ? [value, ...Object.values(value).flatMap(nodesOf)] : [];

/** What both stand-ins share: an HTTP server and a WebSocket server on loopback, that can be made to fail. */
export class StandIn {
  /** Requests that broke one of the platform's rules. */
  rejected = [];
  /** Mentions that would have notified a whole channel. */
  pings = [];
  calls = [];
  downloads = new Map();
  onPost = () => {};
  private faults = [];
  private port = 0;
  private http = createServer((request, response) => this.serve(request, response).catch(() => response.destroy()));
  sockets = new WebSocketServer({ server: this.http }).on('connection', (socket) =>
    this.greet(socket.on('error', () => {})),
  );

  get origin() {
    return `http://127.0.0.1:${this.port}`;
  }

  async up() {
    await once(this.http.listen(this.port, '127.0.0.1'), 'listening');
    this.port = this.http.address().port;
    return this;
  }

  async down() {
    const closed = new Promise((resolve) => this.http.close(resolve));
    this.drop();
    this.http.closeAllConnections();
    await closed;
  }

  drop() {
    for (const socket of this.sockets.clients) socket.terminate();
  }

  /** For the next call of a kind (`post`, `edit` or `upload`): `{retryAfter}`, `{refuses}`, or that it is done and `{neverAnswers}`. */
  failNext(kind, fault) {
    this.faults.push({ kind, ...fault });
  }

  private async serve(request, response) {
    const url = new URL(request.url, this.origin);
    if (this.downloads.has(url.pathname))
      return response.writeHead(this.mayDownload(request) ? 200 : 403).end(this.downloads.get(url.pathname));
    const body = new Response(Buffer.concat(await request.toArray()), {
      headers: { 'content-type': request.headers['content-type'] ?? '' },
    });
    const call = await this.read(request, url, body);
    const index = this.faults.findIndex(({ kind }) => call.kinds.includes(kind));
    const [fault = {}] = index === -1 ? [] : this.faults.splice(index, 1);
    this.calls.push({ kinds: call.kinds, at: performance.now(), fault });
    const send = ([status, value], headers) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));

    if (fault.retryAfter)
      return send([429, { ok: false, error: 'ratelimited', retry_after: fault.retryAfter }], {
        'retry-after': fault.retryAfter,
      });
    if (fault.refuses) return send(this.toError(this.forbidden()));
    try {
      const result = call.perform();
      if (!fault.neverAnswers) send([200, result ?? {}]);
    } catch (error) {
      if (!error.isExpected) this.rejected.push(`${url.pathname}: ${error.message}`);
      send(this.toError(error));
    }
  }
}

/** A refusal that a bot may rightly run into. */
export const expected = (code, status) => Object.assign(new Refusal(code, status), { isExpected: true });
