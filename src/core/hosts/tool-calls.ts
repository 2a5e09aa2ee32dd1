// An agent on another machine calls muxcrew's tools on its worker's socket. The daemon fetches those calls, and makes them.
import { and, eq } from 'drizzle-orm';
import { digestOf } from '../../lib/digest.ts';
import { messageOf } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import type { Home } from '../../system/home/paths.ts';
import { exchange } from '../api/exchange.ts';
import { isLive } from '../runs/queue.ts';
import { runs } from '../runs/tables.ts';
import type { Answer } from './protocol.ts';
import type { RemoteMachine } from './remote-machine.ts';

const MOST_AT_ONCE = 200;

/** Goes on until the connection closes. */
export async function answerToolCalls(home: Home, db: Db, { name, worker }: RemoteMachine): Promise<void> {
  const refusal = (status: number, code: string, message: string) => ({
    status,
    body: JSON.stringify({ code, message }),
  });

  async function make({ route, token, body }: Answer<'nextToolCall'>) {
    const isItsRun = and(isLive, eq(runs.machine, name), eq(runs.tokenDigest, digestOf(token)));
    if ((await db.$count(runs, isItsRun)) === 0)
      return refusal(401, 'unauthorized', 'That token is of no run on this host.');
    const headers = { host: 'localhost', authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    return exchange(home.apiSocket, route, headers, body);
  }

  const underWay = new Set<Promise<unknown>>();
  for (;;) {
    if (underWay.size >= MOST_AT_ONCE) await Promise.race(underWay);
    const call = await worker.call('nextToolCall', null);
    const answered: Promise<unknown> = make(call)
      .catch((error) => refusal(500, 'internal', messageOf(error)))
      .then(({ status, body }) => worker.call('answerToolCall', { id: call.id, status: status ?? 500, body }))
      .catch(() => {})
      .finally(() => underWay.delete(answered));
    underWay.add(answered);
  }
}
