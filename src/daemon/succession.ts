// How a daemon passes the home to one of a newer release. The lock is never free, so no third one can come between.
import type { ChildProcess } from 'node:child_process';
import { drizzle } from 'drizzle-orm/postgres-js';
import { z } from 'zod';
import { defineOperation, inputs } from '../api/operation.ts';
import { HomeConfig } from '../config/home-config.ts';
import { requireKnownSchema } from '../db/migrate.ts';
import { connect } from '../db/open.ts';
import type { Home } from '../home/paths.ts';
import { databaseUrlOf } from '../home/service-environment.ts';
import type { Environment } from '../process/environment.ts';
import { firstReport, type Install, spawnDaemon } from '../process/spawn-daemon.ts';
import { Refusal } from '../refusal.ts';

export const AS_SUCCESSOR = '--successor';

/** What lives only in a daemon's memory. Later releases must be able to read it. */
export interface Legacy {
  environments: Record<string, Environment>;
}

export type Succession = ReturnType<typeof successionOperations>;

/** `env` is the one that this daemon was started with. `retire` is called once the successor holds the lock. */
export function successionOperations(env: NodeJS.ProcessEnv, retire: (successor: ChildProcess) => void) {
  let succession: Promise<void> | undefined;

  async function appoint(home: Home, install: Install): Promise<void> {
    const successor = spawnDaemon(home, install, env, AS_SUCCESSOR);
    const report = await firstReport(home, successor);
    if (report.outcome !== 'ready')
      throw new Refusal(
        'unavailable',
        `The muxcrew in ${install.folder} cannot start, so the older daemon goes on.\n${'message' in report ? report.message : `See ${home.log}`}`,
      );
    retire(successor);
  }

  return {
    'daemon.replace': defineOperation({
      summary: 'Hand the home to the daemon of another install. The connection may end before the answer',
      caller: 'person',
      input: z.strictObject({ node: inputs.folder, folder: inputs.folder }),
      output: z.null(),
      async handle({ home }, install) {
        succession ??= appoint(home, install).catch((error) => {
          succession = undefined;
          throw error;
        });
        await succession;
        return null;
      },
    }),
  };
}

/** What would stop a successor must show while its predecessor can still go on. */
export async function requireFitToSucceed(home: Home): Promise<void> {
  await new HomeConfig(home.config).read();
  const client = connect(home, databaseUrlOf(home), { max: 1 });
  await requireKnownSchema(drizzle(client)).finally(() => client.end());
}

/** Resolves when the predecessor has gone. One that is killed leaves nothing. */
export function awaitLegacy(): Promise<Legacy | undefined> {
  let legacy: Legacy | undefined;
  process.once('message', (message) => (legacy = message as Legacy));
  return new Promise((resolve) => process.once('disconnect', () => resolve(legacy)));
}
