import { existsSync } from 'node:fs';
import type { Context } from '../context.ts';
import { changedFiles, patchBetween } from '../git/diff.ts';
import { branchTip, mergeBase, resolveCommit } from '../git/repository.ts';
import { snapshotTree } from '../git/snapshot.ts';
import { Refusal } from '../refusal.ts';
import { recoveryRef } from './cleanup.ts';
import { isThread } from './kinds.ts';
import { type Site, siteOf } from './site.ts';
import type { Job } from './tables.ts';

/** What a job changes: what landed, what is up for review, or else its files as they are now. */
export async function diffOfJob(context: Context, job: Job) {
  if (isThread(job)) return { files: [], patch: '' };
  if (job.worktree === null)
    throw new Refusal(
      'conflict',
      `Job ${job.id} edits in place, so muxcrew holds no diff of it. Look in the folder itself.`,
    );
  const site = await siteOf(context, job);
  const range = job.startCommit ? await rangeOf(site, job.startCommit) : undefined;
  if (!range) return { files: [], patch: '' };
  const [files, patch] = await Promise.all([changedFiles(site.repo, ...range), patchBetween(site.repo, ...range)]);
  return { files, patch };
}

async function rangeOf({ job, repo, workplace }: Site, startCommit: string): Promise<[string, string] | undefined> {
  if (job.state === 'done' && job.landing) return [`${job.landing}^`, job.landing];
  const reviewed = ['review', 'merging'].includes(job.state) ? job.commit : null;
  const hasFiles = !reviewed && job.cleanup !== 'due' && existsSync(workplace.path);
  const head =
    reviewed ??
    (hasFiles
      ? await resolveCommit(workplace, 'HEAD')
      : ((await resolveCommit(repo, recoveryRef(job.id))) ?? (await branchTip(repo, job.branch ?? ''))));
  if (!head) return undefined;
  const base = await branchTip(repo, job.base ?? '');
  return [base ? await mergeBase(repo, base, head) : startCommit, hasFiles ? await snapshotTree(workplace) : head];
}
