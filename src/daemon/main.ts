// The daemon's process. Whoever starts it may listen on an IPC channel for one `StartReport`.
import { setTimeout as sleep } from 'node:timers/promises';
import { destination, pino, stdTimeFunctions } from 'pino';
import { createHome } from '../home/create.ts';
import { lockHome } from '../home/lock.ts';
import { locateHome } from '../home/paths.ts';
import { messageOf } from '../refusal.ts';
import { startDaemon } from './start.ts';

/** `taken` means that another daemon has this home. */
export type StartReport = { outcome: 'ready' | 'taken' } | { outcome: 'failed'; message: string };

/** Whatever is not done by then is taken up by the next daemon. */
const GRACEFUL_STOP_MS = 3000;

function report(message: StartReport): Promise<unknown> {
  return new Promise((resolve) => (process.connected ? process.send?.(message, resolve) : resolve(undefined)));
}

const home = locateHome();
const log = pino(
  { base: { pid: process.pid }, timestamp: stdTimeFunctions.isoTime },
  destination({ fd: 1, sync: true }),
);
// A connection that dies can reject a promise which nobody awaits any more. All state is in Postgres, so carry on.
process.on('unhandledRejection', (error) => log.error({ error: messageOf(error) }, 'unhandled rejection'));

try {
  createHome(home);
  if (!lockHome(home)) {
    await report({ outcome: 'taken' });
    process.exit(0);
  }
  const daemon = await startDaemon(home, log);
  const stop = () => Promise.race([daemon.stop(), sleep(GRACEFUL_STOP_MS)]).finally(() => process.exit(0));
  process.once('SIGTERM', stop).once('SIGINT', stop);
  log.info('ready');
  await report({ outcome: 'ready' });
} catch (error) {
  log.fatal({ error: messageOf(error) }, 'cannot start');
  await report({ outcome: 'failed', message: messageOf(error) });
  process.exit(1);
}
