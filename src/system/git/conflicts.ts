import { readCommitted } from './repository.ts';
import { type Checkout, git, splitNul } from './run.ts';

export interface Trial {
  /** With markers where it conflicts. */
  tree: string;
  conflicts: string[];
}

/** Tries to merge each pair of commits, in one process and with no checkout. */
export async function tryMerges(repo: Checkout, pairs: [string, string][]): Promise<Trial[]> {
  if (pairs.length === 0) return [];
  const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
  const output = await git(repo, ['merge-tree', '--stdin', '--name-only', '--no-messages', '-z'], { input });
  return output.split('\0\0', pairs.length).map((record) => {
    const [_isClean, tree = '', ...conflicts] = splitNul(record);
    return { tree, conflicts };
  });
}

/** The paths that `commit` has changed since it parted from `other`. */
export async function changedSinceFork(repo: Checkout, other: string, commit: string): Promise<string[]> {
  return splitNul(await git(repo, ['diff-tree', '-r', '-z', '--name-only', '--merge-base', other, commit]));
}

/** The files to which a change adds conflict markers. git's `conflict-marker-size` attribute excuses a file. */
export async function filesWithMarkers(repo: Checkout, from: string, to: string): Promise<string[]> {
  // Lockfiles are often marked as binary, and still merged as text.
  const suspects = splitNul(
    await git(repo, ['diff-tree', '-r', '-z', '-M', '--text', '--name-only', '-G^[<>|]{7}', from, to]),
  );
  const countIn = async (commit: string, path: string, marker: RegExp) =>
    (await readCommitted(repo, commit, path))?.toString('latin1').match(marker)?.length ?? 0;
  const found: string[] = [];
  for (const path of suspects) {
    const size = splitNul(await git(repo, ['check-attr', '-z', 'conflict-marker-size', '--', path]))[2];
    const marker = new RegExp(`^([<>|])\\1{${(Number(size) || 7) - 1}}(?: |\\r?$)`, 'gm');
    if ((await countIn(to, path, marker)) > (await countIn(from, path, marker))) found.push(path);
  }
  return found;
}
