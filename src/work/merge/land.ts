import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { requireMergeAllowed } from '../../core/plugins/hooks.ts';
import { surveyCommit } from '../../core/projects/survey.ts';
import type { ShellTask } from '../../core/runs/protocol.ts';
import { changedFiles } from '../../system/git/diff.ts';
import { applyChange } from '../../system/git/fork.ts';
import { awaitFastForward, fastForward, flushBranch } from '../../system/git/merge.ts';
import { hasInHistory, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { siteOf, type TaskSite } from '../jobs/site.ts';
import { errorStatus, type Status } from '../jobs/status.ts';
import { checkoutOf, isTask, type Job } from '../jobs/types.ts';
import { moveJob, unlessMoved, updateJob } from '../jobs/write.ts';
import { settledSurvey } from '../tasks/trust.ts';
import { baseTip, forkOf } from '../workspaces/base.ts';
import { moveOntoBase } from '../workspaces/bring-base.ts';
import { conflictStatus } from './blockers.ts';
import { checkResult, checkTask, type Failure, isRed, MERGE_CHECK, resultOf, withSetupOf } from './check.ts';
import { commitLanding } from './landing-commit.ts';
import { resultOnBase } from './red-base.ts';
import { checkAgain, recheckIfChanged, returnToReview } from './review.ts';

/** Takes an approved job one step closer to its base. If it throws before `landing` is stored, nothing has landed. */
export async function land(context: AgentContext, site: TaskSite): Promise<unknown> {
  const { job, repo } = site;
  if (job.landing) {
    await awaitFastForward(job.landing, site.settings.commit_timeout_seconds * 1000);
    return moveBase(context, site, job.landing);
  }
  if (await recheckIfChanged(context, site)) return;
  const base = await baseTip(site);
  // The base may have gained a check since this job began.
  const survey = await settledSurvey(context.store.db, job, await surveyCommit(repo, base));
  if (JSON.stringify(survey) !== JSON.stringify(job.survey)) {
    const status: Status = { kind: 'settings-changed', base: checkoutOf(job).base };
    return unlessMoved(context, job, (tx) => moveJob(tx, job, 'merging', { survey, status }));
  }

  const commit = job.commit ?? '';
  const change = { from: await forkOf(site, commit), commit };
  const { tree, conflicts } = await applyChange(repo, change, base);
  if (conflicts.length > 0)
    return unlessMoved(context, job, (tx) => returnToReview(tx, job, conflictStatus(job, conflicts)));
  if (tree === (await treeOf(repo, base))) {
    const status: Status = { kind: 'already-on-base', base: checkoutOf(job).base };
    return unlessMoved(context, job, (tx) => moveJob(tx, job, 'done', { status, cleanup: 'due' }));
  }
  const task = checkTask(site);
  const exit = task && (await resultOf(context, site, { purpose: MERGE_CHECK, task, content: { tree, base } }));
  if (task && !exit) return;
  if (task && exit && isRed(exit) && !(await isWaived(context, site, task, base, exit))) return;

  await requireMergeAllowed(context, site.project, async () => ({
    jobId: job.id,
    title: job.title,
    base: checkoutOf(job).base,
    commit: job.commit ?? '',
    files: (await changedFiles(repo, base, tree)).map(({ path }) => path),
  }));
  const made = await commitLanding(context, await withSetupOf(site, tree), { change, base, tree });
  if (!made) return;
  if ('changed' in made) {
    // On the same base, the hand-in gets the same fix from the hook, and offers that for review.
    await moveOntoBase(context, site, change, base);
    return checkAgain(context, job, { kind: 'changed-by-hook', files: made.changed });
  }
  const check = task && exit ? checkResult(task, exit) : null;
  const isStillWanted = await unlessMoved(context, job, (tx) => updateJob(tx, job, { landing: made.commit, check }));
  return isStillWanted && moveBase(context, site, made.commit);
}

/** Whether a red result may land all the same. If not, the job goes back to review once the base alone has been checked. */
async function isWaived(
  context: Context,
  site: TaskSite,
  task: ShellTask,
  base: string,
  exit: Failure,
): Promise<boolean> {
  const { job } = site;
  const alone = await resultOnBase(context, site, task, base);
  if (!alone) return false;
  if (isRed(alone) && job.onRedBase === 'waive') return true;
  const status: Status = {
    kind: isRed(alone) ? 'red-base' : 'red-when-merged',
    base: checkoutOf(job).base,
    failure: describeFailure(exit),
  };
  await unlessMoved(context, job, (tx) => returnToReview(tx, job, status, { check: checkResult(task, exit) }));
  return false;
}

/** After a crash, or a git that failed half way, only the base itself knows whether it moved. */
async function moveBase(context: Context, site: TaskSite, landing: string): Promise<unknown> {
  const { job, repo } = site;
  const parent = await resolveCommit(repo, `${landing}^`);
  // A base that was wound back would still fast-forward, and get back the commits that the person dropped.
  const output = (await baseTip(site)) === parent ? await fastForward(repo, checkoutOf(job).base, landing) : '';
  const base = await baseTip(site);
  if (base === parent) {
    const cause = `your checkout is in the way, and is untouched. Put that right, then merge again.\n${output}`;
    return unlessMoved(context, job, (tx) => returnToReview(tx, job, errorStatus(cause)));
  }
  const hasLanded = await hasInHistory(repo, base, landing);
  if (hasLanded) await flushBranch(repo, checkoutOf(job).base, `${landing}^`, landing);
  const { base: branch } = checkoutOf(job);
  const status: Status = hasLanded
    ? { kind: 'merged', base: branch, commit: landing }
    : { kind: 'base-moved', base: branch };
  return unlessMoved(context, job, (tx) =>
    hasLanded
      ? moveJob(tx, job, 'done', { landing, status, cleanup: 'due' })
      : moveJob(tx, job, 'merging', { landing: null, status }),
  );
}

/** A landing cannot be stopped, unless its base is out of reach even now. Otherwise the job could wait for ever. */
export async function giveUpLanding(context: Context, job: Job): Promise<void> {
  if (!isTask(job) || job.statusKind !== 'landing-unknown') return;
  const tip = await siteOf(context, job)
    .then(baseTip)
    .catch(() => undefined);
  if (!tip) await unlessMoved(context, job, (tx) => updateJob(tx, job, { landing: null }));
}
