import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDisconnected } from '../api/transport.ts';
import { lockHolder } from '../home/lock.ts';
import { readServiceEnvironment } from '../home/service-environment.ts';
import { seemsRunning } from '../process/identity.ts';
import { Session } from './session.ts';

const LOOK_EVERY_MS = 500;

/**
 * Stands in front of the daemon for a service manager, which must follow one process: the daemon may have been
 * started by a command, and an upgrade replaces it.
 */
export async function keepDaemon({ home, isJson }: Session, stopsEverything: boolean): Promise<void> {
  Object.assign(process.env, readServiceEnvironment(home));
  const session = new Session(isJson);
  let isToldToStop = false;
  for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => (isToldToStop = true));

  do {
    // A daemon that is dying may still take the connection.
    await session
      .call('daemon.status', {})
      .catch((error) => (isDisconnected(error) ? undefined : Promise.reject(error)));
    const daemon = lockHolder(home);
    if (daemon) session.tell(`The daemon runs (pid ${daemon?.pid}). Its log is ${home.log}`);
    while (!isToldToStop && daemon && seemsRunning(daemon)) await sleep(LOOK_EVERY_MS);
    // Only a daemon that was asked to stop removes its socket.
  } while (!isToldToStop && (lockHolder(home) || existsSync(home.apiSocket)));

  if (isToldToStop) await (await import('./local/shutdown.ts')).shutDown(home, stopsEverything);
}
