// Undo in a folder that the person and other jobs edit too. It puts back only the files that this job has changed.
import { chmodSync, existsSync, lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { addCheckpoint, type Checkpoint, listCheckpoints } from '../git/checkpoints.ts';
import { takeFolderCheckpoint } from '../git/folder-checkpoints.ts';
import type { Worktree } from '../git/own-changes.ts';
import { flush } from '../home/durable.ts';
import { newId } from '../ids.ts';
import { isOwnStep, stepBackInPlace, undoLabel } from './steps.ts';

/** Gives nothing if there is no such checkpoint, or no change to undo. `overwritten` are the files that others had changed since. */
export async function rewindFolder(folder: Worktree, jobId: string, wanted: number | undefined) {
  const earlier = await listCheckpoints(folder.git, jobId);
  const label = wanted === undefined ? 'before an undo' : 'before a rewind';
  const from = await takeFolderCheckpoint(folder, jobId, earlier.at(-1), label);
  const all = earlier.includes(from) ? earlier : [...earlier, from];
  const to = wanted === undefined ? stepBackInPlace(all) : all.find(({ number }) => number === wanted);
  if (!to) return undefined;

  const [own, others] = [new Set<string>(), new Set<string>()];
  for (const [place, step] of all.entries()) {
    if (step.number <= to.number) continue;
    const changes = await changesBetween(folder, all[place - 1] ?? step, step);
    for (const { path } of changes) (isOwnStep(step) ? own : others).add(path);
  }
  const changes = (await changesBetween(folder, from, to)).filter(({ path }) => own.has(path));
  const index = { GIT_INDEX_FILE: join(folder.gitFolder, `index-${newId()}`) };
  try {
    await folder.git(['read-tree', from.tree], index);
    await folder.git(['update-index', '-z', '--index-info'], index, changes.map(({ entry }) => entry).join(''));
    const tree = await folder.git(['write-tree'], index);
    for (const { path, isGone } of changes) if (isGone) rmSync(join(folder.path, path), { force: true });
    const written = changes.filter(({ isGone }) => !isGone).map(({ path }) => path);
    await writeFiles(folder, index, written);
    const done = wanted === undefined ? undoLabel(to) : `rewind to ${to.number}`;
    await addCheckpoint(folder, jobId, from, { tree, parents: [], label: done });
  } finally {
    rmSync(index.GIT_INDEX_FILE, { force: true });
  }
  const paths = changes.map(({ path }) => path);
  return { from, to, paths, overwritten: paths.filter((path) => others.has(path)) };
}

async function changesBetween({ git }: Worktree, from: Checkpoint, to: Checkpoint) {
  const listing = await git(['diff-tree', '-r', '-z', '--no-renames', from.tree, to.tree]);
  return [...listing.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)/g)].map(([, mode, id, status, path = '']) => ({
    path,
    isGone: status === 'D',
    entry: `${mode} ${id}\t${path}\0`,
  }));
}

/** git knows only whether a file is executable, so one that was private would come back open to all. */
async function writeFiles({ git, path: top }: Worktree, index: Record<string, string>, paths: string[]): Promise<void> {
  const files = paths.map((path) => join(top, path));
  const look = (file: string) => lstatSync(file, { throwIfNoEntry: false });
  const before = files.map((file) => (existsSync(file) ? look(file) : undefined));
  await git(['checkout-index', '--force', '-z', '--stdin'], index, paths.map((path) => `${path}\0`).join(''));
  for (const [place, file] of files.entries()) {
    const [old, now] = [before[place], look(file)];
    if (old?.isFile() && now?.isFile()) chmodSync(file, (old.mode & 0o666) | (now.mode & 0o111 & (old.mode >> 2)));
  }
  await flush(...files);
}
