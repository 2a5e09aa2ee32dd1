import { eq, inArray } from 'drizzle-orm';
import type { Context } from '../context.ts';
import type { Db } from '../db/store.ts';
import { projects } from '../projects/tables.ts';
import { budgetsOf, type Cap } from '../spend/caps.ts';
import { jobs } from './tables.ts';

/** The caps that can interrupt each of these jobs, by its id. */
export async function budgetsOfJobs({ config }: Context, db: Db, jobIds: string[]): Promise<Map<string, Cap[]>> {
  const spenders = await db
    .select({ jobId: jobs.id, projectId: jobs.projectId, path: projects.path, budgetUsd: jobs.budgetUsd })
    .from(jobs)
    .innerJoin(projects, eq(projects.id, jobs.projectId))
    .where(inArray(jobs.id, jobIds));
  return budgetsOf(db, await config.current(), spenders);
}
