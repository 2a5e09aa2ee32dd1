import { basename } from 'node:path';
import { and, eq, notInArray, sql } from 'drizzle-orm';
import type { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { getProject } from '../../core/projects/find.ts';
import { findHolds } from '../../core/runs/holds.ts';
import { isForJob } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { ledger } from '../../core/spend/tables.ts';
import { type Spend, spendTotal } from '../../core/spend/totals.ts';
import { pageOfReport, pagesOfJob } from '../../knowledge/wiki/references.ts';
import { lastSeq } from '../../system/db/events.ts';
import type { Db } from '../../system/db/store.ts';
import { listJobs } from '../board/list.ts';
import { plansOf } from '../conversations/plan-versions.ts';
import { hostOf } from '../hosts/set-host.ts';
import { viewDecisions } from '../inbox/view.ts';
import { findService } from '../services/start.ts';
import { plainFieldsOf } from '../tasks/fields.ts';
import { recoveryRef } from '../workspaces/cleanup.ts';
import { actionsOf } from './actions.ts';
import { describeCost } from './cost.ts';
import { earlierReview } from './diff.ts';
import { briefOf, commentsOf, getJob, selectThreads, titlesOf } from './find.ts';
import { describePartialLanding, partsOf, prefixOf } from './parts.ts';
import { previewIdOf } from './preview-of.ts';
import { siteOf } from './site.ts';
import { ENDED_STATES } from './states.ts';
import { describeStatus } from './status.ts';
import { type Comment, jobs } from './tables.ts';
import {
  type Conversation,
  checkoutOf,
  findCheckout,
  hasAgent,
  hasCrew,
  isService,
  isTask,
  type Job,
  type Service,
  startOf,
  type Task,
  worktreeOf,
} from './types.ts';
import { type jobDetails, type jobView, type previewView, pullView } from './view.ts';

export async function describeJob(context: AgentContext, id: string): Promise<z.infer<typeof jobDetails>> {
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
        comments: said.map(viewComment),
        replying: said.length > 0 ? await unansweredMentions(db, id) : [],
        decisions: await viewDecisions(db, open),
        titles: await titlesOf(db, idsNamedBy(job)),
        runs: runViews,
      };
    },
    { isolationLevel: 'repeatable read', accessMode: 'read only' },
  );
  const { machine, ...host } = await viewHostOf(context, job);
  const queued = related.runs
    .filter((run) => run.id === job.runId && run.state === 'queued')
    .map((run) => ({ ...run, jobId: id, hold: null, machine }));
  const [site, cost, holds, preview] = await Promise.all([
    // A job whose project folder is gone can still be shown.
    hasAgent(job) ? siteOf(context, job).catch(() => undefined) : undefined,
    describeCost(context, job),
    // Computed here, not stored, so that `run` can print why the job is queued.
    findHolds(context, context.store.db, queued),
    findService(context.store.db, previewIdOf(id)),
  ]);
  const hold = holds.get(job.runId ?? '');
  const { kind, origin, parentId, isDiscarded, cleanup } = job;
  const filed = kind === 'research' ? await pageOfReport(context.store.db, job.id) : undefined;
  const actions = actionsOf({
    ...job,
    hasAgent: hasAgent(job),
    hasStarted: Boolean(startOf(job) || (hasAgent(job) && job.sessionId)),
    hasWorkspace: Boolean(job.workspace),
    hasWorktree: Boolean(worktreeOf(job)),
    hasCrew: hasCrew(job),
    hasLivePreview: preview !== undefined && !ENDED_STATES.includes(preview.state),
    hasPartlyLanded: describePartialLanding(job) !== undefined,
    hasHosts: context.hosts.added.size > 0,
    isFiled: filed !== undefined,
    port: job.workspace?.port ?? null,
  });
  return {
    ...listed,
    ...(hold &&
      job.state === 'queued' && {
        status: { kind: 'held' as const },
        reason: describeStatus({ kind: 'held', cause: hold.reason }),
      }),
    isHeld: hold !== undefined,
    ...host,
    ...{ kind, origin, parentId, isDiscarded, cleanup, actions },
    filedAs: filed?.name ?? null,
    filedPage: filed ? { id: filed.id, title: filed.title } : null,
    ...plainFieldsOf(job as Task),
    ...viewConversation(hasAgent(job) ? job : {}),
    ...viewTask(isTask(job) ? job : undefined),
    base: findCheckout(job)?.base ?? null,
    repositories: await Promise.all(
      partsOf(job)
        .filter(findCheckout)
        .map((part) => viewRepository(context, part)),
    ),
    port: isService(job) ? job.port : (job.workspace?.port ?? null),
    pages: (await pagesOfJob(context.store.db, job.id)).map(({ id, name, title }) => ({ id, name, title })),
    preview: preview ? viewPreview(preview) : null,

    ...cost,
    setupCommand: site?.settings.setup || null,
    checkCommand: site?.settings.check || null,

    recoveryRef: job.cleanup === 'removed' && startOf(job) ? recoveryRef(id) : null,
    ...related,
    ...(isService(job) && { brief: job.target }),
  };
}

