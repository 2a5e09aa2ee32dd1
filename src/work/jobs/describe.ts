import { eq, sql } from 'drizzle-orm';
import type { z } from 'zod';
import type { Context } from '../../core/context.ts';
import { findOpen } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { findHolds } from '../../core/runs/holds.ts';
import { isForJob } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { ledger } from '../../core/spend/tables.ts';
import { type Spend, spendTotal } from '../../core/spend/totals.ts';
import { pageOfReport, pagesOfJob } from '../../knowledge/wiki/references.ts';
import { lastSeq } from '../../system/db/events.ts';
import { plansOf } from '../conversations/plan-versions.ts';
import { listJobs } from '../board/list.ts';
import { recoveryRef } from '../workspaces/cleanup.ts';
import { describeCost } from './cost.ts';
import { earlierReview } from './diff.ts';
import { previewIdOf } from './preview-of.ts';
import { briefOf, commentsOf, getJob, selectJobs } from './rows.ts';
import { siteOf } from './site.ts';
import { ENDED_STATES } from './states.ts';
import { describeStatus } from './status.ts';
import type { Job } from './tables.ts';
import { jobs } from './tables.ts';
import { type jobDetails, type jobView, type previewView, pullView } from './view.ts';
import { viewWithWarnings } from './warnings.ts';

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
        decisions: await viewWithWarnings(db, open),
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
    ...(hold &&
      job.state === 'queued' && {
        status: { kind: 'held' as const },
        reason: describeStatus({ kind: 'held', cause: hold.reason }),
      }),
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

function viewPreview({ id, state, statusKind, reason, port }: Job): z.infer<typeof previewView> {
  return {
    id,
    isLive: !ENDED_STATES.includes(state),
    url: statusKind === 'serving' ? `http://localhost:${port}` : null,
    reason,
  };
}
