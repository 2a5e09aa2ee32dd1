import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../home/durable.ts';
import { branchOfView } from '../sandbox/git/state.ts';
import { viewIn } from '../sandbox/git/view.ts';
import { flushRef } from './durable.ts';
import { hasHooks } from './hooks.ts';
import { STAND_IN_IDENTITY } from './identity.ts';
import { branchTip, currentBranch, unmergedFiles } from './repository.ts';
import { type Checkout, type GitResult, git, splitNul, tryGit } from './run.ts';
import { privateFolder, requireOwnBranch } from './worktree.ts';

/** Holds the pull requests that jobs continue, by number. Their commits are other people's, and are never signed anew. */
export const PULL_HEADS = 'refs/muxcrew/pulls';

export interface CommitRequest {
  /** The folder of the hooks to run. */
  hooks: string;
  message: string;
  timeoutMs: number;
  /** For a commit that is made only to run the hooks, and needs no signature. */
  isTrial?: boolean;
}

/** Commits the index with `git commit`, so the project's hooks and signing apply. Exit code 1 is a hook's "no". */
export async function commitIndex(worktree: Checkout, request: CommitRequest): Promise<GitResult> {
  const { hooks, message, timeoutMs, isTrial } = request;
  const identified = await withIdentity(worktree);
  const args = ['commit', '--quiet', '--cleanup=whitespace', '--file=-', ...(isTrial ? ['--no-gpg-sign'] : [])];
  // Another hook, such as reference-transaction, could lie there without a sandbox having been started for it.
  return tryGit(identified, ['-c', `core.hooksPath=${hasHooks(hooks) ? hooks : '/dev/null'}`, ...args], {
    input: message.replaceAll('\0', ''),
    timeoutMs,
  });
}

/** A commit by the person, signed if theirs are, for content and a message that the hooks have seen already. */
export async function signedCommit(
  repo: Checkout,
  { tree, parents, message, timeoutMs }: { tree: string; parents: string[]; message: string; timeoutMs: number },
): Promise<string> {
  const [signs, identified] = await Promise.all([signsCommits(repo), withIdentity(repo)]);
  const flags = [...(signs ? ['--gpg-sign'] : []), ...parents.flatMap((one) => ['-p', one])];
  return git(identified, ['commit-tree', ...flags, tree], { input: `${message.trimEnd()}\n`, timeoutMs });
}

export async function signsCommits(repo: Checkout): Promise<boolean> {
  return (await tryGit(repo, ['config', '--type=bool', 'commit.gpgsign'])).stdout === 'true';
}

/** Makes the unsigned commits after `others` again, signed and otherwise the same. Gives what `commit` has become. */
export async function signCommits(
  repo: Checkout,
  others: string[],
  commit: string,
  timeoutMs: number,
): Promise<string> {
  const range = ['--topo-order', '--reverse', commit, '--not', ...others, '--remotes', `--glob=${PULL_HEADS}`, '--'];
  const format = '--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B';
  const signed = new Map<string, string>();
  for (const record of splitNul(await git(repo, ['log', '-z', '--no-show-signature', format, ...range]))) {
    const [id = '', tree = '', before = '', name = '', email = '', date = '', ...lines] = record.split('\n');
    const parents = before
      .split(' ')
      .filter(Boolean)
      .map((one) => signed.get(one) ?? one);
    const [headers = ''] = (await git(repo, ['cat-file', 'commit', id])).split('\n\n', 1);
    if (parents.join(' ') === before && /^gpgsig/m.test(headers)) continue;
    const env = { ...repo.env, GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    signed.set(id, await signedCommit({ ...repo, env }, { tree, parents, message: lines.join('\n'), timeoutMs }));
  }
  return signed.get(commit) ?? commit;
}

export async function hasIdentity(checkout: Checkout): Promise<boolean> {
  return (await tryGit(checkout, ['var', 'GIT_COMMITTER_IDENT'])).exitCode === 0;
}

export async function withIdentity(checkout: Checkout): Promise<Checkout> {
  return (await hasIdentity(checkout)) ? checkout : { ...checkout, env: { ...STAND_IN_IDENTITY, ...checkout.env } };
}

/** What the worktree is in the middle of, if its files are not fit to commit. */
export async function whyNotCommittable(worktree: Checkout): Promise<string | undefined> {
  const folder = privateFolder(worktree.path);
  if (['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(folder, name)))) return 'a rebase is unfinished';
  const unmerged = await unmergedFiles(worktree);
  if (unmerged.length === 0) return undefined;
  const { stdout } = await tryGit(worktree, ['--literal-pathspecs', 'grep', '-lz', '^<<<<<<< ', '--', ...unmerged]);
  return stdout ? `conflict markers are left in ${[...new Set(splitNul(stdout))].join(', ')}` : undefined;
}

/** Puts a worktree back on its branch, at the commit it is on. Returns where it was, if that was elsewhere. */
export async function returnToBranch(
  worktree: Checkout,
  branch: string,
  keepUnder: string,
): Promise<string | undefined> {
  const found = await currentBranch(worktree);
  if (found === branch) return undefined;
  await requireOwnBranch(worktree, branch, worktree.path);
  const tip = await branchTip(worktree, branch);
  if (tip) await git(worktree, ['update-ref', '--create-reflog', keepUnder, tip]);
  await git(worktree, ['update-ref', `refs/heads/${branch}`, 'HEAD']);
  await git(worktree, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  // Another branch of the sandbox's comes back as a detached HEAD.
  const name = found ?? branchOfView(viewIn(privateFolder(worktree.path)));
  return name && name !== branch ? `the branch ${name}` : 'a detached HEAD';
}

/** What muxcrew's own moves of a worktree's HEAD are called in its reflog. */
export const OWN_MOVE = 'muxcrew: hand-in';

/** Moves the worktree's branch, and leaves its index and files as they are. */
export async function moveHead(worktree: Checkout, commit: string): Promise<void> {
  await git(worktree, ['update-ref', '-m', OWN_MOVE, 'HEAD', commit]);
  await flushRef(privateFolder(worktree.path), `refs/heads/${await currentBranch(worktree)}`);
}

const tipFile = ({ path }: Checkout) => join(privateFolder(path), 'muxcrew-tip');

/** Runs a task with the branch wound back to `from`, so that hooks see all of its commits as one staged change. */
export async function withBranchAt<Result>(worktree: Checkout, from: string, task: () => Promise<Result>) {
  replaceFile(tipFile(worktree), await git(worktree, ['rev-parse', 'HEAD']));
  try {
    await moveHead(worktree, from);
    return await task();
  } finally {
    await restoreBranch(worktree);
  }
}

/** Ends `withBranchAt`, also after a crash. */
export async function restoreBranch(worktree: Checkout): Promise<void> {
  const file = tipFile(worktree);
  if (!existsSync(file)) return;
  await moveHead(worktree, readFileSync(file, 'utf8'));
  rmSync(file);
}
