import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Checkout, git, splitNul, tryGit } from './run.ts';

/** The top of the checkout that holds a folder. Starts no process, because every `ls` needs it. */
export function findCheckoutRoot(folder: string): string | undefined {
  const link = statSync(join(folder, '.git'), { throwIfNoEntry: false });
  if (link && (link.isFile() || existsSync(join(folder, '.git', 'HEAD')))) return folder;
  return dirname(folder) === folder ? undefined : findCheckoutRoot(dirname(folder));
}

export interface Branch {
  name: string;
  commit: string;
  isCurrent: boolean;
}

export async function listBranches(repo: Checkout): Promise<Branch[]> {
  const listing = await git(repo, ['for-each-ref', '--format=%(objectname) %(refname:lstrip=2) %(HEAD)', 'refs/heads']);
  return listing
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [commit = '', name = '', mark] = line.split(' ');
      return { name, commit, isCurrent: mark === '*' };
    });
}

/** The branch that HEAD names, even one with no commit yet. Undefined when HEAD is detached. */
export async function currentBranch(checkout: Checkout): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(checkout, ['symbolic-ref', '--quiet', 'HEAD']);
  return exitCode === 0 ? stdout.replace('refs/heads/', '') : undefined;
}

export async function resolveCommit(checkout: Checkout, ref: string): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(checkout, ['rev-parse', '--verify', '--quiet', `${ref}^{commit}`]);
  return exitCode === 0 ? stdout : undefined;
}

export function branchTip(repo: Checkout, branch: string): Promise<string | undefined> {
  return resolveCommit(repo, `refs/heads/${branch}`);
}

export function treeOf(repo: Checkout, commit: string): Promise<string> {
  return git(repo, ['rev-parse', `${commit}^{tree}`]);
}

export async function isAncestor(repo: Checkout, ancestor: string, descendant: string): Promise<boolean> {
  return (await tryGit(repo, ['merge-base', '--is-ancestor', ancestor, descendant])).exitCode === 0;
}

/** Whether a commit is in the history of `tip`. Unlike `isAncestor`, it throws if git cannot tell. */
export async function hasInHistory(repo: Checkout, tip: string, commit: string): Promise<boolean> {
  const isKnown = (await git(repo, ['rev-list', '--ignore-missing', '--no-walk', commit])) !== '';
  return isKnown && (await git(repo, ['rev-list', '-1', commit, `^${tip}`])) === '';
}

export function mergeBase(repo: Checkout, one: string, other: string): Promise<string> {
  return git(repo, ['merge-base', one, other]);
}

/** The names at the top of a commit's tree, or the paths at the top of some of its folders. */
export async function topLevelNames(repo: Checkout, commit: string, folders: string[] = []): Promise<string[]> {
  return splitNul(await git(repo, ['ls-tree', '-z', '--name-only', commit, '--', ...folders]));
}

export async function readCommitted(repo: Checkout, commit: string, path: string): Promise<Buffer | undefined> {
  const { exitCode, stdout } = await tryGit(repo, ['cat-file', 'blob', `${commit}:${path}`], { encoding: 'latin1' });
  return exitCode === 0 ? Buffer.from(stdout, 'latin1') : undefined;
}

/** The messages of the commits that `commit` adds to `base`, oldest first. */
export async function messagesSince(repo: Checkout, base: string, commit: string): Promise<string[]> {
  const args = ['log', '-z', '--reverse', '--no-merges', '--no-show-signature', '--format=%B', `${base}..${commit}`];
  return splitNul(await git(repo, args)).map((message) => message.trim());
}

export async function messageOfCommit(repo: Checkout, commit: string): Promise<string> {
  return (await git(repo, ['log', '-1', '--no-show-signature', '--format=%B', commit, '--'])).trim();
}

/** Newest first, and none if there is no such ref. */
export async function recentSubjects(repo: Checkout, ref: string, count: number): Promise<string[]> {
  const args = ['log', '-z', `-${count}`, '--no-merges', '--no-show-signature', '--format=%s', ref, '--'];
  return splitNul((await tryGit(repo, args)).stdout);
}

export async function trackedAndNewFiles(checkout: Checkout): Promise<string[]> {
  return splitNul(
    await git(checkout, ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--deduplicate']),
  );
}

/** What is changed, staged or new. A folder that is new as a whole is one entry. */
export async function uncommittedPaths(checkout: Checkout): Promise<string[]> {
  const listing = await git(checkout, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal']);
  return splitNul(listing).map((entry) => entry.slice('XY '.length));
}

export async function unmergedFiles(worktree: Checkout): Promise<string[]> {
  return splitNul(await git(worktree, ['diff', '-z', '--name-only', '--ignore-submodules=dirty', '--diff-filter=U']));
}
