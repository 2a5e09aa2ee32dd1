import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { requireMergeAllowed } from '../../core/plugins/hooks.ts';
import { surveyCommit } from '../../core/projects/survey.ts';
import type { ShellTask } from '../../core/runs/protocol.ts';
import { changedFiles } from '../../system/git/diff.ts';
import { applyChange, type Change } from '../../system/git/fork.ts';
import { treeOf } from '../../system/git/repository.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { baseOf, describePartialLanding, isLanding } from '../jobs/parts.ts';
import { sitesOf, type TaskSite } from '../jobs/site.ts';
import type { Status } from '../jobs/status.ts';
import { checkoutOf } from '../jobs/types.ts';
import { moveJob, unlessMoved } from '../jobs/write.ts';
import type { CheckResult } from '../tasks/tables.ts';
import { settledSurvey } from '../tasks/trust.ts';
import { baseTip, forkOf } from '../workspaces/base.ts';
import { moveOntoBase } from '../workspaces/bring-base.ts';
import { conflictStatus } from './blockers.ts';
import { checkResult, checkTask, combineChecks, type Failure, isRed, MERGE_CHECK, resultOf } from './check.ts';
import { contentOf, type SiteTree } from './content.ts';
import { commitLanding } from './landing-commit.ts';
import { beginLanding, finishLanding, forgetIfTakenOff, resumeLanding } from './move-bases.ts';
import { resultOnBase } from './red-base.ts';
import { checkAgain, recheckIfChanged, returnToReview } from './review.ts';

/** One repository's change on its base. `change` is undefined if that adds nothing. */
interface Merge extends SiteTree {
  change: Change | undefined;
}

/** Takes an approved job one step closer to its bases. If it throws before `landing` is stored, nothing has landed. */
export async function land(context: AgentContext, own: TaskSite): Promise<unknown> {
  const { job } = own;
  const sites = await sitesOf(context, own);
  if (isLanding(job)) return resumeLanding(context, sites);
  if (await recheckIfChanged(context, own)) return;
  const merges: Merge[] = [];
  for (const site of sites) {
    const merge = await mergeWithBase(context, site);
    if (!merge) return;
    merges.push(merge);
  }
  if (!merges.some(({ change }) => change)) {
    if (describePartialLanding(job)) return unlessMoved(context, job, finishLanding);
    const status: Status = { kind: 'already-on-base', base: checkoutOf(job).base };
    return unlessMoved(context, job, (tx) => moveJob(tx, job, 'done', { status, cleanup: 'due' }));
  }

  const checks: CheckResult[] = [];
  for (const merge of merges) {
    const task = checkTask(merge.site);
    if (!task) continue;
    const exit = await resultOf(context, merge.site, { purpose: MERGE_CHECK, task, content: contentOf(merge, merges) });
    if (!exit || (isRed(exit) && !(await isWaived(context, merge, merges, task, exit)))) return;
    checks.push(checkResult(task, exit));
  }
  const steps = [];
  for (const merge of merges) {
    const commit = merge.change && (await commitFor(context, merge, merge.change, merges));
    if (merge.change && !commit) return;
    steps.push({ ...merge, commit });
  }
  return beginLanding(context, steps, combineChecks(checks));
}

/** Undefined if the job has to go elsewhere first. */
async function mergeWithBase(context: Context, site: TaskSite): Promise<Merge | undefined> {
  const { job, repo } = site;
  const base = await baseTip(site);
  if (await forgetIfTakenOff(context, site, base)) return undefined;
  // The base may have gained a check since this job began.
  const survey = await settledSurvey(context.store.db, job, await surveyCommit(repo, base));
  if (JSON.stringify(survey) !== JSON.stringify(job.survey)) {
    const status: Status = { kind: 'settings-changed', base: baseOf(job) };
    return void (await unlessMoved(context, job, (tx) => moveJob(tx, job, 'merging', { survey, status })));
  }
  const before = await treeOf(repo, base);
  if (!job.commit) return { site, base, tree: before, change: undefined };
  const change = { from: await forkOf(site, job.commit), commit: job.commit };
  const { tree, conflicts } = await applyChange(repo, change, base);
  if (conflicts.length === 0) return { site, base, tree, change: tree === before ? undefined : change };
  return void (await unlessMoved(context, job, (tx) => returnToReview(tx, job, conflictStatus(job, conflicts))));
}

/** The commit for one base, unless the job has to go elsewhere first. */
async function commitFor(
  context: AgentContext,
  merge: Merge,
  change: Change,
  all: Merge[],
): Promise<string | undefined> {
  const { site, base, tree } = merge;
  const { job } = site;
  await requireAllowedByPlugins(context, site, change, base, tree);
  const made = await commitLanding(context, site, { change, ...contentOf(merge, all) });
  if (!made || 'commit' in made) return made?.commit;
  // On the same base, the hand-in gets the same fix from the hook, and offers that for review.
  await moveOntoBase(context, site, change, base);
  return void (await checkAgain(context, job, { kind: 'changed-by-hook', files: made.changed }));
}

export function requireAllowedByPlugins(
  context: AgentContext,
  { job, repo, project }: TaskSite,
  change: Change,
  base: string,
  tree: string,
) {
  return requireMergeAllowed(context, project, async () => ({
    jobId: job.id,
    title: job.title,
    base: checkoutOf(job).base,
    commit: change.commit,
    files: (await changedFiles(repo, base, tree)).map(({ path }) => path),
  }));
}

/** Whether a red result may land all the same. If not, the job goes back to review once the base alone has been checked. */
async function isWaived(
  context: Context,
  merge: Merge,
  all: Merge[],
  task: ShellTask,
  exit: Failure,
): Promise<boolean> {
  const { job } = merge.site;
  const alone = await resultOnBase(context, task, merge, all);
  if (!alone) return false;
  if (isRed(alone) && job.onRedBase === 'waive') return true;
  const status: Status = {
    kind: isRed(alone) ? 'red-base' : 'red-when-merged',
    base: baseOf(job),
    failure: describeFailure(exit),
  };
  await unlessMoved(context, job, (tx) => returnToReview(tx, job, status, { check: checkResult(task, exit) }));
  return false;
}
