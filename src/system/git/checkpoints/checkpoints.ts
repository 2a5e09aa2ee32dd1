// The runner shares this with the daemon, so it is handed its way of running git and loads no library for that.

import { cpSync, existsSync, lstatSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { newId } from '../../../lib/ids.ts';
import { flushRef } from '../durable.ts';
import { STAND_IN_IDENTITY } from '../identity.ts';
import { copiesIn, type Git, hideMadeFolders, unstageOthersChanges, type Worktree } from '../own-changes.ts';

/** Where a job's checkpoints go. */
export interface CheckpointTarget {
  jobId: string;
  /** git's own folder for the worktree, or the repository in the home for a folder that is edited in place. */
  gitFolder: string;
  isInPlace?: boolean;
  /** For a member that shares its job's files: it ends the label of each of its changes. */
  by?: string;
}

export interface Checkpoint {
  number: number;
  commit: string;
  tree: string;
  /** The commit that the worktree was on, and in the middle of a merge the other one. */
  parents: string[];
  at: string;
  /** What led to it. */
  label: string;
}

const REFRESHED = 'muxcrew-index-';

export const checkpointRefs = (jobId: string) => `refs/muxcrew/checkpoints/${jobId}`;

type Add = (git: Git, pathspecs: string) => Promise<string>;

const ADD = ['add', '--all', '--sparse', '--pathspec-from-file=-', '--pathspec-file-nul'];
const addAll: Add = (git, pathspecs) => git(ADD, {}, pathspecs);

/** Passes over a nested repository that has no commit yet, as scaffolding tools leave them. git cannot add one. */
export const addWhatCanBe: Add = (git, pathspecs) =>
  git([...ADD, '--ignore-errors'], { LANGUAGE: 'en' }, pathspecs).catch((error: Error) =>
    /does not have a commit checked out/.test(error.message) && !error.message.includes('fatal:')
      ? ''
      : Promise.reject(error),
  );

/** Stages all that the job has changed. Gives the paths that differ from HEAD for another reason. */
export async function stageChanges(worktree: Worktree, add = addAll): Promise<string[]> {
  hideMadeFolders(worktree);
  // As a pattern, since git refuses a plain path that it ignores, even to leave it out.
  const nested = await nestedRepositories(worktree);
  const without = [...copiesIn(worktree), ...nested].map(
    (path) => `:(exclude,glob)${path.replace(/^.|[*?[\\]/gu, '\\$&')}`,
  );
  await add(worktree.git, without.join('\0'));
  // `git add` would run git in each of them, under a config that anybody may have written.
  if (nested.length > 0)
    await worktree.git(['update-index', '--remove', '-z', '--stdin'], {}, `${nested.join('\0')}\0`);
  return unstageOthersChanges(worktree);
}

/** The folders that the index has as repositories of their own. */
export async function nestedRepositories({ git, path: top }: Worktree): Promise<string[]> {
  const entries = (await git(['ls-files', '-z', '--stage'])).split('\0').filter((entry) => entry.startsWith('160000'));
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf('\t') + 1)))].filter(
    (path) => existsSync(join(top, path)) && !lstatSync(join(top, path)).isFile(),
  );
}

