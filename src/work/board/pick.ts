import { and, arrayContains, eq, ne, not, sql } from 'drizzle-orm';
import type { Db, Tx } from '../../system/db/store.ts';
import { selectTasks } from '../jobs/find.ts';
import { cancelJob } from '../jobs/stop.ts';
import { jobs } from '../jobs/tables.ts';
import type { Task } from '../jobs/types.ts';
import { tasks } from '../tasks/tables.ts';

/** The others in its bake-off that are still in the running. */
export async function rivalsOf(db: Db, { id, bakeoff }: Task): Promise<Task[]> {
  if (!bakeoff) return [];
  return selectTasks(
    db,
    and(eq(tasks.bakeoff, bakeoff), ne(jobs.id, id), not(jobs.isDiscarded), ne(jobs.state, 'done')),
  );
}

/** Makes one job of a bake-off the job. The others are discarded, and what was to come after them comes after it. */
export async function pickJob(tx: Tx, job: Task): Promise<void> {
  for (const rival of await rivalsOf(tx.db, job)) {
    await cancelJob(tx, rival, { isDiscarded: true, cleanup: 'due', status: { kind: 'discarded', forId: job.id } });
    await tx.db
      .update(tasks)
      .set({ after: sql`array_replace(${tasks.after}, ${rival.id}, ${job.id})` })
      .where(and(arrayContains(tasks.after, [rival.id]), ne(tasks.id, job.id)));
  }
  tx.emit({ jobId: job.id }, { type: 'job.edited' });
}

export const contenderName = ({ engine, tier, model }: Pick<Task, 'engine' | 'tier' | 'model'>) =>
  [engine, tier ?? model].filter(Boolean).join(':');
