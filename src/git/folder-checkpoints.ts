// Checkpoints of a folder that jobs edit in place. They go to a repository in muxcrew's home, so the folder need be
// none and stays as it is. The runner shares this with the daemon, so it loads no library.
import {
  accessSync,
  constants,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../home/durable.ts';
import { newId } from '../ids.ts';
import { addCheckpoint, type Checkpoint } from './checkpoints.ts';
import type { Git, Worktree } from './own-changes.ts';
import { isToolFolder } from './unsaved-files.ts';

export const LARGEST_SAVED_BYTES = 500_000_000;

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

/** Gives the job's next checkpoint its label, whoever takes that. So a change is the job's even if its runner is killed. */
export function noteCause(folder: Worktree, jobId: string, label: string): void {
  replaceFile(causeFile(folder, jobId), label);
}

/** The checkpoint of the folder as it is now. That is `last` itself if nothing has changed. */
export async function takeFolderCheckpoint(
  folder: Worktree,
  jobId: string,
  last: Checkpoint | undefined,
  label: string,
  onTooLarge = (_paths: string[]) => {},
): Promise<Checkpoint> {
  const file = causeFile(folder, jobId);
  const cause = existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  const { saved, tooLarge } = listFiles(folder.path);
  if (tooLarge.length > 0) onTooLarge(tooLarge);
  const tree = await withIndex(folder, async (git) => {
    const gone = (await git(['ls-files', '-z'])).split('\0').filter((path) => path && !saved.has(path));
    await git(['update-index', '--force-remove', '-z', '--stdin'], {}, gone.map((path) => `${path}\0`).join(''));
    // Unlike `git add`, this takes ignored files and those of repositories in the folder.
    const all = [...saved].map((path) => `${path}\0`).join('');
    await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {}, all);
    return git(['write-tree']);
  });
  const now =
    last?.tree === tree ? last : await addCheckpoint(folder, jobId, last, { tree, parents: [], label: cause ?? label });
  rmSync(file, { force: true });
  return now;
}

/** Works on a copy of the index, since several jobs share it. It only spares git from reading every file again. */
async function withIndex<Result>({ git, gitFolder }: Worktree, use: (git: Git) => Promise<Result>): Promise<Result> {
  const [shared, own] = [join(gitFolder, 'index'), join(gitFolder, `index-${newId()}`)];
  if (existsSync(shared)) cpSync(shared, own, { preserveTimestamps: true });
  try {
    const result = await use((args, env, input) => git(args, { GIT_INDEX_FILE: own, ...env }, input));
    if (existsSync(own)) renameSync(own, shared);
    return result;
  } finally {
    rmSync(own, { force: true });
  }
}

function listFiles(top: string) {
  const [saved, tooLarge] = [new Set<string>(), [] as string[]];
  function visit(path: string): void {
    const found = lstatSync(join(top, path), { throwIfNoEntry: false });
    if (!found || !isReadable(join(top, path))) return;
    if (found.isSymbolicLink() || (found.isFile() && found.size <= LARGEST_SAVED_BYTES)) saved.add(path);
    else if (found.isFile()) tooLarge.push(path);
    else if (found.isDirectory() && !isToolFolder(top, path)) visitFolder(path);
  }
  function visitFolder(path: string): void {
    for (const name of readdirSync(join(top, path))) if (name !== '.git') visit(join(path, name));
  }
  visitFolder('');
  return { saved, tooLarge };
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  }
}
