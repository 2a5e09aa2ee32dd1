import { and, desc, eq, gt, inArray, lt, max, notInArray } from 'drizzle-orm';
import type { Db } from './store.ts';
import { events } from './tables.ts';

export const PAGE_SIZE = 200;

export interface EventFilter {
  after: number;
  jobId?: string;
  /** Types to leave out. */
  skip?: string[];
}

interface JobEventRange {
  jobId: string;
  after?: number;
  before?: number;
  types?: string[];
  limit: number;
}

/** The next page of events, each as one line of JSON. */
export async function readEvents(
  db: Db,
  { after, jobId, skip }: EventFilter,
): Promise<{ seq: number; json: string }[]> {
  const ofJob = jobId === undefined ? undefined : eq(events.jobId, jobId);
  const which = and(gt(events.seq, after), ofJob, skip && notInArray(events.type, skip));
  const rows = await db.select().from(events).where(which).orderBy(events.seq).limit(PAGE_SIZE);
  return rows.map(withEnvelope);
}

/** One job's events nearest to a cursor, oldest first. With no cursor, its latest. */
export async function readJobEvents(db: Db, { jobId, after, before, types, limit }: JobEventRange): Promise<string[]> {
  const which = and(
    eq(events.jobId, jobId),
    after === undefined ? undefined : gt(events.seq, after),
    before === undefined ? undefined : lt(events.seq, before),
    types && inArray(events.type, types),
  );
  const order = after === undefined ? desc(events.seq) : events.seq;
  const rows = await db.select().from(events).where(which).orderBy(order).limit(limit);
  return rows.sort((a, b) => a.seq - b.seq).map((row) => withEnvelope(row).json);
}

/** Joins two JSON objects as text, so that a large event is not parsed only to be written again. */
function withEnvelope({ seq, jobId, runId, json }: typeof events.$inferSelect) {
  return { seq, json: `${JSON.stringify({ seq, jobId, runId }).slice(0, -1)},${json.slice(1)}` };
}

export async function lastSeq(db: Db): Promise<number> {
  const [row] = await db.select({ seq: max(events.seq) }).from(events);
  return row?.seq ?? 0;
}
