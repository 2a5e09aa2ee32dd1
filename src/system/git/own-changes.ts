// Keeps out of a job's changes what the job did not change: what its set-up made, and files that only look changed.
// The runner shares this with the daemon, so it is handed its way of running git and loads no library for that.

import { createHash } from 'node:crypto';
import { createReadStream, existsSync, lstatSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { orUndefined } from '../../lib/or-undefined.ts';
import { replaceFile } from '../home/durable.ts';
import { ignoredFiles, stampOf, TOOL_FOLDER } from './unsaved-files.ts';

/** Runs git in one worktree, with further variables and standard input, and gives its output. */
export type Git = (args: string[], env?: Record<string, string>, input?: string) => Promise<string>;

export interface Worktree {
  git: Git;
  path: string;
  /** git's own folder for the worktree. */
  gitFolder: string;
}

/** What set-ups have made in a worktree. */
interface Made {
  /** Blob ids by path. A file is the job's own as soon as it has other content. */
  files: Record<string, string>;
  /** Folders of packages and caches, and repositories. Nothing in them is the job's own. */
  folders: string[];
  /** The stamps of the ignored files that they have written. */
  ignored?: Record<string, string>;
  /** What was copied from the person's checkout. It never enters git, whatever becomes of the rules that ignore it. */
  copied?: string[];
  /** While a set-up runs, or after one was killed: the paths that were the job's own before it. */
  own?: string[];
  /** From then on somebody may be editing while a set-up runs again, so only files that one has made before count as its own. */
  wasSetUp?: boolean;
}

const LARGEST_TEXT_BYTES = 50_000_000;
const GONE = 'gone';
const LOCKFILE = /(\.lockb?|-lock\.(json|yaml))$/;

const recordOf = ({ gitFolder }: Worktree) => join(gitFolder, 'muxcrew-made.json');

function readMade(worktree: Worktree): Made {
  const file = recordOf(worktree);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : { files: {}, folders: [] };
}

/** Runs a set-up, and notes which files it makes or changes. `isLast` tells from its result that work can now begin. */
export async function noteWhatItMakes<Result>(
  worktree: Worktree,
  setUp: () => Promise<Result>,
  isLast = (_result: Result) => false,
): Promise<Result> {
  const { own: interrupted, ...made } = readMade(worktree);
  const own = new Set((!made.wasSetUp && interrupted) || (await ownPaths(worktree, made)));
  replaceFile(recordOf(worktree), JSON.stringify({ ...made, own: [...own] }));
  const before = await stampsOfIgnored(worktree);
  const result = await setUp();
  const written = [...(await stampsOfIgnored(worktree))].filter(([path, stamp]) => before.get(path) !== stamp);
  // A later set-up may run while somebody writes results, so it is blamed only for what one has written before.
  const ignored = written.filter(([path]) => !made.wasSetUp || Object.hasOwn(made.ignored ?? {}, path));
  made.ignored = { ...made.ignored, ...Object.fromEntries(ignored) };
  const mayBeMade = (path: string) =>
    !made.wasSetUp || Object.hasOwn(made.files, path) || TOOL_FOLDER.test(path) || LOCKFILE.test(path);
  const paths = (await changedPaths(worktree)).filter((path) => !own.has(path) && mayBeMade(path));
  await noteAsMade(worktree, { ...made, wasSetUp: made.wasSetUp || isLast(result) }, paths);
  return result;
}

async function stampsOfIgnored({ git, path: top }: Worktree): Promise<Map<string, string>> {
  return new Map((await ignoredFiles(git, top)).map((path) => [path, stampOf(join(top, path))]));
}

export function noteCopies(worktree: Worktree, paths: string[]): void {
  const made = readMade(worktree);
  // Installed packages hide themselves from git, and would make this list very long.
  const copied = paths.filter((path) => !TOOL_FOLDER.test(path));
  const folders = new Set([...made.folders, ...paths.flatMap((path) => TOOL_FOLDER.exec(path)?.[0] ?? [])]);
  const stamps = copied.map((path) => [path, stampOf(join(worktree.path, path))]);
  const ignored = { ...made.ignored, ...Object.fromEntries(stamps) };
  replaceFile(recordOf(worktree), JSON.stringify({ ...made, copied, ignored, folders: [...folders] }));
}

/** By path, the blob ids of the files that set-ups have made or changed. */
export const madeFilesIn = (worktree: Worktree) => readMade(worktree).files;

/** For those that a set-up has made in this worktree's copy on another machine. */
export function noteMadeFiles(worktree: Worktree, files: Record<string, string>): void {
  const made = readMade(worktree);
  if (Object.entries(files).some(([path, id]) => made.files[path] !== id))
    replaceFile(recordOf(worktree), JSON.stringify({ ...made, files: { ...made.files, ...files } }));
}

export const copiesIn = (worktree: Worktree) => readMade(worktree).copied ?? [];

/** The files that git is kept from, unless they are still as a set-up or a copy left them. */
export async function notMadeBySetUp(worktree: Worktree): Promise<string[]> {
  const { ignored = {}, copied = [] } = readMade(worktree);
  const there = copied.filter((path) => lstatSync(join(worktree.path, path), { throwIfNoEntry: false }));
  const paths = new Set([...(await ignoredFiles(worktree.git, worktree.path)), ...there]);
  return [...paths].filter((path) => ignored[path] !== stampOf(join(worktree.path, path)));
}

/** For a moment when all that is the job's own has been staged. */
export async function noteUntrackedAsMade(worktree: Worktree): Promise<void> {
  const paths = (await worktree.git(['ls-files', '-z', '--others', '--exclude-standard'])).split('\0').filter(Boolean);
  if (paths.length > 0) await noteAsMade(worktree, readMade(worktree), paths);
}

async function noteAsMade(worktree: Worktree, made: Made, paths: string[]): Promise<void> {
  const folders = new Set(made.folders);
  const files: [string, string][] = [];
  const [head = '', listing = ''] =
    paths.length > 0 ? await Promise.all([worktree.git(['rev-parse', 'HEAD']), worktree.git(['ls-files', '-z'])]) : [];
  const isTracked = (folder: string) => `\0${listing}`.includes(`\0${folder}/`);
  for (const path of paths) {
    const folder = TOOL_FOLDER.exec(path)?.[0] ?? (path.endsWith('/') ? path.slice(0, -1) : undefined);
    if (folder && (folders.has(folder) || !isTracked(folder))) folders.add(folder);
    else files.push([path, await blobId(join(worktree.path, path), head.length)]);
  }
  const now: Made = { ...made, files: { ...made.files, ...Object.fromEntries(files) }, folders: [...folders] };
  replaceFile(recordOf(worktree), JSON.stringify(now));
  hideMadeFolders(worktree);
}

/** Has git ignore the set-up's folders from within, so that not even the agent's own `git add` takes them. */
export function hideMadeFolders(worktree: Worktree): void {
  for (const folder of readMade(worktree).folders.map((one) => join(worktree.path, one)))
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory())
      // Never through a link, and never over a file that is there.
      orUndefined(() => writeFileSync(join(folder, '.gitignore'), '*\n', { flag: 'wx' }));
}

