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

const inSeconds = (date: Date) => Math.floor(date.getTime() / 1000);

async function readReflogs(repo: Checkout, which: string[], since: Date) {
  const { stdout } = await tryGit(repo, [
    'log',
    '-g',
    '--no-show-signature',
    '--date=unix',
    '--format=%H %gD',
    ...which,
    '--',
  ]);
  return [...stdout.matchAll(/^(\w+) (?:refs\/heads\/)?(.+)@\{(\d+)\}$/gm)]
    .map(([, commit = '', branch = '', at]) => ({ commit, branch, at: Number(at) }))
    .filter(({ at }) => at >= inSeconds(since));
}

/** The commits that a branch has been moved to since then. */
export async function commitsOfBranchSince(repo: Checkout, branch: string, since: Date): Promise<string[]> {
  return (await readReflogs(repo, ['-1000', `refs/heads/${branch}`], since)).map(({ commit }) => commit);
}

/** The branch that `git branch -m` has made of one since then, even by way of other names. */
export async function renamedBranch(repo: Checkout, name: string, since: Date) {
  const search = ['--fixed-strings', `--grep-reflog=Branch: renamed refs/heads/${name} to `, '--branches'];
  // After the first, the name was some other branch's.
  const [first] = (await readReflogs(repo, search, since)).sort((a, b) => a.at - b.at);
  return first && { name: first.branch, before: new Date((first.at + 1) * 1000) };
}
