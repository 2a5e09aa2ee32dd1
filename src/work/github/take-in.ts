// Somebody has pushed to a pull request that a job continues.

import type { Checkpoint } from '../../system/git/checkpoints/checkpoints.ts';
import { checkpointNow, leftRef, putBack } from '../../system/git/checkpoints/snapshot.ts';
import { PULL_HEADS } from '../../system/git/commit.ts';
import { applyChange } from '../../system/git/fork.ts';
import { branchTip, isAncestor, mergeBase } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { getTask } from '../jobs/find.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { noteOnJob, updateCheckout, updateJob } from '../jobs/write.ts';
import type { Continued, Pull } from '../tasks/tables.ts';
import { allFilesOf } from '../workspaces/all-files.ts';
import { forkOf, noteBaseCommit } from '../workspaces/base.ts';
import { updateOwnSubmodules } from '../workspaces/sandbox.ts';
import { addressOf, fetchBranch, fetchRef } from './remotes.ts';

/** The last commit on its branch. */
export async function fetchHead({ repo }: TaskSite, { number }: Pull, { source, remote, branch }: Continued) {
  const address = await addressOf(repo, source ?? '', remote);
  return fetchRef(repo, address, `refs/heads/${branch}`, `${PULL_HEADS}/${number}`);
}

/** Where the job's own change begins. After an undo it may lack commits that it had taken in, and a push would revert them. */
export async function startOfOwnChange(
  { repo }: TaskSite,
  { pushed, continued }: Pull,
  commit: string,
): Promise<string> {
  const isWhole = !continued?.takenIn || (await isAncestor(repo, continued.takenIn, commit));
  return isWhole ? pushed : ((await mergeBase(repo, commit, pushed)) ?? pushed);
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
  const present = (await checkpointNow(allFilesOf(site), job.id, 'as it was handed in')).at(-1) as Checkpoint;
  const head = await git(workplace, ['rev-parse', 'HEAD']);
  const fork = await forkOf(site, head);
  const from = await startOfOwnChange(site, pull, head);
  const { tree, conflicts } = await applyChange(repo, { from, commit: present.commit }, theirs);
  // What the job has merged in of the base must not pass for its own.
  const isKnown = (await isAncestor(repo, fork, theirs)) || (await isAncestor(repo, fork, pull.pushed));
  await git(workplace, ['update-ref', '--create-reflog', leftRef(job.id), head]);
  await putBack(workplace, { tree, parents: isKnown ? [theirs] : [theirs, fork] });
  await updateOwnSubmodules(site);
  await store.transact(async (tx) => {
    const now = await getTask(tx.db, job.id);
    const stored = now.pull ?? pull;
    const continued = stored.continued && { ...stored.continued, takenIn: theirs };
    await updateJob(tx, now, { pull: { ...stored, continued, pushed: theirs, from: theirFork, head: undefined } });
  });
  await checkpointNow(
    allFilesOf(site),
    job.id,
    `after the new commits of pull request #${pull.number} were brought in`,
  );
  return conflicts;
}

/** GitHub gives a pull request another base once the branch below it has merged. The job follows. */
export async function followBase({ job, repo, store }: TaskSite, { base: { ref: base } }: { base: { ref: string } }) {
  const remote = job.pull?.continued?.remote;
  if (!remote || base === checkoutOf(job).base) return;
  await fetchBranch(repo, remote, base);
  if (!(await branchTip(repo, base)))
    await git(repo, ['branch', '--quiet', '--track', '--', base, `refs/remotes/${remote}/${base}`]);
  await store.transact(async (tx) => {
    await updateCheckout(tx, job, { base });
    noteOnJob(tx, job.id, `Its pull request is now for ${base}.`);
  });
}
