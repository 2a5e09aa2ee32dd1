import { ne, sql } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { findJob, getJob } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { runOf } from '../jobs/write.ts';
import { applyEdit } from '../tasks/edit.ts';
import type { Place } from './priorities.ts';

export const positionOfJob = sql<string>`coalesce(${jobs.position}, ${jobs.number})`;

/** Only the moved job is written: it gets the midpoint between its new neighbours, which `numeric` always has room for. */
export async function reorderJob(tx: Tx, jobId: string, place: Place, otherId: string | undefined): Promise<void> {
  const job = await getJob(tx.db, jobId);
  const isBeside = place === 'before' || place === 'after';
  if (isBeside !== (otherId !== undefined))
    throw new Refusal('invalid', 'Name another job for "before" and "after", and none for "first" and "last".');
  const other = otherId === undefined ? undefined : await findJob(tx.db, otherId);
  if (other?.id === job.id) throw new Refusal('invalid', `Job ${job.id} cannot go ${place} itself.`);

  const anchor = sql`${other ? runOf(other).position : 0}::numeric`;
  // The next new job gets a higher number than any there is, and must still come last.
  const end = sql`(select max(${jobs.number}) + 1 from ${jobs})`;
  const position = {
    first: sql`coalesce(min(${positionOfJob}), 0) - 1`,
    last: sql`(coalesce(max(${positionOfJob}), 0) + ${end}) * 0.5`,
    before: sql`(coalesce(max(${positionOfJob}) filter (where ${positionOfJob} < ${anchor}), ${anchor} - 1) + ${anchor}) * 0.5`,
    after: sql`(coalesce(min(${positionOfJob}) filter (where ${positionOfJob} > ${anchor}), ${end}) + ${anchor}) * 0.5`,
  }[place];
  const [row] = await tx.db
    .select({ position: sql<string>`trim_scale(${position})` })
    .from(jobs)
    .where(ne(jobs.id, job.id));
  // Priority outranks position, so a job can only stand beside one of its own priority.
  await applyEdit(tx, job, { position: row?.position, priority: other?.priority ?? job.priority });
}
