import { and, eq, or } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Stoppable } from '../../core/context.ts';
import { startReconciler } from '../../core/reconciler.ts';
import { isUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { messageOf } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import type { Db } from '../../system/db/store.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { hasCheckout, selectTasks } from '../jobs/find.ts';
import { isLanding, partsOf } from '../jobs/parts.ts';
import { siteOf } from '../jobs/site.ts';
import { errorStatus } from '../jobs/status.ts';
import { jobs } from '../jobs/tables.ts';
import type { Task } from '../jobs/types.ts';
import { moveJob, unlessMoved } from '../jobs/write.ts';
import { requireUnstacked } from '../starting/stack.ts';
import { checkouts } from '../workspaces/tables.ts';
import { checkPurpose, MERGE_CHECK } from './check.ts';
import { land } from './land.ts';
import { returnToReview } from './review.ts';
import { advanceTrain } from './train/advance.ts';

const isMerging = eq(jobs.state, 'merging');

/** A run of the check, for a hand-in or a merge. One that could not tell ends that stage. */
export const check = checkPurpose((tx, job, exit) =>
  job.state === 'merging'
    ? returnToReview(tx, job, errorStatus(describeFailure(exit)))
    : moveJob(tx, job, 'failed', { status: errorStatus(describeFailure(exit)), retryFrom: 'check' }),
);

/** Lands approved jobs, or has `publish` make pull requests of them, in one queue for each project. */
export function startMergeQueue(context: AgentContext, publish: typeof land): Stoppable {
  const { db } = context.store;
  return startReconciler(context, {
    name: 'merge',
    wakesOn: ['merging', 'review', 'checking', 'done', 'cancelled'],
    alsoOn: ['merge.due'],
    findDue: async () =>
      (await db.selectDistinct({ id: jobs.projectId }).from(jobs).where(isMerging)).map(({ id }) => id),
    async advance(projectId) {
      const [job] = await queueOf(db, projectId);
      if (job?.projectId !== projectId) return;
      // A job over several repositories is in the queue of each, and goes on when it is the first in all.
      const projects = partsOf(job)
        .map((part) => part.projectId)
        .sort();
      const step = async () => {
        const queues = await Promise.all(projects.map((id) => queueOf(db, id)));
        if (queues.every(([first]) => first?.id === job.id)) await takeStep(context, queues[0] as [Task], publish);
      };
      await projects.reduce((inner, id) => () => inMergeQueue(context, id, inner), step)();
    },
  });
}

/** No step of the project's queue is taken meanwhile. */
export const inMergeQueue = <Result>({ inWorktree }: AgentContext, projectId: string, task: () => Promise<Result>) =>
  inWorktree(`merge queue ${projectId}`, task);

/** Its check was red, and that of its base only finds the reason. The jobs behind it need not wait for that. */
const isOnItsWayBack = (job: Task | undefined) =>
  job?.status?.kind === 'running-check' && job.status.base !== undefined && job.onRedBase !== 'waive';

/** In the order in which they are to land. Empty while a check of that queue runs. */
async function queueOf(db: Db, projectId: string): Promise<Task[]> {
  const inProject = hasCheckout(eq(checkouts.projectId, projectId));
  const checking = await db
    .select({ id: runs.id })
    .from(runs)
    .innerJoin(jobs, eq(jobs.id, runs.jobId))
    .where(and(isUnended, or(eq(runs.purpose, MERGE_CHECK), and(isMerging, eq(runs.id, jobs.runId))), inProject));
  const all = await selectTasks(db, and(isMerging, inProject));
  if (checking.some(({ id }) => !isOnItsWayBack(all.find(({ runId }) => runId === id)))) return [];
  // One that has begun, and so has a status, goes on before another starts: its check would be wasted otherwise.
  return all
    .filter(({ runId }) => !checking.some(({ id }) => id === runId))
    .sort(
      (a, b) =>
        Number(!isLanding(a)) - Number(!isLanding(b)) ||
        Number(!isOnItsWayBack(a)) - Number(!isOnItsWayBack(b)) ||
        Number(!a.checks.train) - Number(!b.checks.train) ||
        Number(!a.checks.isAlone) - Number(!b.checks.isAlone) ||
        Number(!a.status) - Number(!b.status) ||
        Number(a.movedAt) - Number(b.movedAt),
    );
}

async function takeStep(context: AgentContext, queue: [Task, ...Task[]], publish: typeof land): Promise<void> {
  const [job] = queue;
  try {
    requireUnstacked(job);
    if (!isLanding(job) && (await advanceTrain(context, queue))) return;
    await (job.landsBy === 'pr' ? publish : land)(context, await siteOf(context, job));
  } catch (error) {
    if (isDatabaseOutage(error)) throw error;
    const message = messageOf(error);
    const isUnknown = await unlessMoved(context, job, async (tx, now) => {
      if (!isLanding(now)) await returnToReview(tx, now, errorStatus(message));
      else if (now.statusKind !== 'landing-unknown')
        await moveJob(tx, now, 'merging', { status: { kind: 'landing-unknown', message } });
      return isLanding(now);
    });
    // The base may have moved, so the step is repeated until it can be read.
    if (isUnknown) throw error;
  }
}
