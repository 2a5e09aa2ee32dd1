import { eq, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Context } from '../../core/context.ts';
import { projects } from '../../core/projects/tables.ts';
import { runs } from '../../core/runs/tables.ts';
import { budgetsOf, type Cap } from '../../core/spend/caps.ts';
import { among } from '../../system/db/among.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { conversations } from '../conversations/tables.ts';
import { jobs } from '../jobs/tables.ts';

/** The caps that can interrupt each of these runs, by the id of its job. */
export async function budgetsOfRuns(
  { config }: Context,
  db: Db,
  some: { jobId: string }[],
): Promise<Map<string, Cap[]>> {
  const jobIds = some.map(({ jobId }) => jobId);
  const asked = alias(jobs, 'asked');
  const spenders = await db
    .select({
      askedId: asked.id,
      jobId: jobs.id,
      projectId: jobs.projectId,
      path: projects.path,
      budgetUsd: conversations.budgetUsd,
    })
    .from(asked)
    // The members of a crew spend their job's budget.
    .innerJoin(jobs, eq(jobs.id, sql`case when ${asked.kind} = 'member' then ${asked.parentId} else ${asked.id} end`))
    .leftJoin(conversations, eq(conversations.id, jobs.id))
    .innerJoin(projects, eq(projects.id, jobs.projectId))
    .where(sql`${asked.id} = ${among(jobIds)}`);
  const budgets = await budgetsOf(db, await config.current(), spenders);
  return new Map(spenders.map(({ askedId, jobId }) => [askedId, budgets.get(jobId) ?? []]));
}

export async function budgetsOfJob(context: Context, db: Db, jobId: string): Promise<Cap[]> {
  return (await budgetsOfRuns(context, db, [{ jobId }])).get(jobId) ?? [];
}

/** Records what a runner was told that it may spend. */
export async function storeBudget({ db }: Tx, runId: string, usd: number | null): Promise<void> {
  const budgetUsd = usd?.toFixed(10) ?? null;
  await db.update(runs).set({ budgetUsd }).where(eq(runs.id, runId));
}
