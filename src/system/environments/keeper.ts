// The daemon's side of the process that holds the jobs' environments and the page's port. A keeper may be older than
// its daemon, so only add to `KeeperRequest`.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { installed } from '../../install.ts';
import { Refusal } from '../../lib/refusal.ts';
import { createLineSplitter } from '../../lib/text/lines.ts';
import type { Home } from '../home/paths.ts';
import type { Environment } from '../process/environment.ts';
import type { Address } from './port-holder.ts';

/** One line of JSON each. To a new connection the keeper sends all that it holds, in one line. */
export type KeeperRequest =
  | { type: 'set'; id: string; env: Environment }
  | { type: 'delete'; id: string }
  | { type: 'secrets'; values: string[] }
  /** It listens there, or nowhere, from the end of this connection on. */
  | { type: 'hold'; address?: Address }
  /** It stops listening until this connection ends. */
  | { type: 'release' }
  | { type: 'stop' };

export interface Keeper {
  /** The secrets outlast their jobs, whose logs can still be sent to chat. */
  held: { environments: Record<string, Environment>; secrets: string[] };
  send(request: KeeperRequest): void;
  /** Resolves once the keeper has let go of the port. */
  release(): Promise<unknown>;
  /** Resolves once the keeper has done all that was sent. */
  close(): Promise<unknown>;
  closed: Promise<unknown>;
}

const ANSWER_MS = 5000;

/** Connects to the home's keeper, and starts one if none answers. */
export async function openKeeper(home: Home): Promise<Keeper> {
  const running = await findKeeper(home);
  if (running) return running;
  const child = spawn(process.execPath, [installed('dist', 'keeper.js'), home.keeperSocket], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  child.stdout.destroy();
  child.unref();
  const started = await findKeeper(home);
  if (started) return started;
  throw new Refusal('unavailable', `Cannot listen on ${home.keeperSocket}. Run: muxcrew doctor`);
}

/** The environments go with it. */
export async function stopKeeper(home: Home): Promise<void> {
  const keeper = await findKeeper(home);
  keeper?.send({ type: 'stop' });
  await keeper?.closed;
}

export function findKeeper(home: Home): Promise<Keeper | undefined> {
  const socket: Socket = connect(home.keeperSocket).setTimeout(ANSWER_MS, () => socket.destroy());
  const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
  return new Promise((resolve) => {
    const lines = createLineSplitter((line) => {
      socket.setTimeout(0);
      resolve({
        held: JSON.parse(line),
        send: (request) => socket.write(`${JSON.stringify(request)}\n`),
        release() {
          socket.write('{"type":"release"}\n');
          return Promise.race([once(socket, 'data'), closed]).catch(() => {});
        },
        close() {
          socket.end().setTimeout(ANSWER_MS, () => socket.destroy());
          return closed;
        },
        closed,
      });
    });
    socket.on('data', (chunk: Buffer) => lines.push(chunk));
    void closed.then(() => resolve(undefined));
  });
}
