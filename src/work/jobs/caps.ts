import { eq, inArray, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Context } from '../../core/context.ts';
import { projects } from '../../core/projects/tables.ts';
import { budgetsOf, type Cap } from '../../core/spend/caps.ts';
import type { Db } from '../../system/db/store.ts';
import { conversations } from '../conversations/tables.ts';
import { jobs } from './tables.ts';

/** The caps that can interrupt each of these jobs, by its id. */
export async function budgetsOfJobs({ config }: Context, db: Db, jobIds: string[]): Promise<Map<string, Cap[]>> {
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
    .where(inArray(asked.id, jobIds));
  const budgets = await budgetsOf(db, await config.current(), spenders);
  return new Map(spenders.map(({ askedId, jobId }) => [askedId, budgets.get(jobId) ?? []]));
}
