import { THIS_MACHINE } from '../../core/hosts/names.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { getJob } from '../jobs/find.ts';
import { type Job, ownerOf } from '../jobs/types.ts';
import { updateJob } from '../jobs/write.ts';

export const hostOf = (job: Job) => job.workspace?.host ?? THIS_MACHINE;

/** Its next run is there. Its files follow once nothing of it runs where it was. */
export async function setHost<Own extends Job>(tx: Tx, job: Own, host: string): Promise<Own> {
  if (host === hostOf(job)) return job;
  tx.emit({ jobId: job.id }, { type: 'job.host', host, from: hostOf(job) });
  return updateJob(tx, job, { host });
}

/** A member runs where its job does. */
export const hostOfOwner = async (db: Db, job: Job) =>
  hostOf(ownerOf(job) === job.id ? job : await getJob(db, ownerOf(job)));