/** The tree of a worktree's files as they are now. It works on a copy of the index, so it takes no lock of the agent's. */
export async function treeOfFiles(
  worktree: Worktree,
  { add = addAll, since }: { add?: Add; since?: string },
): Promise<string> {
  const { git, gitFolder } = worktree;
  const env = { GIT_INDEX_FILE: join(gitFolder, `index-${newId()}`) };
  const refreshed = refreshedIndex(gitFolder);
  // A copy with its timestamp spares git from reading every file again.
  cpSync(existsSync(refreshed) ? refreshed : join(gitFolder, 'index'), env.GIT_INDEX_FILE, {
    preserveTimestamps: true,
  });
  try {
    // Left to itself, git would write a new base for each copy that differs much, and none would be removed.
    const settings = ['-c', 'splitIndex.maxPercentChange=100', '-c', 'core.fsync=loose-object'];
    const onCopy: Git = (args, more, input) => git([...settings, ...args], { ...env, ...more }, input);
    await stageChanges({ ...worktree, git: onCopy }, add);
    if (since) await unstageOthersChanges({ ...worktree, git: onCopy }, since);
    return await onCopy(['write-tree']);
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

/** Named after the index that it is a copy of, so that it goes out of use when that changes. */
function refreshedIndex(gitFolder: string): string {
  const { ino, mtimeNs } = statSync(join(gitFolder, 'index'), { bigint: true });
  return join(gitFolder, `${REFRESHED}${ino}-${mtimeNs}`);
}

/**
 * git rereads every file that is as young as the index, to the second, and after a checkout that is most of them. A copy
 * that is refreshed a second later spares each snapshot that. It is split, so that a snapshot writes only what differs from it.
 */
export async function refreshIndexCopy(git: Git, gitFolder: string): Promise<void> {
  const [refreshed, draft] = [refreshedIndex(gitFolder), join(gitFolder, `index-${newId()}`)];
  if (readdirSync(gitFolder).some((name) => name.startsWith(REFRESHED))) return;
  cpSync(join(gitFolder, 'index'), draft, { preserveTimestamps: true });
  await git(['update-index', '-q', '--unmerged', '--refresh', '--force-write-index'], { GIT_INDEX_FILE: draft });
  // git does not split an index in the same call that refreshes it.
  await git(['update-index', '--split-index'], { GIT_INDEX_FILE: draft });
  renameSync(draft, refreshed);
}

/** Oldest first. */
export async function listCheckpoints(git: Git, jobId: string): Promise<Checkpoint[]> {
  const fields = ['refname:lstrip=-1', 'objectname', 'tree', 'parent', 'committerdate:unix', 'subject'];
  const format = fields.map((field) => `%(${field})`).join('%00');
  const listing = await git(['for-each-ref', '--sort=version:refname', `--format=${format}`, checkpointRefs(jobId)]);
  return listing
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [number, commit = '', tree = '', parents = '', seconds, label = ''] = line.split('\0');
      return {
        number: Number(number),
        commit,
        tree,
        parents: parents.split(' ').filter(Boolean),
        at: new Date(Number(seconds) * 1000).toISOString(),
        label,
      };
    });
}

/** The checkpoint of the worktree as it is now. That is `last` itself if nothing has changed. */
export async function takeCheckpoint(
  worktree: Worktree,
  jobId: string,
  last: Checkpoint | undefined,
  label: string,
): Promise<Checkpoint> {
  const { git, gitFolder } = worktree;
  const merging = join(gitFolder, 'MERGE_HEAD');
  const [tree, head] = await Promise.all([treeOfFiles(worktree, { add: addWhatCanBe }), git(['rev-parse', 'HEAD'])]);
  const parents = [head, ...(existsSync(merging) ? readFileSync(merging, 'utf8').trim().split('\n') : [])];
  if (last?.tree === tree && last.parents.join() === parents.join()) return last;
  return addCheckpoint(worktree, jobId, last, { tree, parents, label });
}

export async function addCheckpoint(
  { git, gitFolder }: Worktree,
  jobId: string,
  last: Checkpoint | undefined,
  { tree, parents, label }: Pick<Checkpoint, 'tree' | 'parents' | 'label'>,
): Promise<Checkpoint> {
  // It never lands, so no hook runs and nothing is signed.
  const args = ['commit-tree', '--no-gpg-sign', '-m', label, ...parents.flatMap((one) => ['-p', one]), tree];
  const commit = await git(args, STAND_IN_IDENTITY);
  const number = (last?.number ?? 0) + 1;
  const ref = `${checkpointRefs(jobId)}/${number}`;
  await git(['update-ref', ref, commit, '']);
  await flushRef(gitFolder, ref);
  return { number, commit, tree, parents, at: new Date().toISOString(), label };
}
