import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { overruleView } from '../../sandbox/git/view.ts';
import { flushRef } from '../durable.ts';
import { STAND_IN_IDENTITY } from '../identity.ts';
import type { Git } from '../own-changes.ts';
import { isAncestor } from '../repository.ts';
import { type Checkout, git, tryGit } from '../run.ts';
import { commonFolder, privateFolder } from '../worktree.ts';
import {
  addWhatCanBe,
  type Checkpoint,
  listCheckpoints,
  stageChanges,
  takeCheckpoint,
  treeOfFiles,
  type Worktrees,
} from './checkpoints.ts';

const SNAPSHOT = 'Snapshot of a job';

export function gitIn(checkout: Checkout): Git {
  return (args, env, input) => git({ ...checkout, env: { ...checkout.env, ...env } }, args, { input });
}

/** A job's own worktree, and by project those of its other repositories. */
export interface Checkouts extends Checkout {
  others?: Record<string, Checkout>;
}

/** For the code that the runner shares. */
export function asWorktree({ others, ...checkout }: Checkouts): Worktrees {
  return {
    git: gitIn(checkout),
    path: checkout.path,
    gitFolder: privateFolder(checkout.path),
    others: others && Object.fromEntries(Object.entries(others).map(([id, one]) => [id, asWorktree(one)])),
  };
}

/** The tree of a worktree's files as they are now, committed or not. Touches neither its index nor its branch. */
export function snapshotTree(worktree: Checkout, since?: string): Promise<string> {
  return treeOfFiles(asWorktree(worktree), { since });
}

/** For when no runner is at work there. Gives all of the job's checkpoints, of which the last is the present. */
export async function checkpointNow(worktree: Checkouts, jobId: string, label: string): Promise<Checkpoint[]> {
  const earlier = await listCheckpoints(gitIn(worktree), jobId);
  const now = await takeCheckpoint(asWorktree(worktree), jobId, earlier.at(-1), label);
  return earlier.includes(now) ? earlier : [...earlier, now];
}

/** A commit that never lands, so no hook runs. */
export function commitTree(repo: Checkout, tree: string, parents: string[], message = SNAPSHOT): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((one) => ['-p', one]), tree];
  return gitIn(repo)(args, STAND_IN_IDENTITY, `${message}\n`);
}

/** Points `ref` at a commit of `tree` from which every one of `commits` can be reached. */
export async function keepUnderRef(repo: Checkout, ref: string, tree: string, commits: string[]): Promise<string> {
  const parents: string[] = [];
  for (const commit of new Set(commits)) {
    if (!parents[0] || !(await isAncestor(repo, commit, parents[0]))) parents.push(commit);
  }
  const snapshot = await commitTree(repo, tree, parents);
  await git(repo, ['update-ref', ref, snapshot]);
  await flushRef(commonFolder(repo.path), ref);
  return snapshot;
}

/** The commit that the worktree was on when `keepUnderRef` saved it. */
export function commitUnder(repo: Checkout, ref: string): Promise<string> {
  return git(repo, ['rev-list', '-1', '--first-parent', '--invert-grep', `--grep=^${SNAPSHOT}$`, ref, '--']);
}

/** Puts a worktree's files and branch as they were. Ignored files stay. The caller has saved the present. */
export async function putBack(
  worktree: Checkout,
  { tree, parents: [head = 'HEAD', ...merging] }: Pick<Checkpoint, 'tree' | 'parents'>,
): Promise<void> {
  overruleView(privateFolder(worktree.path));
  await tryGit(worktree, ['rebase', '--quit']);
  // git removes only the files that it has in the index.
  await stageChanges(asWorktree(worktree), addWhatCanBe);
  await git(worktree, ['read-tree', '--reset', '-u', '--no-recurse-submodules', tree]);
  // In a sparse checkout, that has left out the job's own files beyond the cone.
  const own = await git(worktree, ['diff-tree', '-r', '-z', '--name-only', '--diff-filter=d', head, tree]);
  await git(worktree, ['checkout-index', '--force', '--ignore-skip-worktree-bits', '-z', '--stdin'], { input: own });
  await git(worktree, ['reset', '--quiet', '--mixed', head]);
  if (merging.length > 0) writeFileSync(join(privateFolder(worktree.path), 'MERGE_HEAD'), `${merging.join('\n')}\n`);
}

/** Keeps the commits that a job's branch has moved away from. */
export const leftRef = (jobId: string) => `refs/muxcrew/left/${jobId}`;
