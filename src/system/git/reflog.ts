import { OWN_MOVE } from './commit.ts';
import { type Checkout, splitNul, tryGit } from './run.ts';

export interface Move {
  /** Where HEAD was before, and after. */
  from: string | undefined;
  to: string;
  /** In git's words, like `commit (amend): Add a`. */
  what: string;
}

async function reflog(checkout: Checkout, ...args: string[]): Promise<string> {
  return (await tryGit(checkout, ['log', '-g', '--no-show-signature', ...args, '--'])).stdout;
}

/** How a worktree's HEAD has moved since its work was last handed in, newest first. */
export async function movesSinceHandIn(worktree: Checkout): Promise<Move[]> {
  const stdout = await reflog(worktree, '-z', '--format=%H %gs', 'HEAD');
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
  const stdout = await reflog(repo, '--date=unix', '--format=%H %gD', ...which);
  return [...stdout.matchAll(/^(\w+) (?:refs\/heads\/)?(.+)@\{(\d+)\}$/gm)]
    .map(([, commit = '', branch = '', at]) => ({ commit, branch, at: Number(at) }))
    .filter(({ at }) => at >= inSeconds(since));
}

/** The commits that a branch has been moved to since then. */
export async function commitsOfBranchSince(repo: Checkout, branch: string, since: Date): Promise<string[]> {
  return (await readReflogs(repo, ['-1000', `refs/heads/${branch}`], since)).map(({ commit }) => commit);
}

/** The branch that has taken the place of one since then: by `git branch -m`, even by way of other names, or as a copy. */
export async function renamedBranch(repo: Checkout, name: string, since: Date) {
  const find = (...entries: string[]) =>
    readReflogs(repo, ['--fixed-strings', ...entries.map((one) => `--grep-reflog=${one}`), '--branches'], since);
  // After the first, the name was some other branch's.
  const [first] = (await find(`Branch: renamed refs/heads/${name} to `)).sort((a, b) => a.at - b.at);
  if (first) return { name: first.branch, before: new Date((first.at + 1) * 1000) };

  // `git switch -c` does not write down the name that it began from, but the checkout's own log does.
  const stdout = await reflog(repo, '--format=%gs', 'HEAD');
  const switchedTo = (branch: string) => stdout.split('\n').includes(`checkout: moving from ${name} to ${branch}`);
  const created = (await find('branch: Created from HEAD')).filter(({ branch }) => switchedTo(branch));
  const [copy, ...others] = [...(await find(`Branch: copied refs/heads/${name} to `)), ...created];
  // With several copies, nothing says which of them is meant.
  return copy && others.length === 0 ? { name: copy.branch, before: new Date() } : undefined;
}
