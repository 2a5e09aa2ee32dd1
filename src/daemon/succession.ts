// How a daemon passes the home to one of a newer release. The lock is never free, so no third one can come between.
import type { ChildProcess } from 'node:child_process';
import { drizzle } from 'drizzle-orm/postgres-js';
import { z } from 'zod';
import { defineOperation, inputs } from '../core/api/operation.ts';
import { HomeConfig } from '../core/config/home-config.ts';
import { Refusal } from '../lib/refusal.ts';
import { requireKnownSchema } from '../system/db/migrate.ts';
import { connect } from '../system/db/open.ts';
import type { Home } from '../system/home/paths.ts';
import { databaseUrlOf } from '../system/home/service-environment.ts';
import type { Environment } from '../system/process/environment.ts';
import { firstReport, type Install, spawnDaemon } from '../system/process/spawn-daemon.ts';

export const AS_SUCCESSOR = '--successor';

/** What lives only in a daemon's memory. Later releases must be able to read it. */
export interface Handover {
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
export async function requireReadyToTakeOver(home: Home): Promise<void> {
  await new HomeConfig(home.config).read();
  const client = connect(home, databaseUrlOf(home), { max: 1 });
  await requireKnownSchema(drizzle(client)).finally(() => client.end());
}

/** Resolves when the predecessor has gone. One that is killed leaves nothing. */
export function awaitHandover(): Promise<Handover | undefined> {
  let handover: Handover | undefined;
  process.once('message', (message) => (handover = message as Handover));
  return new Promise((resolve) => process.once('disconnect', () => resolve(handover)));
}
