import { and, eq, or } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Stoppable } from '../../core/context.ts';
import { startReconciler } from '../../core/reconciler.ts';
import { isUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { messageOf } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { selectTasks } from '../jobs/find.ts';
import { siteOf } from '../jobs/site.ts';
import { errorStatus } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import { moveJob, unlessMoved } from '../jobs/write.ts';
import { checkPurpose, MERGE_CHECK } from './check.ts';
import { land } from './land.ts';
import { returnToReview } from './review.ts';

const isMerging = eq(jobs.state, 'merging');

/** A run of the check, for a hand-in or a merge. One that could not tell ends that stage. */
export const check = checkPurpose((tx, job, exit) =>
  job.state === 'merging'
    ? returnToReview(tx, job, errorStatus(describeFailure(exit)))
    : moveJob(tx, job, 'failed', { status: errorStatus(describeFailure(exit)), retryFrom: 'check' }),
);

/** Lands approved jobs, or has `publish` make pull requests of them, one at a time per project. */
export function startMergeQueue(context: AgentContext, publish: typeof land): Stoppable {
  const { db } = context.store;
  return startReconciler(context, {
    name: 'merge',
    wakesOn: ['merging', 'review', 'checking', 'done', 'cancelled'],
    findDue: async () =>
      (await db.selectDistinct({ id: jobs.projectId }).from(jobs).where(isMerging)).map(({ id }) => id),
    async advance(projectId) {
      const inProject = eq(jobs.projectId, projectId);
      const checking = await db
        .select({ id: runs.id })
        .from(runs)
        .innerJoin(jobs, eq(jobs.id, runs.jobId))
        .where(and(isUnended, or(eq(runs.purpose, MERGE_CHECK), and(isMerging, eq(runs.id, jobs.runId))), inProject));
      if (checking.length > 0) return;
      // One that has begun, and so has a status, goes on before another starts: its check would be wasted otherwise.
      const [job] = (await selectTasks(db, and(isMerging, inProject))).sort(
        (a, b) => Number(!a.status) - Number(!b.status) || Number(a.movedAt) - Number(b.movedAt),
      );
      if (!job) return;
      try {
        await (job.landsBy === 'pr' ? publish : land)(context, await siteOf(context, job));
      } catch (error) {
        if (isDatabaseOutage(error)) throw error;
        const message = messageOf(error);
        const isUnknown = await unlessMoved(context, job, async (tx, now) => {
          if (!now.landing) await returnToReview(tx, now, errorStatus(message));
          else if (now.statusKind !== 'landing-unknown')
            await moveJob(tx, now, 'merging', { status: { kind: 'landing-unknown', message } });
          return now.landing;
        });
        // The base may have moved, so the step is repeated until it can be read.
        if (isUnknown) throw error;
      }
    },
  });
}
