import type { Decision } from '../../core/decisions/tables.ts';
import type { Db } from '../../system/db/store.ts';
import { getJob } from '../../work/jobs/find.ts';

/** More than the clocks of the daemon and its database differ. */
const LATE_MS = 600_000;

/** An upgrade gives a card to every job that had failed before it. People were told of those at the time. */
export async function isOldNews(db: Db, { kind, jobId, createdAt }: Decision): Promise<boolean> {
  if (kind !== 'failed' || !jobId) return false;
  return createdAt.getTime() - (await getJob(db, jobId)).movedAt.getTime() > LATE_MS;
}
