import { type Checkout, git, splitNul, tryGit } from './run.ts';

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
  // git's own check alone would also object to a heading that is underlined with seven equals signs.
  const suspects = splitNul(await git(repo, ['diff-tree', '-r', '-z', '-M', '--name-only', '-G^[<>|]{7}', from, to]));
  const found: string[] = [];
  for (const path of suspects) {
    const args = ['--literal-pathspecs', 'diff-tree', '-r', '--check', from, to, '--', path];
    const { stdout } = await tryGit({ ...repo, env: { ...repo.env, LC_ALL: 'C' } }, args);
    if (/^[^+].*: leftover conflict marker$/m.test(stdout)) found.push(path);
  }
  return found;
}
