import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../lib/refusal.ts';
import { Channel } from '../../system/channel/client.ts';
import type { Home } from '../../system/home/paths.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { Route } from '../../system/remote/route.ts';
import { startWorker, workerCommand } from '../../system/remote/start-worker.ts';
import type { HomeConfig } from '../config/home-config.ts';
import { Connection } from './connection.ts';
import { hostOfMachine } from './names.ts';
import { RemoteClis } from './remote-clis.ts';
import { RemoteMachine } from './remote-machine.ts';

export interface Connected {
  machine: RemoteMachine;
  /** Gives the reason, in a sentence. */
  closed: Promise<string>;
  close(): void;
}

export const idOfHome = (home: Home) => readFileSync(home.id, 'utf8').trim();

/** Starts this release's worker on a machine, installing it there if need be. `env` is for ssh or nomad here. */
export async function connect(
  home: Home,
  config: HomeConfig,
  name: string,
  route: Route,
  env: Environment,
): Promise<Connected> {
  const started = await startWorker(route, { homeId: idOfHome(home), env });
  const channel = new Channel(started.stream);
  const worker = new Connection(hostOfMachine(name), channel);
  const closed = Promise.race([
    started.closed,
    // ssh's own words come a moment after its output has ended.
    channel.closed.then(() =>
      channel.hasFallenSilent ? 'It has stopped answering.' : sleep(500, 'The link has dropped.'),
    ),
  ]).finally(() => {
    channel.close();
    started.close();
  });
  const hello = await worker.call('hello', null).catch(async (error) => {
    const wasOpen = worker.isOpen;
    channel.close();
    throw wasOpen ? error : new Refusal('unavailable', await closed);
  });
  const clis = new RemoteClis(worker, async () => (await config.current()).engines ?? {});
  const machine = new RemoteMachine(name, home, worker, clis, {
    ...{ node: started.node, install: started.install, home: started.home, ...hello },
    command: (args, isTerminal) => workerCommand(route, started, args, { isTerminal }),
  });
  return { machine, closed, close: () => channel.close() };
}
