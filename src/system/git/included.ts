// The ignored files that `.worktreeinclude` lists, such as `.env`, which every worktree gets a copy of.

import { constants, existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { cp, mkdir, rm, symlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { Refusal } from '../../lib/refusal.ts';
import { readText } from '../../lib/text/file.ts';
import { isInside } from '../home/inside.ts';
import { asWorktree } from './checkpoints/snapshot.ts';
import { learnSecretsOfCopies } from './copied-secrets.ts';
import { copiesIn, noteCopies } from './own-changes.ts';
import { type Checkout, git, splitNul, tryGit } from './run.ts';

const LARGEST_LIST_BYTES = 50_000;

/** Those of this checkout alone. Another checkout in it is left out, and so is a venv, whose scripts name the checkout. */
export async function includedFiles(repo: Checkout, listIn = repo.path): Promise<string[]> {
  const list = join(listIn, '.worktreeinclude');
  if (!existsSync(list)) return [];
  const listed = splitNul(await git(repo, ['ls-files', '-z', '--others', '--ignored', ...(await readPatterns(list))]));
  const known = new Map([['.', false]]);
  function isForeign(folder: string): boolean {
    const found =
      known.get(folder) ??
      (['.git', 'pyvenv.cfg'].some((name) => existsSync(join(repo.path, folder, name))) || isForeign(dirname(folder)));
    known.set(folder, found);
    return found;
  }
  return listed.filter((file) => !file.endsWith('/') && !isForeign(dirname(file)));
}

/** git would read a file with other line ends, or in UTF-16, as patterns that match nothing or everything. */
async function readPatterns(list: string): Promise<string[]> {
  const text = await readText(list, LARGEST_LIST_BYTES);
  if (text.includes('\0')) throw new Refusal('invalid', `${list} is not UTF-8 text. Save it as UTF-8.`);
  const lines = text.split(/\r\n?|\n/).map((line) => line.replace(/(?<![\\ \t])[ \t]+$|^\s+$/, ''));
  // git wants at least one pattern, and no path is this one.
  return ['.git', ...lines.filter((line) => line && !line.startsWith('#'))].map((line) => `--exclude=${line}`);
}

/** Changes when one of the files does. */
export async function stampsOfIncluded(repo: Checkout): Promise<string[]> {
  return (await includedFiles(repo)).map((file) => {
    const found = statSync(join(repo.path, file), { throwIfNoEntry: false });
    return `${file} ${found?.size} ${found?.ctimeMs}`;
  });
}

/** Copies them. Returns those left out because they would show in a diff. */
export async function copyIncluded(repo: Checkout, worktree: Checkout): Promise<string[]> {
  const listed = await includedFiles(repo);
  const ignored = new Set(await whichAreIgnored(worktree, listed));
  for (const file of ignored) {
    const [from, to] = [join(repo.path, file), join(worktree.path, file)];
    await (lstatSync(from).isSymbolicLink() ? copyLink(repo.path, worktree.path, file, ignored) : copy(from, to));
  }
  if (ignored.size > 0) {
    noteCopies(asWorktree(worktree), [...ignored]);
    learnSecretsOfCopies(repo.path, copiesIn(asWorktree(worktree)));
  }
  return listed.filter((file) => !ignored.has(file));
}

/** Shares the original's blocks, where the file system can. */
const copy = (from: string, to: string) => cp(from, to, { mode: constants.COPYFILE_FICLONE });

/** The copy of a link must reach the same content, and must not lead into the checkout. */
async function copyLink(checkout: string, worktree: string, file: string, copied: Set<string>): Promise<void> {
  const [from, to] = [join(checkout, file), join(worktree, file)];
  if (!existsSync(from)) return;
  const target = realpathSync.native(from);
  const name = isInside(target, checkout) ? relative(checkout, target) : undefined;
  await mkdir(dirname(to), { recursive: true });
  await rm(to, { force: true });
  if (name === undefined) return symlink(target, to);
  const isThere = copied.has(name) || existsSync(join(worktree, name)) || statSync(target).isDirectory();
  return isThere ? symlink(relative(dirname(to), join(worktree, name)) || '.', to) : copy(target, to);
}

export async function whichAreIgnored(worktree: Checkout, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const input = files.map((file) => `./${file}`).join('\0');
  const { stdout } = await tryGit(worktree, ['check-ignore', '-z', '--stdin'], { input });
  return splitNul(stdout).map((file) => file.slice(2));
}
