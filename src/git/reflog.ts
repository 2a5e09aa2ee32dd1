import { OWN_MOVE } from './commit.ts';
import { type Checkout, splitNul, tryGit } from './run.ts';

export interface Move {
  /** Where HEAD was before, and after. */
  from: string | undefined;
  to: string;
  /** In git's words, like `commit (amend): Add a`. */
  what: string;
}

/** How a worktree's HEAD has moved since its work was last handed in, newest first. */
export async function movesSinceHandIn(worktree: Checkout): Promise<Move[]> {
  const { stdout } = await tryGit(worktree, [
    'log',
    '-g',
    '-z',
    '--no-show-signature',
    '--format=%H %gs',
    'HEAD',
    '--',
  ]);
  const moves = splitNul(stdout).map((line, index, all) => ({
    from: all[index + 1]?.split(' ', 1)[0],
    to: line.slice(0, line.indexOf(' ')),
    what: line.slice(line.indexOf(' ') + 1),
  }));
  const last = moves.findIndex(({ what }) => what === OWN_MOVE);
  return last === -1 ? moves : moves.slice(0, last);
}

/** The branch that `git branch -m` has made of one, even by way of other names. */
export async function renamedBranch(repo: Checkout, name: string): Promise<string | undefined> {
  const search = ['--fixed-strings', `--grep-reflog=Branch: renamed refs/heads/${name} to `];
  const { stdout } = await tryGit(repo, [
    'log',
    '-g',
    '--no-show-signature',
    '--date=unix',
    '--format=%gD',
    ...search,
    '--branches',
    '--',
  ]);
  const renames = [...stdout.matchAll(/^(?:refs\/heads\/)?(.+)@\{(\d+)\}$/gm)];
  return renames.sort((a, b) => Number(b[2]) - Number(a[2]))[0]?.[1];
}
