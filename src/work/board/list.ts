import { and, desc, eq, inArray, type SQL, sql } from 'drizzle-orm';
import type { z } from 'zod';
import type { Context } from '../../core/context.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { locateFolder } from '../../core/projects/find.ts';
import { projects } from '../../core/projects/tables.ts';
import { jobTotals } from '../../core/spend/tables.ts';
import { NO_SPEND } from '../../core/spend/totals.ts';
import { Json } from '../../system/db/json.ts';
import type { Db } from '../../system/db/store.ts';
import { conversations } from '../conversations/tables.ts';
import { isOwnCheckout, isUnendedJob } from '../jobs/find.ts';
import { NO_ENGINE } from '../jobs/kinds.ts';
import { ENDED_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';
import type { jobView } from '../jobs/view.ts';
import { checkouts, workspaces } from '../workspaces/tables.ts';

/** The jobs of the project that holds `folder`. Outside any repository or project, and with no folder: all jobs. */
export async function jobsAround(context: Context, folder: string | undefined): Promise<SQL | undefined> {
  const projectId = await projectIdAround(context, folder);
  return projectId === undefined ? undefined : eq(jobs.projectId, projectId);
}

/** Undefined stands for all projects, and the empty text for a repository that is no project yet. */
export async function projectIdAround(context: Context, folder: string | undefined): Promise<string | undefined> {
  const { root, project } = folder === undefined ? {} : await locateFolder(context, folder);
  return root ? (project?.id ?? '') : undefined;
}

/** `endedLimit` keeps only that many of the jobs that have ended, the latest ones. */
export async function listJobs(
  db: Db,
  which: SQL | undefined,
  endedLimit?: number,
): Promise<Json<z.infer<typeof jobView>[]>> {
  const { id, number, projectId, kind, title, state, statusKind, reason, createdAt } = jobs;
  const rows = (more?: SQL) =>
    db
      .select({ id, number, projectId, kind, title, state, statusKind, reason, createdAt })
      .from(jobs)
      .where(and(which, more));
  const latestEnded = rows(inArray(state, [...ENDED_STATES]))
    .orderBy(desc(jobs.movedAt))
    .limit(endedLimit ?? 0);
  // As two lookups. An "or" would read every job that there ever was.
  const shown = endedLimit === undefined ? rows() : sql`(${rows(isUnendedJob)} union all ${latestEnded})`;
  // Postgres builds the JSON, in a third of the time that mapping a thousand rows takes here.
  const [row] = await db.execute<{ jobs: string | null }>(sql`
    select '[' || string_agg(row_to_json(listed)::text, ',') || ']' as jobs from (
      select jobs.id, title, state,
        case when status_kind is not null then json_build_object('kind', status_kind) end as status,
        reason, branch, worktree, coalesce(spend, ${JSON.stringify(NO_SPEND)}::text::json) as spend,
        path as project, worktree is null and kind = 'job' as "inPlace", coalesce(engine, ${NO_ENGINE}) as engine,
        coalesce(host, ${THIS_MACHINE}) as host,
        to_char(jobs.created_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as "createdAt"
      from ${shown} as jobs
      join ${projects} on ${projects.id} = ${jobs.projectId}
      left join ${conversations} on ${conversations.id} = ${jobs.id}
      left join ${workspaces} on ${workspaces.id} = ${jobs.id}
      left join ${checkouts} on ${isOwnCheckout}
      left join ${jobTotals} on ${jobTotals.jobId} = ${jobs.id}
      order by ${jobs.number}
    ) as listed`);
  return new Json(row?.jobs ?? '[]');
}
