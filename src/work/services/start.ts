import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { eq } from 'drizzle-orm';
import { folderOf } from '../../core/runs/folder.ts';
import type { Purpose } from '../../core/runs/purpose.ts';
import { enqueueRun } from '../../core/runs/queue.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { Home } from '../../system/home/paths.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { selectServices } from '../jobs/find.ts';
import { ENDED_STATES, type JobState } from '../jobs/states.ts';
import { errorStatus } from '../jobs/status.ts';
import { cancelJob } from '../jobs/stop.ts';
import { jobs } from '../jobs/tables.ts';
import type { Service } from '../jobs/types.ts';
import { type JobChange, moveJob, runOf } from '../jobs/write.ts';
import { services } from './tables.ts';

type Wanted = Pick<Service, 'id' | 'kind' | 'projectId' | 'parentId' | 'title' | 'target' | 'port'>;

export async function findService(db: Db, id: string): Promise<Service | undefined> {
  return (await selectServices(db, eq(jobs.id, id)))[0];
}

export const getService = async (db: Db, id: string) => (await findService(db, id)) as Service;

/** Queues a run of the service. One that has run before keeps its id and its log. */
export async function startService(tx: Tx, { target, port, ...common }: Wanted, input: object): Promise<void> {
  const { id, kind } = common;
  await tx.db
    .insert(jobs)
    .values({ ...common, state: 'backlog' })
    .onConflictDoUpdate({ target: jobs.id, set: common });
  await tx.db
    .insert(services)
    .values({ id, target, port })
    .onConflictDoUpdate({ target: services.id, set: { target, port } });
  const service = await getService(tx.db, id);
  await moveService(tx, service, 'queued', {
    runId: await enqueueRun(tx, { ...runOf(service), purpose: kind, input }),
  });
}

/** A preview's job is told too, since that is where surfaces show it. */
export async function moveService(tx: Tx, service: Service, state: JobState, change?: JobChange): Promise<void> {
  await moveJob(tx, service, state, change);
  if (service.parentId) tx.emit({ jobId: service.parentId }, { type: 'job.preview' });
}

export async function stopService(tx: Tx, id: string, why: string): Promise<void> {
  const service = await findService(tx.db, id);
  if (!service || ENDED_STATES.includes(service.state)) return;
  await cancelJob(tx, service, { status: { kind: 'stopped', why } });
  if (service.parentId) tx.emit({ jobId: service.parentId }, { type: 'job.preview' });
}

/** A service's command is not meant to end. */
export const endService: Purpose['onEnd'] = async (tx, run, exit) => {
  const service = await getService(tx.db, run.jobId);
  if (service.runId !== run.id) return;
  const message =
    exit.outcome === 'succeeded'
      ? 'its command ended, and a preview must stay in the foreground'
      : describeFailure(exit);
  await moveService(tx, service, 'failed', { runId: null, status: errorStatus(message) });
};

/** Writes a recipe's `ports` into the run's folder, and gives the variables that say where to listen. */
export function serviceVariables(home: Home, runId: string, port: number, ports: string) {
  const file = join(folderOf(home, runId), 'ports.yaml');
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, ports);
  return { MUXCREW_PORTS: file, PORT: String(port), HOST: '127.0.0.1' };
}
