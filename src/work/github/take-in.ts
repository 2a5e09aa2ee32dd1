// Somebody has pushed to a pull request that a job continues.
import type { Checkpoint } from '../../system/git/checkpoints/checkpoints.ts';
import { checkpointNow, putBack } from '../../system/git/checkpoints/snapshot.ts';
import { PULL_HEADS } from '../../system/git/commit.ts';
import { applyChange } from '../../system/git/fork.ts';
import { isAncestor, mergeBase } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { getTask } from '../jobs/find.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { updateJob } from '../jobs/write.ts';
import type { Continued, Pull } from '../tasks/tables.ts';
import { forkOf, noteBaseCommit } from '../workspaces/base.ts';
import { leftRef, updateOwnSubmodules } from '../workspaces/sandbox.ts';
import { addressOf, fetchBranch, fetchRef } from './remotes.ts';

/** The last commit on its branch. */
export async function fetchHead({ repo }: TaskSite, { number }: Pull, { source, remote, branch }: Continued) {
  const address = await addressOf(repo, source ?? '', remote);
  return fetchRef(repo, address, `refs/heads/${branch}`, `${PULL_HEADS}/${number}`);
}

/**
 * Puts the job's own change on top of `theirs`, uncommitted, and gives the files that conflict. That also serves if
 * they have rewritten the branch. The caller holds the worktree's lock.
 */
export async function takeInHead(site: TaskSite, pull: Pull, theirs: string): Promise<string[]> {
  const { job, repo, workplace, store } = site;
  const tip = await fetchBranch(repo, pull.continued?.remote ?? 'origin', checkoutOf(job).base);
  const theirFork = (await mergeBase(repo, theirs, tip)) ?? pull.from;
  await noteBaseCommit(site, theirFork);
  const present = (await checkpointNow(workplace, job.id, 'as it was handed in')).at(-1) as Checkpoint;
  const head = await git(workplace, ['rev-parse', 'HEAD']);
  const fork = await forkOf(site, head);
  const { tree, conflicts } = await applyChange(repo, { from: pull.pushed, commit: present.commit }, theirs);
  // What the job has merged in of the base must not pass for its own.
  const isKnown = (await isAncestor(repo, fork, theirs)) || (await isAncestor(repo, fork, pull.pushed));
  await git(workplace, ['update-ref', '--create-reflog', leftRef(job.id), head]);
  await putBack(workplace, { tree, parents: isKnown ? [theirs] : [theirs, fork] });
  await updateOwnSubmodules(site);
  await store.transact(async (tx) => {
    const now = await getTask(tx.db, job.id);
    await updateJob(tx, now, { pull: { ...(now.pull ?? pull), pushed: theirs, from: theirFork, head: undefined } });
  });
  await checkpointNow(workplace, job.id, `after the new commits of pull request #${pull.number} were brought in`);
  return conflicts;
}
