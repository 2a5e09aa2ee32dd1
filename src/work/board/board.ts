import { and, count, desc, eq, inArray, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import { defineOperation, inputs } from '../../core/api/operation.ts';
import { THIS_MACHINE } from '../../core/hosts/names.ts';
import { projects } from '../../core/projects/tables.ts';
import { runs } from '../../core/runs/tables.ts';
import { engineStates, jobTotals } from '../../core/spend/tables.ts';
import { NO_SPEND, type Spend } from '../../core/spend/totals.ts';
import { MODES } from '../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import type { Db } from '../../system/db/store.ts';
import { conversations } from '../conversations/tables.ts';
import { actionsOf, actionsView } from '../jobs/actions.ts';
import { isCard, isOwnCheckout, isUnendedJob } from '../jobs/find.ts';
import { viewStatus } from '../jobs/status.ts';
import { cardCounts, jobs } from '../jobs/tables.ts';
import { conflictsView, diffSizeView, jobView } from '../jobs/view.ts';
import { tasks } from '../tasks/tables.ts';
import { checkouts, workspaces } from '../workspaces/tables.ts';
import { COLUMNS, type Column, STATES_OF } from './columns.ts';
import { jobFilter, jobsMatching } from './filter.ts';
import { projectIdAround } from './list.ts';
import { PRIORITIES } from './priorities.ts';
import { positionOfJob } from './reorder.ts';

const cardView = jobView.extend({
  model: z.string().nullable().describe('The one that it last ran, or else was asked to'),
  tier: z.enum(TIER_CHOICES).nullable(),
  mode: z.enum(MODES),
  priority: z.enum(PRIORITIES),
  agent: z.string().nullable(),
  diffSize: diffSizeView,
  crew: z.string().nullable().describe('The name of its team or workflow'),
  conflicts: conflictsView,
  checkPassed: z.boolean().nullable(),
  actions: actionsView,
  movedAt: z.iso.datetime(),
});

export const boardOperations = {
  'jobs.board': defineOperation({
    summary: 'Read a stretch of each column of the board',
    input: z.strictObject({
      folder: inputs.folder.optional(),
      ...jobFilter.shape,
      from: z.partialRecord(z.enum(COLUMNS), z.int().min(0)).default({}).describe('How many cards to skip'),
      limit: z.int().min(1).max(500).default(50),
    }),
    output: z.array(z.object({ column: z.enum(COLUMNS), count: z.int(), from: z.int(), cards: z.array(cardView) })),
    async handle(context, { folder, from, limit, ...filter }) {
      const projectId = await projectIdAround(context, folder);
      const matches = jobsMatching(filter);
      const which = and(isCard, projectId === undefined ? undefined : eq(jobs.projectId, projectId), matches);
      const hasHosts = context.hosts.added.size > 0;
      // One snapshot, so that a job which moves meanwhile is in exactly one column.
      return context.store.db.transaction(
        async (db) => {
          const counts = await (matches ? countByState(db, which) : countAll(db, which, projectId));
          const columns = COLUMNS.map(async (column) => {
            const total = sumOf(counts.filter(({ state }) => STATES_OF[column].includes(state)));
            const start = Math.min(from[column] ?? 0, Math.max(0, total - limit));
            const cards = total > 0 ? await readCards(db, column, which, { from: start, limit, hasHosts }) : [];
            return { column, count: total, from: start, cards };
          });
          return Promise.all(columns);
        },
        { isolationLevel: 'repeatable read', accessMode: 'read only' },
      );
    },
  }),
};

function countByState(db: Db, which: SQL | undefined) {
  return db.select({ state: jobs.state, count: count() }).from(jobs).where(which).groupBy(jobs.state);
}

/** The jobs that have ended share a column and only ever grow in number, so they are not counted one by one. */
async function countAll(db: Db, which: SQL | undefined, projectId: string | undefined) {
  const [unended, ever] = await Promise.all([
    countByState(db, and(which, isUnendedJob)),
    db
      .select()
      .from(cardCounts)
      .where(projectId === undefined ? undefined : eq(cardCounts.projectId, projectId)),
  ]);
  return [...unended, { state: 'done' as const, count: sumOf(ever) - sumOf(unended) }];
}

const sumOf = (rows: { count: number }[]) => rows.reduce((sum, row) => sum + row.count, 0);

async function readCards(
  db: Db,
  column: Column,
  which: SQL | undefined,
  { from, limit, hasHosts }: { from: number; limit: number; hasHosts: boolean },
) {
  const order =
    column === 'done'
      ? [desc(jobs.movedAt), desc(jobs.number)]
      : [
          eq(jobs.state, 'queued'),
          sql`array_position(${sql.param(PRIORITIES)}::text[], ${jobs.priority})`,
          positionOfJob,
        ];
  const stretch = db
    .select({ id: jobs.id })
    .from(jobs)
    .where(and(which, inArray(jobs.state, [...STATES_OF[column]])))
    .orderBy(...order)
    .offset(from)
    .limit(limit);
  const lastModel = sql`(
    select coalesce(${runs.model}, ${engineStates.defaultModel}) from ${runs}
    left join ${engineStates} on ${engineStates.engine} = ${runs.engine}
    where ${runs.jobId} = ${jobs.id} and ${runs.engine} = ${conversations.engine} and ${runs.state} <> 'queued'
    order by ${runs.createdAt} desc limit 1)`;
  const { id, title, state, reason, priority, createdAt } = jobs;
  const [{ branch, worktree }, { engine, tier, mode }, { diffSize, check }] = [checkouts, conversations, tasks];
  const rows = await db
    .select({
      id,
      title,
      state,
      reason,
      branch,
      worktree,
      engine,
      host: sql<string>`coalesce(${workspaces.host}, ${THIS_MACHINE})`,
      tier,
      mode,
      priority,
      diffSize,
      check,
      createdAt,
      model: sql<string | null>`coalesce(${lastModel}, ${conversations.model})`,
      facts: {
        kind: jobs.kind,
        statusKind: jobs.statusKind,
        runId: jobs.runId,
        isDiscarded: jobs.isDiscarded,
        port: workspaces.port,
        landing: tasks.landing,
        bakeoff: tasks.bakeoff,
        pull: tasks.pull,
        hasStarted: sql<boolean>`coalesce(${checkouts.startCommit}, ${conversations.sessionId}) is not null`,
        hasPartlyLanded: sql<boolean>`exists (
          select from checkouts as part where part.workspace_id = ${jobs.id} and part.landed <> '{}')`,
        hasLivePreview: sql<boolean>`exists (
          select from jobs as preview
          where preview.parent_id = ${jobs.id} and preview.kind = 'preview' and preview.run_id is not null)`,
      },
      project: projects.path,
      agent: conversations.agent,
      crew: tasks.crew,
      conflicts: tasks.conflicts,
      movedAt: jobs.movedAt,
      spend: jobTotals.spend,
    })
    .from(jobs)
    .innerJoin(tasks, eq(tasks.id, jobs.id))
    .innerJoin(conversations, eq(conversations.id, jobs.id))
    .innerJoin(workspaces, eq(workspaces.id, jobs.id))
    .leftJoin(checkouts, isOwnCheckout)
    .innerJoin(projects, eq(projects.id, jobs.projectId))
    .leftJoin(jobTotals, eq(jobTotals.jobId, jobs.id))
    .where(inArray(jobs.id, stretch))
    .orderBy(...order);
  return rows.map(({ check, crew, facts, ...card }) => ({
    ...card,
    status: viewStatus(facts),
    actions: actionsOf({
      ...card,
      ...facts,
      hasHosts,
      hasAgent: true,
      hasWorkspace: true,
      hasWorktree: card.worktree !== null,
      hasCrew: crew !== null,
    }),
    crew: crew?.name ?? null,
    spend: (card.spend ?? NO_SPEND) as Spend,
    inPlace: card.worktree === null,
    checkPassed: check?.passed ?? null,
    createdAt: card.createdAt.toISOString(),
    movedAt: card.movedAt.toISOString(),
  }));
}
