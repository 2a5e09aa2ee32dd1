// Checkpoints of a folder that jobs edit in place. They go to a repository in muxcrew's home, so the folder need be
// none and stays as it is. The runner shares this with the daemon, so it loads no library.
import { cpSync, existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { newId } from '../../../lib/ids.ts';
import { flush, replaceFile } from '../../home/durable.ts';
import { resolveLinks } from '../../home/paths.ts';
import type { Git, Worktree } from '../own-changes.ts';
import { asLines, type BytePath, fileAt, quoted, readable, unquoted } from './byte-paths.ts';
import { addCheckpoint, type Checkpoint, listCheckpoints } from './checkpoints.ts';
import { listFiles } from './folder-files.ts';

/** If its runner has died, what changed later than this after a command began is taken for somebody else's. */
const LONGEST_UNSEEN_COMMAND_MS = 10 * 60_000;

/** What the job is about to do. An edit names its files, and a command can change any. */
export interface Cause {
  label: string;
  paths?: string[];
}

export interface FileChange {
  path: BytePath;
  status: string;
  /** The file afterwards, as a line for `update-index`. */
  entry: string;
}

/** `git` runs in `path`. The person's git settings and the folder's own rules play no part. */
export function asFolderHistory(git: Git, path: string, gitFolder: string): Worktree {
  const env = { GIT_DIR: gitFolder, GIT_WORK_TREE: path, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return { git: (args, more, input) => git(args, { ...env, ...more }, input), path, gitFolder };
}

export function createFolderHistory(gitFolder: string): void {
  if (existsSync(join(gitFolder, 'HEAD'))) return;
  for (const name of ['objects', 'refs', 'info']) mkdirSync(join(gitFolder, name), { recursive: true, mode: 0o700 });
  // Every file is saved and put back byte for byte.
  replaceFile(join(gitFolder, 'info', 'attributes'), '* -text -eol -filter -ident -working-tree-encoding\n');
  replaceFile(join(gitFolder, 'HEAD'), 'ref: refs/heads/unused\n');
}

const causeFile = ({ gitFolder }: Worktree, jobId: string) => join(gitFolder, `cause-${jobId}`);

/** Written down, so that a change is the job's even if its runner is killed before the next checkpoint. */
export function noteCause(folder: Worktree, jobId: string, cause: Cause): void {
  replaceFile(causeFile(folder, jobId), JSON.stringify(cause));
}

export const hasCause = (folder: Worktree, jobId: string) => existsSync(causeFile(folder, jobId));

/**
 * Saves the folder as it is now. What the noted cause has changed becomes one checkpoint, and the rest another with
 * `label`. `hasWatched` says that the caller has seen that cause through. Gives the new checkpoints.
 */
export async function takeFolderCheckpoint(folder: Worktree, jobId: string, label: string, hasWatched = false) {
  const { saved, tooLarge } = listFiles(folder);
  const [earlier, tree] = await Promise.all([listCheckpoints(folder.git, jobId), treeOf(folder, saved)]);
  const added: Checkpoint[] = [];
  async function add(step: Pick<Checkpoint, 'tree' | 'label'>): Promise<void> {
    const last = added.at(-1) ?? earlier.at(-1);
    if (last?.tree !== step.tree) added.push(await addCheckpoint(folder, jobId, last, { ...step, parents: [] }));
  }
  const [file, before] = [causeFile(folder, jobId), earlier.at(-1)?.tree];
  if (existsSync(file) && before && before !== tree) {
    const cause: Cause = JSON.parse(readFileSync(file, 'utf8'));
    const until = hasWatched ? Number.POSITIVE_INFINITY : statSync(file).mtimeMs + LONGEST_UNSEEN_COMMAND_MS;
    const top = folder.path;
    const named = cause.paths
      ?.flatMap((one) => [resolve(top, one), resolveLinks(resolve(top, one))])
      .map((one) => comparable(relative(top, one)));
    const own = (await changesBetween(folder, before, tree)).filter(
      ({ path }) => (named?.includes(comparable(readable(path))) ?? true) && changedAt(top, path) <= until,
    );
    await add({ tree: await withChanges(folder, before, own), label: cause.label });
  }
  await add({ tree, label });
  rmSync(file, { force: true });
  return { added, last: added.at(-1) ?? earlier.at(-1), tooLarge };
}

/** Some file systems tell neither of these apart. */
const comparable = (path: string) => path.normalize().toLowerCase();

/** For a file that is gone, the time of the folder above. */
function changedAt(top: string, path: BytePath): number {
  return existsSync(fileAt(top, path)) || path === '.'
    ? lstatSync(fileAt(top, path)).ctimeMs
    : changedAt(top, dirname(path));
}

export async function changesBetween({ git }: Worktree, from: string, to: string): Promise<FileChange[]> {
  const listing = await git(['diff-tree', '-r', '--no-renames', from, to]);
  return Array.from(
    listing.matchAll(/^:\d+ (\d+) \w+ (\w+) (\w)\t(.+)$/gm),
    ([, mode, id, status = '', name = '']) => ({
      path: unquoted(name),
      status,
      entry: `${mode} ${id}\t${quoted(unquoted(name))}\n`,
    }),
  );
}

/** Gives the tree with those changes. `use` runs while an index holds it. */
export function withChanges(folder: Worktree, tree: string, changes: FileChange[], use = async (_git: Git) => {}) {
  return withIndex(folder, async (git) => {
    await git(['read-tree', tree]);
    await git(['update-index', '--index-info'], {}, changes.map(({ entry }) => entry).join(''));
    await use(git);
    return git(['write-tree']);
  });
}

/** It starts from a copy of the index that the jobs share, which spares git from reading every file again. */
function treeOf(folder: Worktree, files: Set<BytePath>): Promise<string> {
  const shared = join(folder.gitFolder, 'index');
  return withIndex(folder, async (git, index) => {
    if (existsSync(shared)) cpSync(shared, index, { preserveTimestamps: true });
    const known = (await git(['ls-files'])).split('\n').filter(Boolean).map(unquoted);
    await git(['update-index', '--force-remove', '--stdin'], {}, asLines(known.filter((path) => !files.has(path))));
    // Unlike `git add`, this takes ignored files and those of repositories in the folder.
    await git(['update-index', '--add', '--remove', '--replace', '--stdin'], {}, asLines(files));
    const tree = await git(['write-tree']);
    await flush(index);
    if (existsSync(index)) renameSync(index, shared);
    return tree;
  });
}

async function withIndex(
  { git, gitFolder }: Worktree,
  use: (git: Git, file: string) => Promise<string>,
): Promise<string> {
  const index = join(gitFolder, `index-${newId()}`);
  try {
    return await use((args, env, input) => git(args, { GIT_INDEX_FILE: index, ...env }, input), index);
  } finally {
    rmSync(index, { force: true });
  }
}
