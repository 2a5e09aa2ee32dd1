import { and, desc, eq, inArray, ne, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { Db } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';
import { conversations } from '../../work/conversations/tables.ts';
import type { JobState } from '../../work/jobs/states.ts';
import { jobs } from '../../work/jobs/tables.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { actions } from '../tools/tables.ts';
import { type Firing, firings } from './tables.ts';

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
export async function historyOf(
  db: Db,
  routineId: string,
  limit: number,
  { withSkipped = true } = {},
): Promise<FiringView[]> {
  const rows = await db
    .select({
      firing: firings,
      job: { kind: jobs.kind, state: jobs.state, reason: jobs.reason },
      summary: conversations.summary,
    })
    .from(firings)
    .leftJoin(jobs, eq(jobs.id, firings.jobId))
    .leftJoin(conversations, eq(conversations.id, jobs.id))
    .where(and(eq(firings.routineId, routineId), withSkipped ? undefined : ne(firings.state, 'skipped')))
    .orderBy(desc(firings.createdAt))
    .limit(limit);
  const firingIds = rows.map(({ firing }) => firing.id);
  const jobIds = rows.flatMap(({ firing }) => firing.jobId ?? []);
  const [done, refused] = await Promise.all([
    db.select().from(actions).where(inArray(actions.firingId, firingIds)).orderBy(actions.createdAt),
    refusalsIn(db, jobIds),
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

async function refusalsIn(db: Db, jobIds: string[]) {
  const rows = await db
    .select({ jobId: events.jobId, seq: events.seq, json: events.json })
    .from(events)
    .where(
      and(inArray(events.jobId, jobIds), eq(events.type, 'notice'), sql`${events.json} like '%"text":"Refused: %'`),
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
