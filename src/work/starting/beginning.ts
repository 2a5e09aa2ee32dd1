import { Refusal } from '../../lib/refusal.ts';
import { commitTree } from '../../system/git/checkpoints/snapshot.ts';
import { flushRef } from '../../system/git/durable.ts';
import { forkPoint } from '../../system/git/fork.ts';
import { resolveCommit, treeOf } from '../../system/git/repository.ts';
import { type Checkout, git } from '../../system/git/run.ts';
import type { CopiedChanges } from '../../system/git/uncommitted/copied-changes.ts';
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
  const upstream = await resolveCommit(repo, `${base}@{upstream}`);
  const fork = await forkPoint(repo, commit, [`refs/heads/${base}`, ...baseCommits, ...(upstream ? [upstream] : [])]);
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

/** The person's uncommitted changes that a job began with, if it did. */
export function copiedBy(job: Job): CopiedChanges | undefined {
  const beginning = findCheckout(job)?.beginning;
  return beginning?.isCopy ? beginning : beginning?.copied;
}
