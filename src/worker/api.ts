// The socket that runners and agents' tools take for the daemon's.
import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { routeOf } from '../core/api/transport.ts';
import type { Answer, Requests } from '../core/hosts/protocol.ts';
import { newId } from '../lib/ids.ts';
import type { Home } from '../system/home/paths.ts';
import type { Environment } from '../system/process/environment.ts';
import { liveRuns, ticketOf } from './runs.ts';

type Reply = Omit<Requests['answerToolCall'], 'id'>;

const refusal = (status: number, code: string, message: string): Reply => ({
  status,
  body: JSON.stringify({ code, message }),
});

/** It answers for the environment itself, and keeps each call of a tool until the daemon fetches it. */
export async function serveRunners(home: Home, loginEnvironment: () => Promise<Environment>) {
  const waiting: Answer<'nextToolCall'>[] = [];
  const replies = new Map<string, (reply: Reply) => void>();
  let onCall = () => {};

  async function answer(request: IncomingMessage): Promise<Reply> {
    const [token, route] = [request.headers.authorization?.replace(/^Bearer /, '') ?? '', request.url ?? ''];
    const body = await text(request);
    if (route === routeOf('runs.environment'))
      return liveRuns(home).some((runId) => ticketOf(home, runId)?.api.token === token)
        ? { status: 200, body: JSON.stringify(await loginEnvironment()) }
        : refusal(401, 'unauthorized', 'That token is of no run on this host.');
    if (!/^\/api\/tools\/[a-z_]{1,64}$/.test(route) || token.length > 300)
      return refusal(403, 'forbidden', "On a host, only an agent's tools can be called.");
    const id = newId(16);
    waiting.push({ id, route, token, body });
    onCall();
    return new Promise((resolve) => replies.set(id, resolve));
  }

  const server = createServer(async (request, response) => {
    const { status, body } = await answer(request).catch((error) => refusal(500, 'internal', String(error)));
    response
      .writeHead(status, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) })
      .end(body);
  });
  rmSync(home.apiSocket, { force: true });
  await once(server.listen(home.apiSocket), 'listening');
  chmodSync(home.apiSocket, 0o600);

  return {
    async nextToolCall(_input: null, _stream: Readable) {
      while (waiting.length === 0) await new Promise<void>((resolve) => (onCall = resolve));
      return waiting.shift();
    },
    answerToolCall({ id, ...reply }: Requests['answerToolCall']) {
      replies.get(id)?.(reply);
      replies.delete(id);
    },
  };
}
