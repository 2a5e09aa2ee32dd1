import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { and, eq, isNotNull, isNull, ne, or } from 'drizzle-orm';
import getPort, { portNumbers } from 'get-port';
import type { Db } from '../../system/db/store.ts';
import { jobs } from '../jobs/tables.ts';
import { services } from '../services/tables.ts';
import { workspaces } from './tables.ts';

// Below the range that systems hand to outgoing connections, so the port stays free until the job uses it.
const FIRST_PORT = 20_000;
const LAST_PORT = 29_999;

/** A port that nothing listens on and no other job has been promised. */
export async function freePort(db: Db): Promise<number> {
  const from = randomInt(FIRST_PORT, LAST_PORT - 1000);
  return getPort({ host: '127.0.0.1', port: portNumbers(from, LAST_PORT), exclude: await promisedPorts(db) });
}

/** Whether that still holds for one that `freePort` gave a while ago. */
export async function isFreePort(db: Db, port: number): Promise<boolean> {
  const server = createServer().listen(port, '127.0.0.1');
  const isUnused = await once(server, 'listening').then(
    () => once(server.close(), 'close').then(() => true),
    () => false,
  );
  return isUnused && !(await promisedPorts(db)).includes(port);
}

async function promisedPorts(db: Db): Promise<number[]> {
  const promised = await db
    .select({ port: workspaces.port })
    .from(workspaces)
    .innerJoin(jobs, eq(jobs.id, workspaces.id))
    .where(and(isNotNull(workspaces.port), ne(jobs.state, 'done')))
    .unionAll(
      db
        .select({ port: services.port })
        .from(services)
        .innerJoin(jobs, eq(jobs.id, services.id))
        .where(or(isNull(jobs.parentId), isNotNull(jobs.runId))),
    );
  return promised.map(({ port }) => port ?? 0);
}
