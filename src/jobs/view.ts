import { and, desc, eq, inArray, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { Context } from '../context.ts';
import { lastSeq } from '../db/events.ts';
import { Json } from '../db/json.ts';
import type { Db } from '../db/store.ts';
import { findOpen } from '../decisions/lifecycle.ts';
import { decisions } from '../decisions/tables.ts';
import { decisionView, viewDecision } from '../decisions/view.ts';
import { TIER_CHOICES } from '../engines/tiers.ts';
import { MODES } from '../policy/types.ts';
import { locateFolder } from '../projects/find.ts';
import { projects } from '../projects/tables.ts';
import { findHolds, heldReason } from '../runs/holds.ts';
import { isForJob } from '../runs/queue.ts';
import { RUN_STATES, runs } from '../runs/tables.ts';
import { jobTotals, ledger } from '../spend/tables.ts';
import { NO_SPEND, type Spend, spendTotal, spendView } from '../spend/totals.ts';
import { pageOfReport, pagesOfJob } from '../wiki/references.ts';
import { recoveryRef } from './cleanup.ts';
import { costView, describeCost } from './cost.ts';
import { earlierReview } from './diff.ts';
import { KINDS, ORIGINS } from './kinds.ts';
import { plansOf } from './plan-versions.ts';
import { previewIdOf, SERVING } from './preview-of.ts';
import { PRIORITIES } from './priorities.ts';
import { briefOf, commentsOf, getJob, isUnendedJob, selectJobs } from './rows.ts';
import { siteOf } from './site.ts';
import { ENDED_STATES, JOB_STATES } from './states.ts';
import type { Job } from './tables.ts';
import { jobs } from './tables.ts';

const text = z.string();
const optionalText = text.nullable();

export const jobView = z.object({
  id: text,
  title: text,
  state: z.enum(JOB_STATES),
  reason: optionalText,
  branch: optionalText,
  worktree: optionalText,
  spend: spendView,
  project: text.describe("The project's folder"),
  inPlace: z.boolean(),
  engine: text,
  createdAt: z.iso.datetime(),
});

export const diffSizeView = z
  .object({ files: z.int(), added: z.int(), removed: z.int() })
  .nullable()
  .describe('Of the work as it was last handed in');

export const conflictsView = z
  .array(z.object({ jobId: optionalText.describe('Null for its base'), files: z.array(text) }))
  .describe('What it will conflict with, going by the last checkpoints');

const pullView = z.object({
  number: z.int(),
  url: text,
  isOpen: z.boolean(),
  checks: z.array(z.object({ name: text, state: z.enum(['passed', 'failed', 'pending']), url: optionalText })),
});

const previewView = z.object({
  id: text.describe('For attach and log'),
  isLive: z.boolean(),
  url: optionalText.describe('Once its port is open'),
  reason: optionalText,
});

export const commentView = z.object({
  id: text,
  author: text,
  by: z.enum(['person', 'agent', 'muxcrew']),
  text,
  createdAt: z.iso.datetime(),
});

export const jobDetails = jobView.extend({
  brief: text,
  kind: z.enum(KINDS),
  origin: z.enum(ORIGINS),
  parentId: optionalText.describe('For a mention, a preview, a member or a revert: the job that it is about'),
  source: optionalText.describe('The issue that it was imported from'),
  after: z.array(text).describe('The jobs that must land before it starts'),
  bakeoff: optionalText.describe('Shared by the jobs that compete on one brief'),
  crew: z.object({ name: text, pattern: text }).nullable().describe('The team or the workflow that does it'),
  conflicts: conflictsView,
  pullRequest: pullView.nullable(),
  preview: previewView.nullable(),
  hasEarlierReview: z.boolean(),
  isDiscarded: z.boolean(),
  isPlanning: z.boolean(),
  agent: optionalText,
  skills: z.array(text),
  pages: z.array(z.object({ id: text, name: text })).describe('The wiki pages that are attached to it'),
  filedAs: text.nullable().describe('For research: the name of the wiki page that it was filed as'),
  attachments: z.array(z.object({ path: text, mediaType: text })),
  comments: z.array(commentView),
  base: optionalText,
  model: optionalText,
  tier: z.enum(TIER_CHOICES).nullable(),
  priority: z.enum(PRIORITIES),
  budgetUsd: z.number().nullable().describe('Its own, if it was given one'),
  isHeld: z.boolean().describe('A cap, a rate limit or a pause keeps it in the queue'),
  ...costView.shape,
  mode: z.enum(MODES),
  port: z.int().nullable(),
  setupCommand: optionalText,
  checkCommand: optionalText,
  check: z.object({ command: text, passed: z.boolean(), summary: text, output: text.optional() }).nullable(),
  diffSize: diffSizeView,
  summary: optionalText,
  plans: z
    .array(z.object({ text, by: z.enum(['agent', 'person']), approved: z.boolean() }))
    .describe('Every version, oldest first'),
  commit: optionalText,
  landed: optionalText.describe('The commit that it added to its base'),
  cleanup: z.enum(['due', 'removed', 'kept']).nullable(),
  recoveryRef: optionalText,
  runs: z.array(
    z.object({
      id: text,
      purpose: text,
      state: z.enum(RUN_STATES),
      outcome: optionalText,
      engine: optionalText,
      model: optionalText,
      tier: optionalText,
      tierRule: optionalText.describe('The rule by which --tier auto chose'),
      spend: spendView,
      createdAt: z.iso.datetime(),
      endedAt: z.iso.datetime().nullable(),
    }),
  ),
  decisions: z.array(decisionView).describe('Those that are open'),
  seq: z.int().describe('Events after this one may not show here yet'),
});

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
  const ids = (state: SQL) => db.select({ id: jobs.id }).from(jobs).where(and(which, state));
  const latestEnded = ids(inArray(jobs.state, [...ENDED_STATES]))
    .orderBy(desc(jobs.movedAt))
    .limit(endedLimit ?? 0);
  // As two lookups. An "or" would read every job that there ever was.
  const isShown = endedLimit === undefined ? which : sql`${jobs.id} in (${ids(isUnendedJob)} union all ${latestEnded})`;
  // Postgres builds the JSON, in a third of the time that mapping a thousand rows takes here.
  const [row] = await db.execute<{ jobs: string | null }>(sql`
    select json_agg(listed)::text as jobs from (
      select jobs.id, title, state, reason, branch, worktree, coalesce(spend, ${JSON.stringify(NO_SPEND)}::text::json) as spend,
        path as project, worktree is null and kind = 'job' as "inPlace", engine,
        to_char(jobs.created_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as "createdAt"
      from ${jobs}
      join ${projects} on ${projects.id} = ${jobs.projectId}
      left join ${jobTotals} on ${jobTotals.jobId} = ${jobs.id}
      where ${isShown ?? sql`true`}
      order by ${jobs.number}
    ) as listed`);
  return new Json(row?.jobs ?? '[]');
}

