import { and, eq, inArray, sql } from 'drizzle-orm';
import { z } from 'zod';
import { runs } from '../../core/runs/tables.ts';
import { spendView } from '../../core/spend/totals.ts';
import type { Db } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';
import { listJobs } from '../board/list.ts';
import { nameAmong } from '../board/pick.ts';
import { selectTasks } from '../jobs/find.ts';
import { JOB_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';
import { diffSizeView } from '../jobs/view.ts';
import { tasks } from '../tasks/tables.ts';

export const contenderView = z.object({
  id: z.string(),
  name: z.string().describe('Its engine, with its tier or model, and a number if another has the same'),
  state: z.enum(JOB_STATES),
  reason: z.string().nullable(),
  summary: z.string().nullable().describe("Its agent's last words"),
  commit: z.string().nullable(),
  diffSize: diffSizeView,
  checkPassed: z.boolean().nullable(),
  seconds: z.number().describe('For which its agents ran, without time in the queue'),
  spend: spendView,
});
export type Contender = z.infer<typeof contenderView>;

export async function contendersOf(db: Db, bakeoff: string): Promise<Contender[]> {
  const which = inArray(jobs.id, db.select({ id: tasks.id }).from(tasks).where(eq(tasks.bakeoff, bakeoff)));
  const [rows, listed] = await Promise.all([selectTasks(db, which), listJobs(db, which).then((json) => json.parse())]);
  const ids = rows.map(({ id }) => id);
  const times = await db
    .select({
      jobId: runs.jobId,
      seconds: sql<string>`sum(extract(epoch from coalesce(${runs.endedAt}, now()) - (${events.json}::json ->> 'at')::timestamptz))`,
    })
    .from(events)
    .innerJoin(runs, eq(runs.id, events.runId))
    .where(and(inArray(events.jobId, ids), eq(events.type, 'agent.started')))
    .groupBy(runs.jobId);
  return rows.map((job) => {
    const { id, state, reason, summary, commit, diffSize, check } = job;
    return {
      ...{ id, state, reason, summary, commit, diffSize },
      name: nameAmong(rows, job),
      checkPassed: check?.passed ?? null,
      seconds: Number(times.find(({ jobId }) => jobId === id)?.seconds ?? 0),
      spend: listed.find((one) => one.id === id)?.spend as Contender['spend'],
    };
  });
}
