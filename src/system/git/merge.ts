import { existsSync, lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { until } from '../../lib/async/until.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { readIfFile } from '../../lib/read-if-file.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { flush } from '../home/durable.ts';
import { FAMILY_VARIABLE, findFamily } from '../process/family.ts';
import { withIdentity } from './commit.ts';
import { changedFiles } from './diff.ts';
import { flushRef } from './durable.ts';
import { branchTip, currentBranch, isAncestor, resolveCommit, unmergedFiles } from './repository.ts';
import { type Checkout, git, splitNul, tryGit } from './run.ts';
import { type CopiedChanges, markOf, replaceCopied } from './uncommitted/copied-changes.ts';
import { checkoutsOfBranch, commonFolder } from './worktree.ts';

/** Merges a commit into the worktree's index and files, without committing. */
export async function stageMerge(worktree: Checkout, commit: string): Promise<{ conflicts: string[] }> {
  // A recorded resolution was never reviewed as part of this job.
  const args = ['-c', 'rerere.enabled=false', 'merge', '--quiet', '--no-autostash', '--no-ff', '--no-commit', commit];
  const result = await tryGit(await withIdentity(worktree), args);
  const conflicts = result.exitCode === 0 ? [] : await unmergedFiles(worktree);
  if (result.exitCode !== 0 && conflicts.length === 0)
    throw new Refusal('conflict', `git merge failed:\n${result.output}`);
  return { conflicts };
}

// One fast-forward at a time in a checkout: one that failed would roll back another's changes to the index.
const inTurn = createKeyedLock();
const FETCH_FROM_SELF = ['fetch', '--no-write-fetch-head', '--no-recurse-submodules', '.'];
const familyOf = (commit: string) => `landing-${commit}`;

/** Waits for a fast-forward that a crashed daemon left running. Ending it would leave a checkout half updated. */
export async function awaitFastForward(commit: string, timeoutMs: number): Promise<void> {
  await until(() => findFamily({ marker: familyOf(commit) }).length === 0, timeoutMs);
}

/** Moves a branch forward to a commit, and returns what git said. Only the branch itself tells whether it moved. */
export async function fastForward(
  repo: Checkout,
  branch: string,
  commit: string,
  { parent = `${commit}^`, copied }: { parent?: string; copied?: CopiedChanges } = {},
): Promise<string> {
  const [path] = await checkoutsOfBranch(repo, branch);
  const checkout = { path: path ?? repo.path, env: { ...repo.env, [FAMILY_VARIABLE]: familyOf(commit) } };
  if (path)
    return inTurn(path, () =>
      copied
        ? fastForwardOver(copied, checkout, branch, commit, parent)
        : fastForwardCheckout(checkout, branch, commit, parent),
    );
  // Unlike update-ref, fetch refuses a branch that is being rebased.
  return (await tryGit(checkout, [...FETCH_FROM_SELF, `${commit}:refs/heads/${branch}`])).output;
}

async function fastForwardOver(
  copied: CopiedChanges,
  checkout: Checkout,
  branch: string,
  commit: string,
  parent: string,
): Promise<string> {
  if ((await currentBranch(checkout)) !== branch) return `${checkout.path} has just left ${branch}.`;
  let putBack: (() => Promise<void>) | undefined;
  try {
    putBack = await replaceCopied(checkout, copied, parent, commit);
    return await fastForwardCheckout(checkout, branch, commit, parent);
  } catch (error) {
    return messageOf(error);
  } finally {
    if (putBack && !(await isAncestor(checkout, commit, `refs/heads/${branch}`))) await putBack();
    await tryGit(checkout, ['update-ref', '-d', markOf(copied)]);
  }
}

async function fastForwardCheckout(
  checkout: Checkout,
  branch: string,
  commit: string,
  parent: string,
): Promise<string> {
  // git counts a deleted file as unchanged, and would bring it back.
  const deleted = new Set(splitNul(await git(checkout, ['ls-files', '-z', '--deleted'])));
  const revived = (await changedFiles(checkout, parent, commit)).filter(({ path }) => deleted.has(path));
  if (revived.length > 0) return `You have deleted ${revived.map(({ path }) => path).join(', ')}, which this changes.`;
  const staged = async () => (await tryGit(checkout, ['diff-index', '--cached', parent, '--'])).stdout;
  const stagedBefore = await staged();
  // `git merge` moves whichever branch is checked out when it starts.
  if ((await currentBranch(checkout)) !== branch) return `${checkout.path} has just left ${branch}.`;
  // These flags turn a silent overwrite of ignored files, and an autostash that ends in markers, into refusals.
  const safely = ['--ff-only', '--no-overwrite-ignore', '--no-autostash'];
  const args = ['-c', `branch.${branch}.mergeOptions=`, 'merge', '--quiet', ...safely, commit];
  const { exitCode, output } = await tryGit(checkout, args);
  // git updates the files before the branch. If only that last step failed, the files are put back.
  const isHalfDone =
    exitCode !== 0 &&
    (await resolveCommit(checkout, 'HEAD')) === (await resolveCommit(checkout, parent)) &&
    (await staged()) !== stagedBefore;
  if (isHalfDone) await git(checkout, ['read-tree', '-m', '-u', commit, parent]);
  return output;
}

/** Why a fast-forward to a commit would be refused, as far as that can be seen beforehand. It changes nothing. */
export async function whatIsInTheWay(repo: Checkout, branch: string, commit: string): Promise<string | undefined> {
  const [path] = await checkoutsOfBranch(repo, branch);
  if (!path) return isHeldDetached(repo, branch) ? `${branch} is being rebased or bisected.` : undefined;
  const checkout = { ...repo, path, env: { ...repo.env, GIT_OPTIONAL_LOCKS: '0' } };
  const folder = await git(checkout, ['rev-parse', '--absolute-git-dir']);
  const marks = ['index.lock', 'MERGE_HEAD', 'CHERRY_PICK_HEAD', 'rebase-merge', 'rebase-apply'];
  const mark = marks.find((name) => existsSync(join(folder, name)));
  if (mark) return `git has something unfinished there: ${join(folder, mark)}`;
  const unmerged = await unmergedFiles(checkout);
  if (unmerged.length > 0) return `You have conflicts in ${shorten(unmerged.join(', '), 1000)}.`;
  const names = async (...args: string[]) =>
    splitNul(await git(checkout, ['diff', '--name-only', '--no-renames', '-z', ...args, '--']));
  const [changed, added, edited, staged] = await Promise.all([
    names(`${commit}^`, commit),
    names('--diff-filter=A', `${commit}^`, commit),
    names('HEAD'),
    names('--cached'),
  ]);
  // A file of yours may also stand where a folder is to be made.
  const isBlocked = (name: string): boolean =>
    name !== '.' &&
    ((orUndefined(() => !lstatSync(join(path, name)).isDirectory()) &&
      (added.includes(name) || !changed.includes(name))) ||
      isBlocked(dirname(name)));
  const own = new Set([...edited, ...staged, ...added.filter(isBlocked)]);
  const clashes = changed.filter((name) => own.has(name));
  return clashes.length > 0 ? `You have changes of your own in ${shorten(clashes.join(', '), 1000)}.` : undefined;
}

/** During a rebase or a bisection HEAD is detached, but git still lets nobody else move the branch. */
function isHeldDetached(repo: Checkout, branch: string): boolean {
  const marks = globSync('{,worktrees/*/}{rebase-*/head-name,BISECT_START}', {
    cwd: commonFolder(repo.path),
    absolute: true,
  });
  return marks.some((file) => [branch, `refs/heads/${branch}`].includes(readIfFile(file)?.toString().trim() ?? ''));
}

/** Moves a branch from `tip` to a commit that does not follow from it, and keeps every local change. Returns what git said. */
export async function resetBranch(repo: Checkout, branch: string, tip: string, commit: string): Promise<string> {
  const [path] = await checkoutsOfBranch(repo, branch);
  const checkout = { ...repo, path: path ?? repo.path };
  return inTurn(checkout.path, async () => {
    if ((await branchTip(repo, branch)) !== tip) return `${branch} has just moved.`;
    if (path && (await currentBranch(checkout)) !== branch) return `${path} has just left ${branch}.`;
    if (path && (await resolveCommit(checkout, 'MERGE_HEAD'))) return `A merge is unfinished in ${path}.`;
    const args = path
      ? ['checkout', '--quiet', '--no-overwrite-ignore', '--no-track', '-B', branch, commit]
      : [...FETCH_FROM_SELF, `+${commit}:refs/heads/${branch}`];
    return (await tryGit(checkout, args)).output;
  });
}

/** Puts a branch that has moved on disk, with the files that this has changed in its checkout. */
export async function flushBranch(repo: Checkout, branch: string, from: string, to: string): Promise<void> {
  const [[path], files] = await Promise.all([checkoutsOfBranch(repo, branch), changedFiles(repo, from, to)]);
  // A link may lead to anything, such as a pipe.
  const written = path
    ? files.map((file) => join(path, file.path)).filter((file) => existsSync(file) && lstatSync(file).isFile())
    : [];
  await flush(...written, ...new Set(written.map(dirname)));
  await flushRef(commonFolder(repo.path), `refs/heads/${branch}`);
}
