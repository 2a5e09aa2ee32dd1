import { and, eq, isNotNull, or } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { startReconciler } from '../../core/reconciler.ts';
import { stopRuns } from '../../core/runs/queue.ts';
import { messageOf } from '../../lib/refusal.ts';
import { branchTip } from '../../system/git/repository.ts';
import { getTask } from '../jobs/find.ts';
import { siteOf } from '../jobs/site.ts';
import { jobs } from '../jobs/tables.ts';
import { checkoutOf, hasLanded, type Task } from '../jobs/types.ts';
import { moveJob, noteOnJob, UNCHECKED, updateCheckout, warnOnJob } from '../jobs/write.ts';
import { forkOf } from '../workspaces/base.ts';
import { moveOntoBase } from '../workspaces/bring-base.ts';
import { checkouts } from '../workspaces/tables.ts';
import { handedIn, jobBelow } from './stack.ts';

/** Moves each job that is stacked on another to that one's base, once that one is done or discarded. */
export function startRestacking(context: Context): Stoppable {
  const { db } = context.store;
  return startReconciler(context, {
    name: 'restacking',
    wakesOn: ['done', 'cancelled'],
    alsoOn: ['job.edited'],
    async findDue() {
      const due = await db
        .select({ id: checkouts.workspaceId })
        .from(checkouts)
        .innerJoin(jobs, eq(jobs.id, checkouts.stackedOn))
        .where(and(isNotNull(checkouts.stackedOn), or(eq(jobs.state, 'done'), jobs.isDiscarded)));
      return due.map(({ id }) => id);
    },
    async advance(id) {
      const job = await getTask(db, id);
      const below = await jobBelow(db, job);
      if (!below || !hasGone(below)) return;
      // The check and the landing need only its change, so a job that cannot be moved still goes on.
      await moveFiles(context, job, below).catch((error) => warnOnJob(context, id, messageOf(error)));
      await changeBase(context, id);
    },
  });
}

/** One that was merged on GitHub counts once the person's base has it. */
const hasGone = (job: Task) => job.isDiscarded || (job.state === 'done' && !job.pull?.isAwaited);

/** Takes the commits of the job below out of its branch, which a pull request would otherwise publish. */
async function moveFiles(context: Context, job: Task, below: Task): Promise<void> {
  if (job.state !== 'review' || !job.commit || checkoutOf(below).stackedOn) return;
  const site = await siteOf(context, job);
  const change = { from: await forkOf(site, job.commit), commit: job.commit };
  const { base } = checkoutOf(below);
  const tip = await branchTip(site.repo, base);
  // For the messages of the commit and the checkpoint. `changeBase` stores it.
  checkoutOf(job).base = base;
  if (tip) await moveOntoBase(context, site, change, tip);
}

function changeBase({ store }: Context, id: string): Promise<void> {
  return store.transact(async (tx) => {
    const job = await getTask(tx.db, id);
    const below = await jobBelow(tx.db, job);
    if (!below || !hasGone(below)) return;
    const { base, stackedOn } = checkoutOf(below);
    // So that the work below never passes for this job's own.
    const baseCommits = [...new Set([handedIn(below) ?? [], checkoutOf(job).baseCommits].flat())];
    await updateCheckout(tx, job, { base, stackedOn, baseCommits });
    const fate = below.isDiscarded ? 'was discarded' : hasLanded(below) ? 'has landed' : 'has ended with no change';
    const news = `job ${below.id}, on which it was built, ${fate}`;
    noteOnJob(tx, id, `Its base is ${base} now: ${news}.`, hasLanded(below) ? 'info' : 'warning');
    tx.emit({ jobId: id }, { type: 'job.edited' });
    if (!['checking', 'review', 'merging'].includes(job.state)) return;
    await stopRuns(tx, id);
    await moveJob(tx, job, 'checking', {
      ...UNCHECKED,
      runId: null,
      // Whether to write again what was thrown away is the person's to say.
      needsReview: job.needsReview || !hasLanded(below),
      status: { kind: 'new-base', base, news },
    });
  });
}
