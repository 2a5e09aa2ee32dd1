// Takes parts of a change back. Paths are compared as text and never given to git as pathspecs, so no name is a pattern.

import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newId } from '../../lib/ids.ts';
import type { Hunk } from '../../lib/patch/read.ts';
import { overruleView } from '../sandbox/git/view.ts';
import { type BytePath, quoted, readable, unquoted } from './checkpoints/byte-paths.ts';
import { addWhatCanBe, stageChanges } from './checkpoints/checkpoints.ts';
import { asWorktree } from './checkpoints/snapshot.ts';
import { noteUntrackedAsMade, unstageOthersChanges } from './own-changes.ts';
import { type Checkout, git, splitNul, tryGit } from './run.ts';
import { privateFolder } from './worktree.ts';

/** A path in a tree. Where the tree lacks it, its mode is all zeros. */
export interface Entry {
  path: BytePath;
  mode: string;
  id: string;
}

/** One file's change. The two paths differ if it is renamed. */
export interface Changed {
  before: Entry;
  after: Entry;
}

export const isAbsent = ({ mode }: Entry) => Number(mode) === 0;
export const isSubmodule = ({ mode }: Entry) => mode === '160000';
export const nameOf = ({ path }: Entry) => readable(path);

export async function changesOf(repo: Checkout, from: string, to: string): Promise<Changed[]> {
  const listing = await git(repo, ['-c', 'core.quotePath=true', 'diff-tree', '-r', '-M', from, to]);
  return Array.from(
    listing.matchAll(/^:(\d+) (\d+) (\w+) (\w+) \w+\t([^\t\n]+)(?:\t(.+))?$/gm),
    ([, oldMode = '', mode = '', oldId = '', id = '', oldPath = '', path = oldPath]) => ({
      before: { path: unquoted(oldPath), mode: oldMode, id: oldId },
      after: { path: unquoted(path), mode, id },
    }),
  );
}

/** The entries that take a file's change back. */
export function reversed({ before, after }: Changed): Entry[] {
  return before.path === after.path ? [before] : [{ ...after, mode: '0' }, before];
}

/** The file with one hunk taken back. It works on bytes, since the patch's text has lost any that are not UTF-8. */
export async function withoutHunk(worktree: Checkout, { before, after }: Changed, { header }: Hunk): Promise<Entry> {
  const linesOf = async ({ id }: Entry) =>
    (await git(worktree, ['cat-file', 'blob', id], { encoding: 'latin1', isWhole: true })).split(/(?<=\n)/);
  const rangeAfter = (sign: string) => {
    const [start = 0, count = 1] = (header.split(` ${sign}`)[1]?.split(' ')[0] ?? '').split(',').map(Number);
    // An empty range is named by the line before it.
    return count === 0 ? [start, start] : [start - 1, start - 1 + count];
  };
  const [old, now] = await Promise.all([linesOf(before), linesOf(after)]);
  const [start, end] = rangeAfter('+');
  const content = [now.slice(0, start), old.slice(...rangeAfter('-')), now.slice(end)].flat().join('');
  return withScratchFolder(worktree, async (folder) => {
    writeFileSync(join(folder, 'content'), content, 'latin1');
    return { ...after, id: await git(worktree, ['hash-object', '-w', '--no-filters', join(folder, 'content')]) };
  });
}

export function treeWith(worktree: Checkout, tree: string, entries: Entry[]): Promise<string> {
  return withIndexOf(worktree, tree, async (onCopy) => {
    // Removals go first, since a file may come back where a folder goes.
    const ordered = entries.toSorted((a, b) => Number(isAbsent(b)) - Number(isAbsent(a)));
    const input = ordered.map(({ mode, id, path }) => `${mode} ${id}\t${quoted(path)}\n`).join('');
    await git(onCopy, ['update-index', '--index-info'], { input });
    return git(onCopy, ['write-tree']);
  });
}

/** Those of the paths that git would not ignore if the worktree had this tree's rules. */
export function notIgnoredUnder(worktree: Checkout, tree: string, paths: string[]): Promise<string[]> {
  return withIndexOf(worktree, tree, async (onCopy, folder) => {
    const files = join(folder, 'files');
    mkdirSync(files);
    const rules = await git(onCopy, ['ls-files', '-z', '--', ':(glob)**/.gitignore']);
    const onRules = [`--work-tree=${files}`];
    await git(onCopy, [...onRules, 'checkout-index', '-z', '--stdin'], { input: rules });
    const { stdout } = await tryGit(onCopy, [...onRules, 'check-ignore', '--no-index', '-z', '--stdin'], {
      input: paths.map((path) => `./${path}\0`).join(''),
    });
    const ignored = new Set(splitNul(stdout));
    return paths.filter((path) => !ignored.has(`./${path}`));
  });
}

/** Writes only the files in which two trees differ. git refuses if one of them is no longer as in the first. */
export async function changeFiles(worktree: Checkout, since: string, present: string, wanted: string): Promise<void> {
  const own = asWorktree(worktree);
  overruleView(own.gitFolder);
  await stageChanges(own, addWhatCanBe);
  await unstageOthersChanges(own, since);
  await git(worktree, ['read-tree', '-m', '-u', '--no-recurse-submodules', present, wanted]);
  // Packages and caches that only a dropped rule ignored must not join the change.
  await noteUntrackedAsMade(own);
}

function withIndexOf<Result>(
  worktree: Checkout,
  tree: string,
  task: (onCopy: Checkout, folder: string) => Promise<Result>,
): Promise<Result> {
  return withScratchFolder(worktree, async (folder) => {
    const onCopy = { ...worktree, env: { ...worktree.env, GIT_INDEX_FILE: join(folder, 'index') } };
    await git(onCopy, ['read-tree', tree]);
    return task(onCopy, folder);
  });
}

async function withScratchFolder<Result>({ path }: Checkout, task: (folder: string) => Promise<Result>) {
  const folder = join(privateFolder(path), `scratch-${newId()}`);
  mkdirSync(folder);
  try {
    return await task(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
