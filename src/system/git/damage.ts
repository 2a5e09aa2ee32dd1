// What a power cut leaves of files that were written and not yet flushed. Only files from before this boot are touched.
import { closeSync, existsSync, lstatSync, openSync, readdirSync, readFileSync, readSync, rmSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { newId } from '../../lib/ids.ts';
import { flush } from '../home/durable.ts';
import { type Checkout, git, splitNul, tryGit } from './run.ts';

const BLOCK_BYTES = 4096;
const LARGEST_COMPARED_BYTES = 50_000_000;

/** The file's details, if it was last written before this boot. */
export function fromBeforeBoot(file: string) {
  const found = existsSync(file) ? lstatSync(file) : undefined;
  return found?.isFile() && found.mtimeMs < Date.now() - uptime() * 1000 ? found : undefined;
}

export const isLeftEmpty = (file: string) => fromBeforeBoot(file)?.size === 0;

const namesIn = (folder: string, recursive = false) =>
  existsSync(folder) ? readdirSync(folder, { recursive, encoding: 'utf8' }).map((name) => join(folder, name)) : [];

/** No process can still hold such a lock, and git takes an empty object for the real one. */
export function clearGitFolder(gitFolder: string): void {
  const locks = [
    ...namesIn(gitFolder),
    ...namesIn(join(gitFolder, 'refs'), true),
    ...namesIn(join(gitFolder, 'reftable')),
  ];
  const objects = namesIn(join(gitFolder, 'objects')).flatMap((folder) =>
    /\/[\da-f]{2}$/.test(folder) ? namesIn(folder) : [],
  );
  const stale = [
    // While a packed-refs.new is there, git deletes no branch.
    ...locks.filter((file) => /(\.lock|\/packed-refs\.new)$/.test(file) && fromBeforeBoot(file)),
    ...objects.filter(isLeftEmpty),
  ];
  for (const file of stale) rmSync(file);
}

/** One empty file in the record of a worktree that was being added stops git for the whole repository. */
export function clearWorktreeRecords(gitFolder: string, isOurs: (record: string) => boolean): void {
  for (const record of namesIn(join(gitFolder, 'worktrees')).filter(isOurs)) {
    if (['gitdir', 'commondir', 'HEAD'].some((name) => isLeftEmpty(join(record, name))))
      rmSync(record, { recursive: true });
    else clearGitFolder(record);
  }
}

/** The files of `tree` that are cut short in the checkout, or end in NULs where their content never arrived. */
export async function findDamaged(checkout: Checkout, tree: string, among?: string[]): Promise<string[]> {
  const damaged: string[] = [];
  for (const path of among ?? splitNul(await git(checkout, ['ls-tree', '-r', '-z', '--name-only', tree]))) {
    const file = join(checkout.path, path);
    const found = fromBeforeBoot(file);
    if (!found || found.size > LARGEST_COMPARED_BYTES) continue;
    if (found.size % BLOCK_BYTES !== 0 && !endsInNul(file, found.size)) continue;
    const left = readFileSync(file, 'latin1');
    const { exitCode, stdout } = await tryGit(checkout, ['cat-file', '--filters', `${tree}:${path}`], {
      encoding: 'latin1',
      isWhole: true,
    });
    let end = left.length;
    while (left[end - 1] === '\0') end--;
    if (exitCode === 0 && stdout !== left && stdout.startsWith(left.slice(0, end))) damaged.push(path);
  }
  return damaged;
}

function endsInNul(file: string, size: number): boolean {
  const [last, descriptor] = [Buffer.of(1), openSync(file, 'r')];
  readSync(descriptor, last, 0, 1, size - 1);
  closeSync(descriptor);
  return last[0] === 0;
}

/** Writes these files as `tree` has them. */
export async function writeFrom(checkout: Checkout, gitFolder: string, tree: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  // A temporary index holds the tree, so that the checkout's own stays as it is.
  const index = join(gitFolder, `index-${newId()}`);
  const withIndex = { ...checkout, env: { ...checkout.env, GIT_INDEX_FILE: index } };
  try {
    await git(withIndex, ['read-tree', tree]);
    await git(withIndex, ['checkout-index', '--force', '-z', '--stdin'], { input: paths.join('\0') });
  } finally {
    rmSync(index, { force: true });
  }
  await flush(...paths.map((path) => join(checkout.path, path)));
}
