// The daemon's process. Whoever starts it may listen on an IPC channel for one `StartReport`.
import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../lib/refusal.ts';
import { createHome } from '../system/home/create.ts';
import { lockHome } from '../system/home/lock.ts';
import { locateHome } from '../system/home/paths.ts';
import type { StartReport } from '../system/process/spawn-daemon.ts';
import { openLog } from './log.ts';
import { startDaemon } from './start.ts';
import { AS_SUCCESSOR, awaitHandover, requireReadyToTakeOver, successionOperations } from './succession.ts';

/** Whatever is not done by then is taken up by the next daemon. */
const GRACEFUL_STOP_MS = 3000;

function report(message: StartReport): Promise<unknown> {
  return new Promise((resolve) => (process.connected ? process.send?.(message, resolve) : resolve(undefined)));
}

const home = locateHome();
const log = openLog();
// A connection that dies can reject a promise which nobody awaits any more. All state is in Postgres, so carry on.
process.on('unhandledRejection', (error) => log.error({ error: messageOf(error) }, 'unhandled rejection'));

try {
  createHome(home);
  const isSuccessor = process.argv.includes(AS_SUCCESSOR);
  if (isSuccessor) await requireReadyToTakeOver(home);
  if (!lockHome(home, isSuccessor ? process.ppid : undefined)) {
    await report({ outcome: 'taken' });
    process.exit(0);
  }
  const [handover] = isSuccessor ? await Promise.all([awaitHandover(), report({ outcome: 'ready' })]) : [];
  const daemon = await startDaemon(home, log, successionOperations({ ...process.env }, retire), handover);
  const stop = () => Promise.race([daemon.stop(), sleep(GRACEFUL_STOP_MS)]);
  const quit = () => stop().finally(() => process.exit(0));
  function retire(successor: ChildProcess): void {
    log.info({ successor: successor.pid }, 'handing over');
    void stop().finally(() => successor.send(daemon.handover(), () => process.exit(0)));
  }
  process.once('SIGTERM', quit).once('SIGINT', quit);
  log.info('ready');
  await report({ outcome: 'ready' });
} catch (error) {
  log.fatal({ error: messageOf(error) }, 'cannot start');
  await report({ outcome: 'failed', message: messageOf(error) });
  process.exit(1);
}
