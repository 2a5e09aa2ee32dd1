import { and, arrayContains, eq, ne, not, sql } from 'drizzle-orm';
import type { Tx } from '../../system/db/store.ts';
import { selectJobs } from '../jobs/rows.ts';
import { cancelJob } from '../jobs/stop.ts';
import { type Job, jobs } from '../jobs/tables.ts';

/** The others in its bake-off that are still in the running. */
export function rivalsOf({ id, bakeoff }: Job) {
  return bakeoff
    ? and(eq(jobs.bakeoff, bakeoff), ne(jobs.id, id), not(jobs.isDiscarded), ne(jobs.state, 'done'))
    : sql`false`;
}

/** Makes one job of a bake-off the job. The others are discarded, and what was to come after them comes after it. */
export async function pickJob(tx: Tx, job: Job): Promise<void> {
  for (const rival of await selectJobs(tx.db, rivalsOf(job))) {
    await cancelJob(tx, rival, { isDiscarded: true, cleanup: 'due', status: { kind: 'discarded', forId: job.id } });
    await tx.db
      .update(jobs)
      .set({ after: sql`array_replace(${jobs.after}, ${rival.id}, ${job.id})` })
      .where(and(arrayContains(jobs.after, [rival.id]), ne(jobs.id, job.id)));
  }
  tx.emit({ jobId: job.id }, { type: 'job.edited' });
}

export const contenderName = ({ engine, tier, model }: Pick<Job, 'engine' | 'tier' | 'model'>) =>
  [engine, tier ?? model].filter(Boolean).join(':');