export async function describeJob(context: Context, id: string): Promise<z.infer<typeof jobDetails>> {
  // One snapshot, so that the state, its decisions and the cursor agree.
  const { job, listed, ...related } = await context.store.db.transaction(
    async (db) => {
      const [job, [listed], brief, seq, plans, said, open, ran] = await Promise.all([
        getJob(db, id),
        listJobs(db, eq(jobs.id, id)).then((json) => json.parse()),
        briefOf(db, id),
        lastSeq(db),
        plansOf(db, id),
        commentsOf(db, id),
        findOpen(
          db,
          sql`${decisions.jobId} in (select ${id} union select id from jobs where parent_id = ${id} and kind = 'member')`,
        ),
        db
          .select({
            id: runs.id,
            purpose: runs.purpose,
            state: runs.state,
            exit: runs.exit,
            engine: runs.engine,
            model: runs.model,
            tier: runs.tier,
            tierRule: runs.tierRule,
            createdAt: runs.createdAt,
            endedAt: runs.endedAt,
            spend: sql<Spend>`(select ${spendTotal} from ${ledger} where ledger.job_id = coalesce(runs.owner_id, ${id}) and ledger.run_id = runs.id)`,
          })
          .from(runs)
          .where(isForJob(id))
          .orderBy(runs.createdAt),
      ]);
      const runViews = ran.map(({ exit, ...run }) => ({
        ...run,
        // A cap is no fault of the run's.
        outcome: exit?.outcome === 'failed' && exit.cause === 'cap' ? 'interrupted' : (exit?.outcome ?? null),
        createdAt: run.createdAt.toISOString(),
        endedAt: run.endedAt?.toISOString() ?? null,
      }));
      return {
        job,
        listed: listed as z.infer<typeof jobView>,
        brief,
        seq,
        plans,
        comments: said.map(({ id, author, by, text, createdAt }) => ({
          id,
          author,
          by,
          text,
          createdAt: createdAt.toISOString(),
        })),
        decisions: open.map(viewDecision),
        runs: runViews,
      };
    },
    { isolationLevel: 'repeatable read', accessMode: 'read only' },
  );
  const queued = related.runs.filter((run) => run.id === job.runId && run.state === 'queued');
  const [settings, cost, holds, [preview]] = await Promise.all([
    // A job whose project folder is gone can still be shown.
    siteOf(context, job).then(
      (site) => site.settings,
      () => undefined,
    ),
    describeCost(context, job),
    // Asked of the gates themselves, so that the very command which queued a job can say why it waits.
    findHolds(
      context,
      context.store.db,
      queued.map((run) => ({ ...run, jobId: id, hold: null })),
    ),
    selectJobs(context.store.db, eq(jobs.id, previewIdOf(id))),
  ]);
  const hold = holds.get(job.runId ?? '');
  const { base, model, tier, priority, mode, port, check, diffSize, summary, commit, cleanup } = job;
  const { kind, origin, parentId, isPlanning, agent, skills, attachments } = job;
  const { source, after, bakeoff, conflicts, isDiscarded } = job;
  return {
    ...listed,
    ...(hold && job.state === 'queued' && { reason: heldReason(hold) }),
    isHeld: hold !== undefined,
    ...{ base, model, tier, priority, mode, port, check, diffSize, summary, commit, cleanup },
    budgetUsd: job.budgetUsd === null ? null : Number(job.budgetUsd),
    ...{ kind, origin, parentId, isPlanning, agent, skills, attachments },
    ...{ source, after, bakeoff, conflicts, isDiscarded },
    pages: (await pagesOfJob(context.store.db, job.id)).map(({ id, name }) => ({ id, name })),
    filedAs: kind === 'research' ? ((await pageOfReport(context.store.db, job.id))?.name ?? null) : null,
    crew: job.crew && { name: job.crew.name, pattern: job.crew.pattern },
    pullRequest: job.pull && pullView.parse(job.pull),
    preview: preview ? viewPreview(preview) : null,
    hasEarlierReview: Boolean(earlierReview(job)),
    ...cost,
    setupCommand: settings?.setup || null,
    checkCommand: settings?.check || null,
    landed: job.state === 'done' ? job.landing : null,
    recoveryRef: job.cleanup === 'removed' && job.startCommit ? recoveryRef(id) : null,
    ...related,
  };
}

function viewPreview({ id, state, reason, port }: Job): z.infer<typeof previewView> {
  return {
    id,
    isLive: !ENDED_STATES.includes(state),
    url: reason?.startsWith(SERVING) ? `http://localhost:${port}` : null,
    reason,
  };
}
