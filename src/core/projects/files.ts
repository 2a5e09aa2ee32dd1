import { glob } from 'tinyglobby';
import { findCheckoutRoot, trackedAndNewFiles } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';

export const MOST_FILES = 200_000;

/** The files of a project's folder or a worktree, by their relative paths. */
export async function listFiles(
  folder: Checkout,
  isTracked = findCheckoutRoot(folder.path) !== undefined,
): Promise<{ paths: string[]; count: number }> {
  const paths = isTracked
    ? await trackedAndNewFiles(folder)
    : await glob('**', { cwd: folder.path, dot: true, followSymbolicLinks: false, ignore: ['**/{.git,node_modules}'] });
  return { paths: paths.sort().slice(0, MOST_FILES), count: paths.length };
}
