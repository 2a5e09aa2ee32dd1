import type { Context } from '../context.ts';
import { requireMergeAllowed } from '../extensions/hooks.ts';
import { commitIndex } from '../git/commit.ts';
import { changedFiles } from '../git/diff.ts';
import { awaitFastForward, fastForward } from '../git/merge.ts';
import { isAncestor, messagesSince, resolveCommit, treeOf } from '../git/repository.ts';
import { git } from '../git/run.ts';
import { setupDue } from '../jobs/assign.ts';
import { describeFailure } from '../jobs/end-work.ts';
import { moveJob, unlessMoved, updateJob } from '../jobs/rows.ts';
import { baseTip, type Site } from '../jobs/site.ts';
import { settledSurvey } from '../jobs/trust.ts';
import { surveyCommit } from '../projects/survey.ts';
import { Refusal } from '../refusal.ts';
import { describeConflict } from './card.ts';
import { checkPurpose, checkTask, isRed, queueCheck } from './check.ts';
import { checkWorktreeOf, hasPassedAsItLands, stageInCheckWorktree } from './check-worktree.ts';
import { messageFor } from './commit-work.ts';
import { recheckIfChanged, returnToReview } from './review.ts';

export const MERGE_CHECK = 'merge-check';

/** The check of the merged result. */
export const mergeCheck = checkPurpose((tx, job, exit, { task }) => {
  if (!isRed(exit)) return returnToReview(tx, job, describeFailure(exit));
  const check = { command: task.command, passed: false, summary: exit.message, output: exit.output };
  return returnToReview(tx, job, `the check fails once this is merged with ${job.base}. ${describeFailure(exit)}`, {
    check,
  });
});

/** Takes an approved job one step closer to its base. A refusal means that nothing landed. */
export async function land(context: Context, site: Site): Promise<unknown> {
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
    return unlessMoved(context, job, (tx) =>
      moveJob(tx, job, 'merging', { survey, reason: `the settings on ${job.base} have changed` }),
    );
  }

  const merged = await stageInCheckWorktree(context, site, base, job.commit ?? '');
  if ('conflicts' in merged) throw new Refusal('conflict', describeConflict(job, merged.conflicts));
  const { tree } = merged;
  if (tree === (await treeOf(repo, base))) {
    return unlessMoved(context, job, (tx) =>
      moveJob(tx, job, 'done', { reason: `no changes: ${job.base} has them all already`, cleanup: 'due' }),
    );
  }
  const cwd = checkWorktreeOf(context, site).path;
  const check = checkTask(site);
  // Even with no check to run, the commit's hooks need the project set up.
  const task = check && !(await hasPassedAsItLands(context, site, base, tree, check)) ? check : setupDue(site, cwd);
  if (task) return unlessMoved(context, job, (tx) => queueCheck(tx, job, MERGE_CHECK, { cwd, task, tree }));

  await requireMergeAllowed(context, site.project, async () => ({
    jobId: job.id,
    title: job.title,
    base: job.base ?? '',
    commit: job.commit ?? '',
    files: (await changedFiles(repo, base, tree)).map(({ path }) => path),
  }));
  const landing = await commitMerge(context, site, base, tree);
  const isStillWanted = await unlessMoved(context, job, (tx) => updateJob(tx, job, { landing }));
  return isStillWanted && moveBase(context, site, landing);
}

async function commitMerge(context: Context, site: Site, base: string, tree: string): Promise<string> {
  const { job, repo, settings } = site;
  const worktree = checkWorktreeOf(context, site);
  const messages = await messagesSince(repo, base, job.commit ?? '');
  // A lone commit's message has already passed the project's hooks, and may be the agent's own.
  const squashed = (messages.length === 1 && messages[0]) || (await messageFor(context, job));
  const message = settings.merge_strategy === 'squash' ? squashed : `Merge ${job.branch}: ${job.title}`;
  const { exitCode, output } = await commitIndex(worktree, {
    repo,
    message,
    timeoutMs: settings.commit_timeout_seconds * 1000,
  });
  if (exitCode !== 0) throw new Refusal('conflict', `git could not make the commit:\n${output}`);
  const landing = await git(worktree, ['rev-parse', 'HEAD']);
  const changed = (await changedFiles(repo, tree, landing)).map(({ path }) => path);
  if (changed.length > 0)
    throw new Refusal(
      'conflict',
      `a git hook changed ${changed.join(', ')} while committing, so your approval is void.`,
    );
  if ((await resolveCommit(repo, `${landing}^`)) !== base)
    throw new Refusal('conflict', 'a git hook added a commit, so your approval is void.');
  return landing;
}

/** After a crash, or a git that failed half way, only the base itself knows whether it moved. */
async function moveBase(context: Context, site: Site, landing: string): Promise<unknown> {
  const { job, repo } = site;
  const parent = await resolveCommit(repo, `${landing}^`);
  // A base that was wound back would still fast-forward, and get back the commits that the person dropped.
  const output = (await baseTip(site)) === parent ? await fastForward(repo, job.base ?? '', landing) : '';
  const base = await baseTip(site);
  if (base === parent) {
    throw new Refusal(
      'conflict',
      `your checkout is in the way, and is untouched. Put that right, then merge again.\n${output}`,
    );
  }
  const hasLanded = await isAncestor(repo, landing, base);
  return unlessMoved(context, job, (tx) =>
    hasLanded
      ? moveJob(tx, job, 'done', {
          landing,
          reason: `merged into ${job.base} as ${landing.slice(0, 8)}`,
          cleanup: 'due',
        })
      : moveJob(tx, job, 'merging', { landing: null, reason: `${job.base} moved; merging again` }),
  );
}
