import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../lib/refusal.ts';
import { commitUnder, snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { branchTip, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { isReady } from '../../system/git/worktree.ts';
import type { Site } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { recoveryRef } from '../workspaces/cleanup.ts';

const MOST_READINGS = 5;

export type Files = { commit: string; tree: string } | undefined;

/**
 * A job's files in each of its repositories. They are read until two readings agree, since its agent may be at work.
 * Undefined stands for the base as it is.
 */
export async function filesOfJob(sites: Site[]): Promise<Files[]> {
  const read = () => Promise.all(sites.map(filesOfPart));
  let files = await read();
  // A process that never stops writing must not keep a job from being forked.
  for (let count = 1; count < MOST_READINGS; count += 1) {
    const before = files;
    files = await read();
    if (isDeepStrictEqual(files, before)) break;
  }
  return files;
}

async function filesOfPart({ job, repo, workplace }: Site): Promise<Files> {
  if (job.pull?.isAwaited)
    throw new Refusal(
      'conflict',
      `Job ${job.id} was merged on GitHub, and your base does not have it yet. Pull it first.`,
    );
  if (job.state === 'done') return undefined;
  const { beginning, startCommit, branch } = checkoutOf(job);
  if (isReady(workplace.path)) {
    if (await resolveCommit(workplace, 'MERGE_HEAD'))
      throw new Refusal(
        'conflict',
        `Job ${job.id} is in the middle of a git merge. Fork it once that is committed, or step back: muxcrew undo ${job.id}`,
      );
    const commit = (await resolveCommit(workplace, 'HEAD')) as string;
    return { commit, tree: await snapshotTree(workplace) };
  }
  const saved = await resolveCommit(repo, recoveryRef(job.id));
  if (saved) return { commit: await commitUnder(repo, saved), tree: await treeOf(repo, saved) };
  const tip = startCommit && (await branchTip(repo, branch));
  if (tip && tip !== beginning?.commit) return { commit: tip, tree: await treeOf(repo, tip) };
  return beginning ? { commit: beginning.commit, tree: await treeOf(repo, beginning.files) } : undefined;
}