export function isInMadeFolder(worktree: Worktree, path: string): boolean {
  return liesIn(readMade(worktree).folders, path);
}

const liesIn = (folders: string[], path: string) => folders.some((folder) => `${path}/`.startsWith(`${folder}/`));

/**
 * Makes the index agree with the commit `since` on every path that the job did not change, and gives those paths. With
 * no `since` that is HEAD. All files must have been added.
 */
export async function unstageOthersChanges(worktree: Worktree, since?: string): Promise<string[]> {
  const { files, folders, copied = [] } = readMade(worktree);
  const listing = await worktree.git(['diff-index', '--cached', '-z', '--no-renames', since ?? 'HEAD', '--']);
  const changes = [...listing.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]+)/g)];
  const changesAttributes = changes.some((change) => basename(change[6] ?? '') === '.gitattributes');
  const bySetUp: string[] = [];
  const converted: string[] = [];
  for (const [, oldMode, newMode, oldId = '', newId, status, path = ''] of changes) {
    const isMade = Object.hasOwn(files, path);
    const onDisk = isMade || status === 'M' ? await blobId(join(worktree.path, path), oldId.length) : undefined;
    const content = since ? (status === 'D' ? GONE : newId) : onDisk;
    const entry = `${oldMode} ${oldId}\t${path}`;
    if ((isMade && files[path] === content) || (status === 'A' && (liesIn(folders, path) || copied.includes(path))))
      bySetUp.push(entry);
    else if (status === 'M' && oldMode === newMode && !changesAttributes) {
      // The file has the very bytes that were committed, and a rule that came later, such as eol=lf, converts them.
      if (onDisk === oldId || (since && (await hasOnlyLostCarriageReturns(worktree, path, oldId))))
        converted.push(entry);
    }
  }
  // An agent that has committed nothing but such conversions was asked for them.
  const entries = [...bySetUp, ...(since && converted.length === changes.length ? [] : converted)];
  if (entries.length > 0) await worktree.git(['update-index', '-z', '--index-info'], {}, `${entries.join('\0')}\0`);
  return entries.map((entry) => entry.slice(entry.indexOf('\t') + 1));
}

/** Whether its attributes have been applied to it, and no more. pre-commit does that when it puts changes aside. */
async function hasOnlyLostCarriageReturns({ git, path: top }: Worktree, path: string, oldId: string): Promise<boolean> {
  const found = await lstat(join(top, path)).catch(() => undefined);
  if (!found?.isFile() || found.size > LARGEST_TEXT_BYTES) return false;
  const restored = Buffer.from(readFileSync(join(top, path), 'latin1').replaceAll('\n', '\r\n'), 'latin1');
  if (blobHash(oldId.length, restored.length).update(restored).digest('hex') !== oldId) return false;
  const [, , text, , , eol] = (await git(['check-attr', '-z', 'text', 'eol', '--', path])).split('\0');
  return text === 'set' || (text === 'unspecified' && eol !== 'unspecified');
}

async function ownPaths(worktree: Worktree, { files, folders }: Made): Promise<string[]> {
  const own: string[] = [];
  for (const path of await changedPaths(worktree)) {
    const id = Object.hasOwn(files, path) ? files[path] : undefined;
    const isMade = liesIn(folders, path) || (id && id === (await blobId(join(worktree.path, path), id.length)));
    if (!isMade) own.push(path);
  }
  return own;
}

async function changedPaths({ git }: Worktree): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=all'];
  return (await git(args, { GIT_OPTIONAL_LOCKS: '0' }))
    .split('\0')
    .filter(Boolean)
    .map((entry) => entry.slice('XY '.length));
}

/** The id that git gives these very bytes, with no conversion. */
async function blobId(file: string, idLength: number): Promise<string> {
  const found = await lstat(file).catch(() => undefined);
  if (!found?.isFile() && !found?.isSymbolicLink()) return GONE;
  const hash = blobHash(idLength, found.size);
  if (found.isSymbolicLink()) hash.update(readlinkSync(file));
  else for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}

const blobHash = (idLength: number, size: number) =>
  createHash(idLength === 64 ? 'sha256' : 'sha1').update(`blob ${size}\0`);