/** A member and a preview run where their job does. */
async function viewHostOf({ hosts, store }: AgentContext, job: Job) {
  const owner = job.parentId && ['member', 'preview'].includes(job.kind) ? await getJob(store.db, job.parentId) : job;
  const machine = hosts.machineFor(hostOf(owner), owner.id);
  const isCutOff = machine && hosts.links.get(machine)?.fault && !['removed', 'kept'].includes(owner.cleanup ?? '');
  return { machine, host: hostOf(owner), hostFault: isCutOff ? hosts.whyAway(machine) : null };
}

async function viewRepository({ store }: AgentContext, part: Job) {
  const { path } = await getProject(store.db, part.projectId);
  const { base, branch, worktree, landed } = checkoutOf(part);
  const { commit = null, landing, pull } = isTask(part) ? part : ({} as Partial<Task>);
  return {
    ...{ name: basename(path), project: path, prefix: prefixOf(part), base, branch, worktree, commit },
    landed: [...new Set([...landed, ...(part.state === 'done' && landing ? [landing] : [])])],
    pullRequest: pull ? pullView.parse(pull) : null,
  };
}

async function unansweredMentions(db: Db, id: string) {
  const isAtWork = and(
    eq(jobs.parentId, id),
    eq(jobs.kind, 'mention'),
    notInArray(jobs.state, [...ENDED_STATES, 'failed']),
  );
  return (await selectThreads(db, isAtWork)).map((thread) => ({ id: thread.id, agent: thread.agent ?? '' }));
}

function idsNamedBy(job: Job): string[] {
  const others = isTask(job) ? [...job.after, ...job.conflicts.map(({ jobId }) => jobId)] : [];
  return [job.parentId, ...others].flatMap((id) => id ?? []);
}

/** A service has these fields too, at their defaults. */
function viewConversation(own: Partial<Conversation>) {
  const { model = null, tier = null, mode = 'reviewed', agent = null, summary = null, budgetUsd } = own;
  const { isPlanning = false, skills = [], attachments = [] } = own;
  return {
    model,
    tier,
    mode,
    agent,
    summary,
    isPlanning,
    skills,
    attachments,
    budgetUsd: budgetUsd ? Number(budgetUsd) : null,
  };
}

/** A thread or a service has these fields too, empty. */
function viewTask(task: Task | undefined) {
  const { check = null, diffSize = null, commit = null, source = null, bakeoff = null } = task ?? {};
  const { after = [], conflicts = [], crew, pull } = task ?? {};
  return {
    ...{ check, diffSize, commit, source, bakeoff, after, conflicts },
    crew: crew ? { name: crew.name, pattern: crew.pattern } : null,
    pullRequest: pull ? pullView.parse(pull) : null,
    startedFrom: (task && findCheckout(task)?.beginning?.name) ?? null,
    stackedOn: (task && findCheckout(task)?.stackedOn) ?? null,
    hasEarlierReview: Boolean(task && earlierReview(task)),
    landed: (task?.state === 'done' && partsOf(task).find(({ landing }) => landing)?.landing) || null,
  };
}

function viewComment({ id, author, by, text, createdAt }: Comment) {
  return { id, author, by, text, createdAt: createdAt.toISOString() };
}

function viewPreview({ id, state, statusKind, reason, port }: Service): z.infer<typeof previewView> {
  return {
    id,
    isLive: !ENDED_STATES.includes(state),
    url: statusKind === 'serving' ? `http://localhost:${port}` : null,
    reason,
  };
}
