import { rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Duplex, type Readable } from 'node:stream';
import { loadOf } from '../core/hosts/load.ts';
import type { CallName, Requests } from '../core/hosts/protocol.ts';
import { ThisMachine } from '../core/hosts/this-machine.ts';
import { until } from '../lib/async/until.ts';
import { orUndefined } from '../lib/or-undefined.ts';
import { isDiskFull, Refusal } from '../lib/refusal.ts';
import { serveCalls, WithBytes } from '../system/channel/server.ts';
import { createHome } from '../system/home/create.ts';
import type { Home } from '../system/home/paths.ts';
import { removeFolder } from '../system/home/remove.ts';
import { claim, claimant } from '../system/process/claim.ts';
import { endFamily, FAMILY_VARIABLE } from '../system/process/family.ts';
import { isRunning, signal } from '../system/process/identity.ts';
import { serveRunners } from './api.ts';
import { cliCalls } from './clis.ts';
import { environmentsOf } from './environment.ts';
import { mendAfterBoot } from './power-cut.ts';
import { repositoryCalls } from './repositories.ts';
import { liveRuns, removeOldRuns, runCalls } from './runs.ts';
import { worktreeCalls } from './worktrees.ts';

type Calls = { [Name in CallName]: (input: Requests[Name], stream: Readable) => unknown };

/** Serves one daemon over stdio, until that hangs up. Runners go on without it. */
export async function serve(home: Home): Promise<number> {
  // One call's failure must not end those of other jobs.
  process.on('unhandledRejection', () => {});
  createHome(home);
  const marker = `git-${home.uniqueName}`;
  await takeOver(home, marker);
  const environments = environmentsOf(home);
  const loginEnvironment = () => environments.ofCaller(undefined);
  const first = await loginEnvironment();
  // sshd's own PATH may lack tmux.
  process.env.PATH = first.PATH;
  const env = { ...first, [FAMILY_VARIABLE]: marker };
  const machine = new ThisMachine(home);
  await mendAfterBoot(home, env);
  void removeOldRuns(home);

  const calls: Calls = {
    hello: () => ({ userHome: first.HOME, sockets: home.sockets }),
    ...cliCalls(home, machine.clis, loginEnvironment),
    ...runCalls(home, machine),
    ...(await serveRunners(home, loginEnvironment)),
    ...repositoryCalls(home, env),
    ...worktreeCalls(home, env),
    connect({ port }, stream) {
      const socket = connect({ port, host: 'localhost', allowHalfOpen: true, autoSelectFamily: true });
      stream.on('close', () => socket.destroy()).pipe(socket);
      return new WithBytes(null, socket);
    },
    async uninstall() {
      for (const runId of liveRuns(home)) await machine.giveUp(runId);
      await until(() => liveRuns(home).length === 0, 10_000);
      await machine.tmux.stop();
      for (const folder of [home.root, home.sockets]) await removeFolder(folder);
    },
  };
  await serveCalls(Duplex.from({ readable: process.stdin, writable: process.stdout }), calls, (error) =>
    explain(home, error),
  );
  return 0;
}

/** The worker of a link that has dropped may not have noticed yet. */
async function takeOver(home: Home, marker: string): Promise<void> {
  const file = join(home.lock, 'worker');
  while (!claim(file)) {
    const other = orUndefined(() => claimant(file));
    if (other && other.pid !== process.pid) {
      signal(other, 'SIGKILL');
      await until(() => !isRunning(other), 5000);
    }
    rmSync(file, { force: true });
  }
  await endFamily({ marker });
}

const LEAST_FREE_BYTES = 1024 ** 2;

/** git does not always say why it could not write. The daemon would take the system's own words for its own disk. */
function explain(home: Home, error: unknown): unknown {
  const isNearlyFull = (folder: string) => orUndefined(() => loadOf({ root: folder }).freeDiskBytes < LEAST_FREE_BYTES);
  if (!isDiskFull(error) && ![home.root, home.worktrees].some(isNearlyFull)) return error;
  return new Refusal(
    'unavailable',
    `Its disk is full. Make room in ${home.root}, or move the job: muxcrew retry JOB --host HOST`,
  );
}
