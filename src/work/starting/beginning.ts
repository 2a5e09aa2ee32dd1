import { Refusal } from '../../lib/refusal.ts';
import { commitTree } from '../../system/git/checkpoints/snapshot.ts';
import { flushRef } from '../../system/git/durable.ts';
import { forkPoint } from '../../system/git/fork.ts';
import { isAncestor, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { type Checkout, git } from '../../system/git/run.ts';
import type { CopiedChanges } from '../../system/git/uncommitted/copied-changes.ts';
import { fetchedCommit, fetchInBackground, upstreamOf } from '../../system/git/upstream.ts';
import { commonFolder } from '../../system/git/worktree.ts';
import { findCheckout, type Job } from '../jobs/types.ts';
import type { Beginning } from '../workspaces/tables.ts';

/** Says that a new job begins at a commit, and not at its base. */
export interface Begin extends Omit<Beginning, 'files' | 'fork'> {
  /** The files of its worktree, if some are to be uncommitted. */
  tree?: string;
  /** Commits that the base once had, if it may have been rewritten since `commit` took them in. */
  baseCommits?: string[];
  /** For the job's log. */
  warning?: string;
  /** The input at which a refusal is shown. */
  field: string;
}

/** Keeps what a job begins with from git's garbage collection, whatever becomes of the branch that it was on. */
const beginningRef = (jobId: string) => `refs/muxcrew/beginning/${jobId}`;

/** What the job's checkout stores. `base` is undefined for a job that edits in place. */
export async function keepBeginning(
  repo: Checkout,
  jobId: string,
  base: string | undefined,
  { tree, baseCommits = [], field, warning: _, ...begin }: Begin,
): Promise<Beginning> {
  const { name, commit } = begin;
  const refuse = (words: string) => new Refusal('invalid', words, { [field]: words });
  if (base === undefined) throw refuse(`This project is edited in place, and starting from ${name} needs a worktree.`);
  const upstream = await upstreamTips(repo, base, begin.remoteBranch !== undefined);
  const fork = await forkPoint(repo, commit, [`refs/heads/${base}`, ...baseCommits, ...upstream]);
  // What the upstream has counts as the base's, so it would be in neither the diff nor the merge.
  if (fork === commit && ['from', 'adopt'].includes(field) && !(await isAncestor(repo, commit, `refs/heads/${base}`)))
    throw refuse(`The upstream of ${base} has all of ${name} already. Pull it, and start a plain job.`);
  if (!fork)
    throw refuse(
      `${base} and ${name} have no commit in common, so the work could not be merged. Name another base with --base. In a shallow clone, run: git fetch --unshallow`,
    );
  const index = begin.staged ? [await commitTree(repo, begin.staged, [commit], 'The index')] : [];
  const files =
    tree && tree !== (await treeOf(repo, commit)) ? await commitTree(repo, tree, [commit, ...index]) : commit;
  await git(repo, ['update-ref', beginningRef(jobId), files]);
  await flushRef(commonFolder(repo.path), beginningRef(jobId));
  return { ...begin, files, fork };
}

/** A remote's branch may be built on more of the base than the person has fetched, which is no change of the job's. */
async function upstreamTips(repo: Checkout, base: string, mustBeFresh: boolean): Promise<string[]> {
  const upstream = mustBeFresh ? await upstreamOf(repo, base) : undefined;
  if (upstream) await fetchInBackground(repo, upstream);
  const tips = [await resolveCommit(repo, `${base}@{upstream}`), upstream && (await fetchedCommit(repo, upstream))];
  return tips.filter((tip) => tip !== undefined);
}

/** The person's uncommitted changes that a job began with, if it did. */
export function copiedBy(job: Job): CopiedChanges | undefined {
  const beginning = findCheckout(job)?.beginning;
  return beginning?.isCopy ? beginning : beginning?.copied;
}
