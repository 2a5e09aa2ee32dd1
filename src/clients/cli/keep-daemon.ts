import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDisconnected } from '../../core/api/transport.ts';
import { lockHolder } from '../../system/home/lock.ts';
import { readServiceEnvironment } from '../../system/home/service-environment.ts';
import { seemsRunning } from '../../system/process/identity.ts';
import { Session } from './session.ts';

const POLL_MS = 500;

/**
 * Stands in front of the daemon for a service manager, which must follow one process: the daemon may have been
 * started by a command, and an upgrade replaces it.
 */
export async function keepDaemon({ home, isJson }: Session, stopsEverything: boolean): Promise<void> {
  Object.assign(process.env, readServiceEnvironment(home));
  const session = new Session(isJson);
  let isToldToStop = false;
  for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => (isToldToStop = true));
  const waitWhile = async (condition: () => boolean) => {
    while (!isToldToStop && condition()) await sleep(POLL_MS);
  };
  // A daemon that is dying may still take the connection.
  const start = () =>
    session.call('daemon.status', {}).catch((error) => (isDisconnected(error) ? undefined : Promise.reject(error)));
  // Only a daemon that was asked to stop removes its socket.
  const isWanted = () => existsSync(home.apiSocket);

  await start();
  while (!isToldToStop) {
    // It may also be a restore, or a successor that does not listen yet.
    const holder = lockHolder(home);
    if (holder) {
      if (isWanted()) session.tell(`The daemon runs (pid ${holder.pid}). Its log is ${home.log}`);
      await waitWhile(() => seemsRunning(holder));
    } else if (isWanted()) await start();
    else if (!stopsEverything) return;
    else {
      // This is a container's first process, and its end would be that of the agents.
      session.tell('The daemon was stopped. Any command starts it again.');
      await waitWhile(() => !isWanted());
    }
  }
  await (await import('./local/shutdown.ts')).shutDown(home, stopsEverything);
}
