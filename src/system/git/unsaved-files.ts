// What a snapshot of a worktree does not hold, and what no set-up would make again.
// The runner shares this with the daemon, so it loads no library.
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Folders of packages and caches. */
export const TOOL_FOLDER =
  /^(?:.*?\/)??(?:node_modules|\.?venv|[^/]+\.egg-info|\.eggs|__pycache__|\.tox|\.nox|\.direnv|\.gradle|\.bundle|vendor\/bundle)(?=\/)/;

/** Tools mark their caches with one of these. */
const CACHE_MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg', 'conda-meta', '.fingerprint'];
/** Cargo marks all of `target`, though benchmarks and coverage put their results there. Each build in it has a `.fingerprint`. */
const CARGO_MARK = '.rustc_info.json';

const isMarkedAsCache = (folder: string) =>
  CACHE_MARKS.some((name) => existsSync(join(folder, name))) && !existsSync(join(folder, CARGO_MARK));

/** A name that is not UTF-8, as Node and git's output give it. It stands for all that is under that name. */
export const isMisread = (path: string) => path.includes('\uFFFD');

/** A venv is known by its mark, since a person's folder may have that name too. */
export const isToolFolder = (top: string, path: string) =>
  TOOL_FOLDER.test(`${path}/`.replace(/(?<=^|\/)\.?venv(?=\/)/g, 'other')) || isMarkedAsCache(join(top, path));

/** The files that git ignores in a worktree, apart from installed packages and caches. */
export async function ignoredFiles(git: (args: string[]) => Promise<string>, top: string): Promise<string[]> {
  const listing = await git(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  const files = new Set<string>();
  // A cache with a .gitignore of its own is listed by its entries, so the folders above each count too.
  const isInCache = (folder: string): boolean =>
    folder !== '.' && (isMarkedAsCache(join(top, folder)) || isInCache(dirname(folder)));
  function visit(path: string): void {
    if (['CACHEDIR.TAG', CARGO_MARK].includes(basename(path))) return;
    const found = lstatSync(join(top, path), { throwIfNoEntry: false });
    if (found?.isFile() || found?.isSymbolicLink() || (!found && isMisread(path))) files.add(path);
    if (found?.isDirectory() && !isToolFolder(top, path))
      for (const name of readdirSync(join(top, path))) visit(`${path}/${name}`);
  }
  for (const entry of listing.split('\0')) if (entry && !isInCache(dirname(entry))) visit(entry.replace(/\/$/, ''));
  return [...files];
}

/** Changes whenever the file is written or replaced. */
export function stampOf(file: string): string {
  const found = lstatSync(file, { bigint: true, throwIfNoEntry: false });
  return `${found?.ino} ${found?.size} ${found?.ctimeNs}`;
}
