import { isDisconnected, isNotListening } from '../../core/api/transport.ts';
import { installed } from '../../install.ts';
import { until } from '../../lib/async/until.ts';
import { Refusal } from '../../lib/refusal.ts';
import { createHome } from '../../system/home/create.ts';
import { lockHolder } from '../../system/home/lock.ts';
import type { Home } from '../../system/home/paths.ts';
import { inheritable } from '../../system/process/environment.ts';
import { isRunning } from '../../system/process/identity.ts';
import { firstReport, type StartReport, spawnDaemon } from '../../system/process/spawn-daemon.ts';
import type { Client } from '../shared/client.ts';

interface Session {
  home: Home;
  client: Client;
  env: Record<string, string>;
  warn(text: string): void;
}

const START_TIMEOUT_MS = 150_000;
const THIS_INSTALL = { node: process.execPath, folder: installed() };

/** Resolves when a daemon answers: one started here, or one that another command is starting at this moment. */
export async function startDaemon(session: Session): Promise<void> {
  const { home } = session;
  createHome(home);
  const isUp = await until(async () => {
    if (lockHolder(home)) return answers(session);
    const report = await launch(session);
    if (report.outcome === 'failed') throw new Refusal('unavailable', report.message);
    return report.outcome === 'ready';
  }, START_TIMEOUT_MS);
  if (!isUp)
    throw new Refusal('unavailable', `The daemon runs but does not answer. See ${home.log}, then run: muxcrew down`);
}

/** Has an older daemon hand over to this release's. Its environment and those of its jobs carry over. */
export async function replaceDaemon(session: Session): Promise<void> {
  session.warn('Restarting the daemon, which is older than this command. Agents go on.');
  const { home, client } = session;
  const older = lockHolder(home);
  try {
    await client.call('daemon.replace', THIS_INSTALL);
  } catch (error) {
    if (!isDisconnected(error)) throw error;
  }
  await until(() => !older || !isRunning(older), START_TIMEOUT_MS);
  await startDaemon(session);
}

function answers({ client }: Session): Promise<boolean> {
  return client.call('daemon.status', {}).then(
    () => true,
    (error) => (isNotListening(error) ? false : Promise.reject(error)),
  );
}

async function launch({ home, env }: Session): Promise<StartReport> {
  const daemon = spawnDaemon(home, THIS_INSTALL, { ...inheritable(env), MUXCREW_STARTED_IN: env.PWD });
  const report = await firstReport(home, daemon);
  if (daemon.connected) daemon.disconnect();
  daemon.unref();
  return report;
}
