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
  /** The job's worktrees of other repositories, by project. */
  others?: Record<string, Omit<Worktree, 'git'>>;
}

/** A job's own worktree, and by project those of its other repositories. */
export interface Worktrees extends Worktree {
  others?: Record<string, Worktree>;
}

/** One worktree at one moment. */
export interface State {
  commit: string;
  tree: string;
  /** The commit that the worktree was on, and in the middle of a merge the other one. */
  parents: string[];
}

/** A job's list is in its own repository. Any other has a list of only its own changes, into which `others` points. */
export interface Checkpoint extends State {
  number: number;
  at: string;
  /** What led to it. */
  label: string;
  others?: Record<string, State>;
}

type Files = Omit<State, 'commit'>;
type Step = Files & { label: string; others?: Record<string, Files> };

const REFRESHED = 'muxcrew-index-';

export const checkpointRefs = (jobId: string) => `refs/muxcrew/checkpoints/${jobId}`;

export type Add = (git: Git, pathspecs: string) => Promise<string>;

const ADD = ['add', '--all', '--sparse', '--pathspec-from-file=-', '--pathspec-file-nul'];
const addAll: Add = (git, pathspecs) => git(ADD, {}, pathspecs);

/** Passes over a nested repository that has no commit yet, as scaffolding tools leave them. git cannot add one. */
export const addWhatCanBe: Add = (git, pathspecs) =>
  git([...ADD, '--ignore-errors'], { LANGUAGE: 'en' }, pathspecs).catch((error: Error) =>
    /does not have a commit checked out/.test(error.message) && !error.message.includes('fatal:')
      ? ''
      : Promise.reject(error),
  );

/** A pathspec that leaves a path out. It is a pattern, since git refuses a plain path that it ignores. */
export const excluding = (path: string) => `:(exclude,glob)${path.replace(/^.|[*?[\\]/gu, '\\$&')}`;

/** Stages all that the job has changed. Gives the paths that differ from HEAD for another reason. */
export async function stageChanges(worktree: Worktree, add = addAll): Promise<string[]> {
  hideMadeFolders(worktree);
  const nested = await nestedRepositories(worktree);
  const without = [...copiesIn(worktree), ...nested].map(excluding);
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
  const fields = ['refname:lstrip=-1', 'objectname', 'tree', 'parent', 'committerdate:unix', 'subject', 'body'];
  const format = fields.map((field) => `%(${field})%00`).join('');
  const listing = await git(['for-each-ref', '--sort=version:refname', `--format=${format}`, checkpointRefs(jobId)]);
  return `${listing}\n`
    .split('\0\n')
    .filter((record) => record.includes('\0'))
    .map((record) => {
      const [number, commit = '', tree = '', parents = '', seconds, label = '', body = ''] = record.split('\0');
      return {
        number: Number(number),
        commit,
        tree,
        parents: parents.split(' ').filter(Boolean),
        at: new Date(Number(seconds) * 1000).toISOString(),
        label,
        others: readOthers(body),
      };
    });
}

/** A line of a checkpoint's message for each other repository. */
const writeOthers = (others: Record<string, State>) =>
  Object.entries(others)
    .map(([id, { commit, tree, parents }]) => `Project ${id}: ${[commit, tree, ...parents].join(' ')}`)
    .join('\n');

function readOthers(body: string): Checkpoint['others'] {
  const lines = Array.from(body.matchAll(/^Project (\S+): (\w+) (\w+) ([\w ]+)$/gm));
  if (lines.length === 0) return undefined;
  return Object.fromEntries(
    lines.map(([, id, commit, tree, parents = '']) => [id, { commit, tree, parents: parents.split(' ') }]),
  );
}

/** The checkpoint of the worktrees as they are now. That is `last` itself if nothing has changed. */
export async function takeCheckpoint(
  worktrees: Worktrees,
  jobId: string,
  last: Checkpoint | undefined,
  label: string,
  addIn = (_worktree: Worktree, _last: State | undefined) => addWhatCanBe,
): Promise<Checkpoint> {
  const [own, others] = await Promise.all([
    look(worktrees, addIn(worktrees, last)),
    mapValues(worktrees.others, (one, id) => look(one, addIn(one, last?.others?.[id]))),
  ]);
  if (last && isSame(own, last) && Object.entries(others ?? {}).every(([id, now]) => isSame(now, last.others?.[id])))
    return last;
  return addCheckpoint(worktrees, jobId, last, { ...own, others, label });
}

async function look(worktree: Worktree, add: Add): Promise<Files> {
  const { git, gitFolder } = worktree;
  const merging = join(gitFolder, 'MERGE_HEAD');
  const [tree, head] = await Promise.all([treeOfFiles(worktree, { add }), git(['rev-parse', 'HEAD'])]);
  return { tree, parents: [head, ...(existsSync(merging) ? readFileSync(merging, 'utf8').trim().split('\n') : [])] };
}

const isSame = (one: Files, other: Files | undefined) =>
  one.tree === other?.tree && one.parents.join() === other.parents.join();

async function mapValues<From, To>(
  all: Record<string, From> | undefined,
  map: (one: From, key: string) => Promise<To>,
) {
  const mapOne = async ([key, one]: [string, From]) => [key, await map(one, key)] as const;
  return all && Object.fromEntries(await Promise.all(Object.entries(all).map(mapOne)));
}

export async function addCheckpoint(
  worktrees: Worktrees,
  jobId: string,
  last: Checkpoint | undefined,
  { tree, parents, label, others: wanted }: Step,
): Promise<Checkpoint> {
  const { git, gitFolder } = worktrees;
  // Saved first, so that no crash leaves a checkpoint that names what is not there.
  const others = await mapValues(wanted, async (files, id): Promise<State> => {
    const known = last?.others?.[id];
    if (known && isSame(files, known)) return known;
    const worktree = worktrees.others?.[id];
    if (!worktree) throw new Error(`No worktree was given for project ${id}.`);
    const latest = (await listCheckpoints(worktree.git, jobId)).at(-1);
    return latest && isSame(files, latest) ? latest : addCheckpoint(worktree, jobId, latest, { ...files, label });
  });
  const message = others ? `${label}\n\n${writeOthers(others)}` : label;
  // It never lands, so no hook runs and nothing is signed.
  const args = ['commit-tree', '--no-gpg-sign', '-m', message, ...parents.flatMap((one) => ['-p', one]), tree];
  const commit = await git(args, STAND_IN_IDENTITY);
  const number = (last?.number ?? 0) + 1;
  const ref = `${checkpointRefs(jobId)}/${number}`;
  await git(['update-ref', ref, commit, '']);
  await flushRef(gitFolder, ref);
  return { number, commit, tree, parents, at: new Date().toISOString(), label, others };
}
