import { existsSync } from 'node:fs';
import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import { commitTree, snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { changedFiles, type FileChange, patchBetween } from '../../system/git/diff.ts';
import { applyChange } from '../../system/git/fork.ts';
import { branchTip, resolveCommit } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';
import type { Reviewed } from '../tasks/tables.ts';
import { forkOf } from '../workspaces/base.ts';
import { recoveryRef } from '../workspaces/cleanup.ts';
import { partsOf, prefixOf, repositoryOf, spansRepositories } from './parts.ts';
import { type Site, siteOf } from './site.ts';
import { type AgentJob, checkoutOf, isService, isThread, type Job, startOf, worktreeOf } from './types.ts';

interface Wishes {
  /** What a diff leaves out: all that an earlier review had, or the work that the job began with. */
  since?: 'review' | 'start';
  withPatch?: boolean;
}

/** What a job changes: what landed, what is up for review, or else its files as they are now. */
export async function diffOfJob(context: Context, job: Job, wishes: Wishes = {}) {
  if (isService(job) || (isThread(job) && !worktreeOf(job))) return { files: [], patch: '' };
  if (!worktreeOf(job))
    throw new Refusal(
      'conflict',
      `Job ${job.id} edits in place, so muxcrew holds no diff of it. Look in the folder itself.`,
    );
  const diffs = await Promise.all(partsOf(job).map(async (part) => diffOfPart(await siteOf(context, part), wishes)));
  return { files: diffs.flatMap(({ files }) => files), patch: diffs.map(({ patch }) => patch).join('') };
}

async function diffOfPart(site: Site, { since, withPatch = true }: Wishes) {
  const { job, repo } = site;
  const range = await rangeOfJob(site);
  if (!range) return { files: [], patch: '' };
  const { beginning } = checkoutOf(job);
  if (since === 'start' && beginning)
    range[0] = await asIfFrom(repo, { from: beginning.fork, commit: beginning.files }, range[0]);
  if (since === 'review') {
    const earlier = earlierReview(job);
    if (!earlier) throw new Refusal('conflict', `Job ${job.id} has had no earlier review to compare with.`);
    range[0] = await asIfFrom(repo, earlier, range[0]);
  }
  const [files, patch] = await Promise.all([
    changedFiles(repo, ...range),
    withPatch ? patchBetween(repo, ...range, prefixOf(job)) : '',
  ]);
  const repository = spansRepositories(job) ? repositoryOf(job) : undefined;
  return { files: withPrefix(job, files).map((file) => ({ ...file, repository })), patch };
}

export const withPrefix = (part: Job, files: FileChange[]) =>
  files.map((file) => ({ ...file, path: prefixOf(part) + file.path }));

export function earlierReview({ state, reviewed }: AgentJob): Reviewed | undefined {
  const earlier = ['review', 'merging', 'done'].includes(state) ? reviewed?.earlier : reviewed;
  return earlier?.commit ? earlier : undefined;
}

/** What was reviewed, as it would be on a later base. A diff from that leaves out what the base has brought. */
export async function asIfFrom(
  repo: Checkout,
  { from, commit = '' }: Pick<Reviewed, 'from' | 'commit'>,
  base: string,
): Promise<string> {
  return from === base ? commit : (await applyChange(repo, { from, commit }, base)).tree;
}

export function landedRange({ state, landing, landsBy, pull }: AgentJob): [string, string] | undefined {
  if (state !== 'done' || !landing) return undefined;
  // GitHub may have made any number of commits of it.
  return pull && landsBy === 'pr' && !pull.head ? [pull.from, pull.pushed] : [`${landing}^`, landing];
}

export async function rangeOfJob(site: Site): Promise<[string, string] | undefined> {
  const { job, repo, workplace } = site;
  const startCommit = startOf(job);
  if (!startCommit || landedRange(job)) return landedRange(job);
  const reviewed = ['checking', 'review', 'merging'].includes(job.state) ? job.commit : null;
  const hasFiles = !reviewed && job.cleanup !== 'due' && existsSync(workplace.path);
  const head =
    reviewed ??
    (hasFiles
      ? await resolveCommit(workplace, 'HEAD')
      : ((await resolveCommit(repo, recoveryRef(job.id))) ?? (await branchTip(repo, checkoutOf(job).branch))));
  if (!head) return undefined;
  const from = await (hasFiles ? forkOfWorktree(site, head) : forkOf(site, head));
  return [from, hasFiles ? await snapshotTree(workplace, from) : head];
}

/** While the base is being merged in, what that brings is no change of the job's. */
export async function forkOfWorktree(site: Site, head: string): Promise<string> {
  const merging = await resolveCommit(site.workplace, 'MERGE_HEAD');
  return forkOf(site, merging ? await commitTree(site.repo, `${head}^{tree}`, [head, merging]) : head);
}
