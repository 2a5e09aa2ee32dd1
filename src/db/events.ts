import { and, eq, gt, max } from 'drizzle-orm';
import type { Db } from './store.ts';
import { events } from './tables.ts';

export const PAGE_SIZE = 200;

export interface EventFilter {
  after: number;
  jobId?: string;
}

/** The next page of events, each as one line of JSON. */
export async function readEvents(db: Db, { after, jobId }: EventFilter): Promise<{ seq: number; json: string }[]> {
  const rows = await db
    .select()
    .from(events)
    .where(and(gt(events.seq, after), jobId === undefined ? undefined : eq(events.jobId, jobId)))
    .orderBy(events.seq)
    .limit(PAGE_SIZE);
  // Joins two JSON objects as text, so that a large event is not parsed only to be written again.
  return rows.map(({ seq, jobId, runId, json }) => ({
    seq,
    json: `${JSON.stringify({ seq, jobId, runId }).slice(0, -1)},${json.slice(1)}`,
  }));
}

export async function lastSeq(db: Db): Promise<number> {
  const [row] = await db.select({ seq: max(events.seq) }).from(events);
  return row?.seq ?? 0;
}
