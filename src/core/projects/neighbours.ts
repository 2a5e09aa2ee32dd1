// A project may depend on a folder beside it, as in `path = "../core"`. Its worktrees then lie as deep in a folder of
// their own as those paths climb, with a link in the place of each neighbour.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { basename, dirname, join, normalize, relative, resolve, sep } from 'node:path';
import { type Checkout, tryGit } from '../../system/git/run.ts';
import { isInside } from '../../system/home/inside.ts';
import { resolveLinks } from '../../system/home/paths.ts';

/** The files in which build tools are told of other folders. */
const BUILD_FILES = [
  ...['Cargo.toml', '.cargo/config.toml', 'go.mod', 'go.work', 'package.json', 'pnpm-workspace.yaml', 'tsconfig*.json'],
  ...['pyproject.toml', 'requirements*.txt', 'requirements/*.txt', 'Pipfile', 'tox.ini', 'Gemfile', 'composer.json'],
  ...['pom.xml', '*.gradle', '*.gradle.kts', 'mix.exs', 'pubspec.yaml', 'Package.swift', '*.csproj', '*.cabal'],
  ...['Makefile', '*.mk', '[Jj]ustfile', 'CMakeLists.txt', 'deno.json', 'build.zig.zon', '.muxcrew/config.toml'],
];
const CLIMBING_PATH = /(?<=["'`])\.\.\/[^"'`\n]+(?=["'`])|(?<![\w.])\.\.\/[^\s"'`<>(){},;:#[\]]+/g;
const TOP = /^(\.\.\/)+(?!\.\.$)[^/]+/;

/** The files and folders outside a checkout that a commit's build files name, like `../core`. */
export async function findNeighbours(repo: Checkout, commit: string): Promise<string[]> {
  const patterns = BUILD_FILES.map((name) => `:(glob)**/${name}`);
  const search = ['grep', '-z', '-I', '-F', '--no-color', '--no-line-number', '--no-column', '--no-recurse-submodules'];
  const { stdout } = await tryGit(repo, [...search, '../', commit, '--', ...patterns]);
  const named = new Set<string>();
  function add(file: string, text: string): void {
    for (const [path] of text.matchAll(CLIMBING_PATH)) named.add(normalize(join(dirname(file), path)));
  }
  for (const line of stdout.split('\n')) {
    const [file = '', text = ''] = line.slice(commit.length + 1).split('\0');
    add(file, text);
  }
  const found = new Set<string>();
  // A Set visits what is added while it is walked.
  for (const path of named) {
    const top = TOP.exec(path)?.[0];
    if (!top || !existsSync(resolve(repo.path, top)) || depthOf(top) >= repo.path.split(sep).length) continue;
    found.add(top);
    // Cargo follows a neighbour's own paths from the link, and not from where that leads.
    for (const manifest of [path, top].map((folder) => join(folder, 'Cargo.toml')))
      if (existsSync(resolve(repo.path, manifest))) add(manifest, readFileSync(resolve(repo.path, manifest), 'utf8'));
  }
  return [...found].sort();
}

const depthOf = (path: string) => path.split('/').filter((part) => part === '..').length;

/**
 * Where the worktrees of these repositories lie in the folder `root`. Several lie side by side under their own names. One
 * alone has a name that is unique, since Compose names its containers after it.
 */
export function worktreesIn(root: string, repositories: { path: string; neighbours?: string[] }[]): string[] {
  const isAlone = repositories.length === 1;
  const depth = Math.max(isAlone ? 0 : 1, ...repositories.flatMap(({ neighbours = [] }) => neighbours.map(depthOf)));
  const above = repositories[0]?.path.split(sep).slice(-depth, -1) ?? [];
  return repositories.map(({ path }) => (depth === 0 ? root : join(root, ...above, basename(isAlone ? root : path))));
}

export interface Copy {
  checkout: string;
  worktree: string;
}

/** Whether one repository names a folder of another. */
export function dependsOn(checkout: string, neighbours: string[] = [], other: string): boolean {
  return neighbours.some((path) => isInside(other, resolveLinks(resolve(checkout, path))));
}

/** A neighbour that is among `others` is found in its worktree, and not in the person's checkout. */
export function linkNeighbours(root: string, own: Copy, neighbours: string[] = [], others: Copy[] = []): void {
  const copies = [own, ...others];
  for (const path of neighbours) {
    const [link, original] = [resolve(own.worktree, path), resolve(own.checkout, path)];
    if (!isInside(dirname(link), root) || !existsSync(original)) continue;
    if (copies.some(({ worktree }) => isInside(worktree, link))) continue;
    const found = lstatSync(link, { throwIfNoEntry: false });
    if (found && (!found.isSymbolicLink() || existsSync(link))) continue;
    // It has led nowhere since the project was moved.
    if (found) unlinkSync(link);
    linkTo(realpathSync.native(original), link, copies);
  }
}

/** A folder that holds one of the copied checkouts, as `../libs` holds `../libs/core`, gets a link for each entry. */
function linkTo(real: string, link: string, copies: Copy[]): void {
  const copy = copies.find(({ checkout }) => isInside(real, checkout));
  mkdirSync(dirname(link), { recursive: true });
  if (copy || !copies.slice(1).some(({ checkout }) => isInside(checkout, real)))
    symlinkSync(copy ? join(copy.worktree, relative(copy.checkout, real)) : real, link);
  else for (const name of readdirSync(real)) linkTo(join(real, name), join(link, name), copies);
}

/** Removes the links around a worktree that is gone, and the folders that are then empty. */
export function unlinkNeighbours(folder: string): void {
  // Another repository's worktree may lie beside it.
  if (!existsSync(folder) || existsSync(join(folder, '.git'))) return;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isSymbolicLink()) unlinkSync(join(folder, entry.name));
    else if (entry.isDirectory()) unlinkNeighbours(join(folder, entry.name));
  }
  if (readdirSync(folder).length === 0) rmdirSync(folder);
}
