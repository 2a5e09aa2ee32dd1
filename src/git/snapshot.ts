import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { newId } from '../ids.ts';
import { STAND_IN_IDENTITY } from './commit.ts';
import { isAncestor } from './repository.ts';
import { type Checkout, git } from './run.ts';
import { privateFolder } from './worktree.ts';

/** The tree of a worktree's files as they are now, committed or not. Touches neither its index nor its branch. */
export async function snapshotTree(worktree: Checkout): Promise<string> {
  const folder = privateFolder(worktree.path);
  const index = join(folder, `index-${newId()}`);
  // A copy with its timestamp spares git from reading every file again.
  cpSync(join(folder, 'index'), index, { preserveTimestamps: true });
  try {
    const scratch = { ...worktree, env: { ...worktree.env, GIT_INDEX_FILE: index } };
    await git(scratch, ['add', '--all']);
    return await git(scratch, ['write-tree']);
  } finally {
    rmSync(index, { force: true });
  }
}

/** Points `ref` at a commit of `tree` from which every one of `commits` can be reached. It never lands, so no hook runs. */
export async function keepUnderRef(repo: Checkout, ref: string, tree: string, commits: string[]): Promise<string> {
  const parents: string[] = [];
  for (const commit of new Set(commits)) {
    if (!parents[0] || !(await isAncestor(repo, commit, parents[0]))) parents.push(commit);
  }
  const args = [
    'commit-tree',
    '--no-gpg-sign',
    '-m',
    'Snapshot of a job',
    ...parents.flatMap((one) => ['-p', one]),
    tree,
  ];
  const snapshot = await git({ ...repo, env: { ...repo.env, ...STAND_IN_IDENTITY } }, args);
  await git(repo, ['update-ref', ref, snapshot]);
  return snapshot;
}
