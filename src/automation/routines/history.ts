import { and, desc, eq, gt, inArray, ne, or, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { Db } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';
import { conversations } from '../../work/conversations/tables.ts';
import type { JobState } from '../../work/jobs/states.ts';
import { jobs } from '../../work/jobs/tables.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { actions } from '../tools/tables.ts';
import { type Firing, firings } from './tables.ts';

/** Why a watch that has read its page is skipped. */
export const NOTHING_TO_REPORT = {
  firstLook: 'a first look, so there is nothing to compare',
  unchanged: 'the page has not changed',
};

export const firingView = z.object({
  id: z.string(),
  dueAt: z.iso.datetime(),
  cause: z.enum(['schedule', 'catch-up', 'hand']),
  state: z.enum(['due', 'started', 'skipped', 'failed']),
  outcome: z.string().describe('In a word: skipped, failed, done, or the state of its job'),
  reason: z.string().nullable().describe('Why it led to nothing, or what its job waits for'),
  jobId: z.string().nullable(),
  report: z.string().nullable(),
  refusals: z.array(z.string()).describe('What its agent asked for and was refused'),
  actions: z.array(
    z.object({ tool: z.string(), jobId: z.string(), summary: z.string(), refusal: z.string().nullable() }),
  ),
});

export type FiringView = z.infer<typeof firingView>;

/** Latest first. */
export async function historyOf(db: Db, routineId: string, limit: number, which?: SQL): Promise<FiringView[]> {
  const rows = await db
    .select({
      firing: firings,
      job: { kind: jobs.kind, state: jobs.state, reason: jobs.reason },
      summary: conversations.summary,
    })
    .from(firings)
    .leftJoin(jobs, eq(jobs.id, firings.jobId))
    .leftJoin(conversations, eq(conversations.id, jobs.id))
    .where(and(eq(firings.routineId, routineId), which))
    .orderBy(desc(firings.createdAt))
    .limit(limit);
  const firingIds = rows.map(({ firing }) => firing.id);
  const jobIds = rows.flatMap(({ firing }) => firing.jobId ?? []);
  const [done, refused] = await Promise.all([
    db.select().from(actions).where(inArray(actions.firingId, firingIds)).orderBy(actions.createdAt),
    refusalsIn(db, jobIds, rows.at(-1)?.firing.seq ?? 0),
  ]);
  return rows.map(({ firing, job, summary }, index) => {
    const { id, cause, state, jobId, report } = firing;
    const next = rows.slice(0, index).findLast((later) => jobId !== null && later.firing.jobId === jobId)?.firing;
    return {
      id,
      cause,
      state,
      jobId,
      dueAt: firing.dueAt.toISOString(),
      ...outcomeOf(firing, job, next !== undefined),
      report: job?.kind === 'job' ? summary : report,
      refusals: refused
        .filter((one) => one.jobId === jobId && (!next || one.seq < next.seq) && one.seq > firing.seq)
        .map(({ text }) => text),
      actions: done
        .filter(({ firingId }) => firingId === id)
        .map(({ tool, jobId, summary, refusal }) => ({ tool, jobId, summary, refusal })),
    };
  });
}

/** The last firing that was not skipped. If that could not read its page, a later one that could. */
export async function lastRunOf(db: Db, routineId: string): Promise<FiringView | undefined> {
  const wasRun = ne(firings.state, 'skipped');
  const [last] = await historyOf(db, routineId, 1, wasRun);
  if (last?.state !== 'failed') return last;
  return (await historyOf(db, routineId, 1, or(wasRun, inArray(firings.reason, Object.values(NOTHING_TO_REPORT)))))[0];
}

async function refusalsIn(db: Db, jobIds: string[], afterSeq: number) {
  const rows = await db
    .select({ jobId: events.jobId, seq: events.seq, json: events.json })
    .from(events)
    .where(
      and(
        inArray(events.jobId, jobIds),
        gt(events.seq, afterSeq),
        eq(events.type, 'notice'),
        sql`${events.json} like '%"text":"Refused: %'`,
      ),
    );
  return rows.map(({ json, ...row }) => ({ ...row, text: JSON.parse(json).text as string }));
}

/** The state of a reused thread says nothing about an earlier firing. */
function outcomeOf(
  { state, report, reason }: Firing,
  job: Pick<AgentJob, 'state' | 'reason'> | null,
  hasLaterTurn: boolean,
): { outcome: JobState | Firing['state']; reason: string | null } {
  if (!job) return { outcome: state, reason: report === null ? reason : null };
  if (report !== null) return { outcome: 'done', reason: null };
  if (reason !== null) return { outcome: 'failed', reason };
  return hasLaterTurn ? { outcome: 'cancelled', reason: null } : { outcome: job.state, reason: job.reason };
}
