import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { isNotListening } from '../api/transport.ts';
import { until } from '../async/until.ts';
import type { StartReport } from '../daemon/main.ts';
import { createHome } from '../home/create.ts';
import { lockHolder } from '../home/lock.ts';
import { installed } from '../install.ts';
import { inheritable } from '../process/environment.ts';
import { Refusal } from '../refusal.ts';
import type { Session } from './session.ts';

const START_TIMEOUT_MS = 150_000;

/** Resolves when a daemon answers: one started here, or one that another command is starting at this moment. */
export async function startDaemon(session: Session): Promise<void> {
  const { home } = session;
  createHome(home);
  const isUp = await until(async () => {
    if (lockHolder(home)) return answers(session);
    const report = await spawnDaemon(session);
    if (report.outcome === 'failed') throw new Refusal('unavailable', report.message);
    return report.outcome === 'ready';
  }, START_TIMEOUT_MS);
  if (!isUp)
    throw new Refusal('unavailable', `The daemon runs but does not answer. See ${home.log}, then run: muxcrew down`);
}

function answers({ client }: Session): Promise<boolean> {
  return client.call('daemon.status', {}).then(
    () => true,
    (error) => (isNotListening(error) ? false : Promise.reject(error)),
  );
}

async function spawnDaemon({ home, env }: Session): Promise<StartReport> {
  const log = openSync(home.log, 'a', 0o600);
  // A small young generation keeps a busy daemon's memory near that of an idle one.
  const daemon = spawn(process.execPath, ['--max-semi-space-size=4', installed('dist', 'daemon.js')], {
    cwd: '/',
    env: { ...inheritable(env), MUXCREW_HOME: home.root },
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
  });
  closeSync(log);
  const report = await new Promise<StartReport>((resolve, reject) => {
    daemon.once('message', (message) => resolve(message as StartReport)).once('error', reject);
    daemon.once('disconnect', () =>
      resolve({ outcome: 'failed', message: `The daemon stopped while starting. See ${home.log}` }),
    );
  });
  if (daemon.connected) daemon.disconnect();
  daemon.unref();
  return report;
}
