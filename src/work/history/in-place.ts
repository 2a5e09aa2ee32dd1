// Undo in a folder that the person and other jobs edit too. It puts back only the files that this job has changed.
import { chmodSync, lstatSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, Refusal } from '../../lib/refusal.ts';
import { asLines, type BytePath, fileAt, readable } from '../../system/git/checkpoints/byte-paths.ts';
import { addCheckpoint, type Checkpoint, listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import {
  changesBetween,
  type FileChange,
  takeFolderCheckpoint,
  withChanges,
} from '../../system/git/checkpoints/folder-checkpoints.ts';
import { readModes } from '../../system/git/checkpoints/folder-files.ts';
import type { Worktree } from '../../system/git/own-changes.ts';
import { flush } from '../../system/home/durable.ts';
import { isOwnStep, stepBackInPlace } from './steps.ts';

/** Gives nothing if there is no such checkpoint, or no change to undo. `begin` comes before any file changes, and gives the label. */
export async function rewindFolder(
  folder: Worktree,
  jobId: string,
  wanted: number | undefined,
  begin: (from: Checkpoint, to: Checkpoint) => Promise<string>,
) {
  await takeFolderCheckpoint(folder, jobId, wanted === undefined ? 'before an undo' : 'before a rewind');
  const all = await listCheckpoints(folder.git, jobId);
  const from = all.at(-1) as Checkpoint;
  const to = wanted === undefined ? stepBackInPlace(all) : all.find(({ number }) => number === wanted);
  if (!to) return undefined;

  const own = new Set<BytePath>();
  /** The checkpoint with the last version that somebody else gave a file. */
  const others = new Map<BytePath, number>();
  for (const [place, step] of all.entries()) {
    if (step.number <= to.number) continue;
    for (const { path } of await changesBetween(folder, all[place - 1]?.tree ?? step.tree, step.tree))
      if (isOwnStep(step)) own.add(path);
      else others.set(path, step.number);
  }
  const changes = (await changesBetween(folder, from.tree, to.tree)).filter(({ path }) => own.has(path));
  requireNothingInTheWay(folder, changes);
  const label = await begin(from, to);
  const tree = await withChanges(folder, from.tree, changes, (git) => apply({ ...folder, git }, changes));
  await addCheckpoint(folder, jobId, from, { tree, parents: [], label });
  const overwritten = changes.flatMap(({ path }) =>
    others.has(path) ? `${readable(path)} (checkpoint ${others.get(path)})` : [],
  );
  return { from, to, paths: changes.map(({ path }) => readable(path)), overwritten };
}

function look(top: string, path: BytePath) {
  try {
    return lstatSync(fileAt(top, path), { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

const foldersAbove = (path: BytePath): BytePath[] =>
  dirname(path) === '.' ? [] : [dirname(path), ...foldersAbove(dirname(path))];

/** A file that comes back must replace nothing but the job's own. What is there may be in no checkpoint. */
function requireNothingInTheWay({ path: top }: Worktree, changes: FileChange[]): void {
  const going = new Set(changes.flatMap(({ path, status }) => (status === 'D' ? path : [])));
  function staying(path: BytePath): BytePath[] {
    const found = look(top, path);
    if (!found?.isDirectory()) return found && !going.has(path) ? [path] : [];
    return readdirSync(fileAt(top, path), 'latin1').flatMap((name) => staying(`${path}/${name}`));
  }
  const [obstacle] = changes
    .filter(({ status }) => status === 'A')
    .flatMap(({ path }) => [...foldersAbove(path).filter((one) => !look(top, one)?.isDirectory()), path])
    .flatMap(staying);
  if (obstacle !== undefined)
    throw new Refusal(
      'conflict',
      `${readable(obstacle)} is in the way, so nothing was undone. Move it elsewhere, then try again.`,
    );
}

async function apply(folder: Worktree, changes: FileChange[]): Promise<void> {
  const { git, path: top } = folder;
  const pathsOf = (isGone: boolean) => changes.flatMap(({ path, status }) => ((status === 'D') === isGone ? path : []));
  for (const path of pathsOf(true)) {
    rmSync(fileAt(top, path), { force: true });
    for (const above of foldersAbove(path))
      if (look(top, above)?.isDirectory() && readdirSync(fileAt(top, above)).length === 0)
        rmdirSync(fileAt(top, above));
  }
  const written = pathsOf(false);
  await git(['checkout-index', '--force', '--stdin'], {}, asLines(written));
  const modes = readModes(folder);
  for (const path of new Set(written.flatMap((one) => [one, ...foldersAbove(one)]))) {
    const [mode, now] = [modes.get(path), look(top, path)];
    // Whether it can be run is git's to say.
    if (mode !== undefined && now && !now.isSymbolicLink())
      chmodSync(fileAt(top, path), (mode & 0o666) | (now.mode & 0o111 & (mode | (mode >> 2))));
  }
  await flush(...written.flatMap((path) => (look(top, path)?.isFile() ? [fileAt(top, path)] : [])));
}
