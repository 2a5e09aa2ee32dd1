import { existsSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { Refusal } from '../../lib/refusal.ts';
import { flush, saveFile } from '../home/durable.ts';
import { removeFolder } from '../home/remove.ts';
import { followCommondir } from './durable.ts';
import { branchTip } from './repository.ts';
import { type Checkout, git, splitNul, tryGit } from './run.ts';

// Adding or removing two worktrees of one repository at once makes git fail now and then.
const inTurn = createKeyedLock();

/** Registers an empty worktree, which `checkOut` fills. `target` is what follows the path in `git worktree add`. */
export async function addWorktree(repo: Checkout, path: string, target: string[]): Promise<void> {
  // --force takes over the record of a worktree whose folder was deleted.
  await inTurn(repo.path, () => git(repo, ['worktree', 'add', '--quiet', '--force', '--no-checkout', path, ...target]));
  const record = ['HEAD', 'gitdir', 'commondir'].map((name) => join(privateFolder(path), name));
  await flush(join(path, '.git'), ...record);
}

/** Overwrites the tracked files. Only for a worktree that holds nobody's work. */
export async function checkOut(worktree: Checkout): Promise<void> {
  // A git that was killed here leaves its lock behind.
  rmSync(join(privateFolder(worktree.path), 'index.lock'), { force: true });
  await git(worktree, ['reset', '--quiet', '--hard', '--no-recurse-submodules']);
}

/** Deletes a worktree with all that is in it. The caller has saved what matters. */
export async function removeWorktree(repo: Checkout, path: string): Promise<void> {
  // Moved aside first, so that a crash cannot leave a half-deleted worktree that passes for someone's edits.
  const aside = `${path}.removing`;
  await removeFolder(aside);
  if (existsSync(path)) await rename(path, aside);
  await removeFolder(aside);
  // Not `worktree prune`: that would also forget the person's own worktrees on a disk that is unplugged.
  await inTurn(repo.path, () => tryGit(repo, ['worktree', 'remove', '--force', '--force', path]));
}

/** Gives git's reason if the branch is still there, as when the person has it checked out. */
export async function deleteBranch(repo: Checkout, branch: string): Promise<string | undefined> {
  const { exitCode, output } = await inTurn(repo.path, () => tryGit(repo, ['branch', '--quiet', '-D', branch]));
  return exitCode !== 0 && (await branchTip(repo, branch)) ? output : undefined;
}

/** git's own folder for a worktree. What we note there goes when the worktree goes, and is in no diff. */
export function privateFolder(path: string): string {
  const folder = findPrivateFolder(path);
  if (folder) return folder;
  // Without this refusal, git would look upwards and could act on a repository that holds the home.
  throw notAWorktree(path);
}

export function notAWorktree(path: string): Refusal {
  return new Refusal(
    'conflict',
    `${path} is no longer a worktree of its project. Remove any .git folder in it, then run in the project: git worktree repair`,
  );
}

export function findPrivateFolder(path: string): string | undefined {
  const link = join(path, '.git');
  // A `.git` folder would be some other repository, made in the worktree's place.
  if (!statSync(link, { throwIfNoEntry: false })?.isFile()) return undefined;
  const named = /^gitdir: (.+)/.exec(readFileSync(link, 'utf8'))?.[1];
  return named && existsSync(resolve(path, named)) ? resolve(path, named) : undefined;
}

/** The folders in which a branch is checked out. */
export async function checkoutsOfBranch(repo: Checkout, branch: string): Promise<string[]> {
  const listing = await inTurn(repo.path, () => git(repo, ['worktree', 'list', '--porcelain', '-z']));
  return listing
    .split('\0\0')
    .map(splitNul)
    .filter((record) => record.includes(`branch refs/heads/${branch}`))
    .map(([folder = '']) => folder.replace(/^worktree /, ''));
}

/** Moving a branch under someone's checkout would make their next commit undo the move. */
export async function requireOwnBranch(repo: Checkout, branch: string, worktree: string): Promise<void> {
  for (const other of await checkoutsOfBranch(repo, branch)) {
    if (other === worktree) continue;
    // The job's own, as recorded before its home was restored in another place.
    if (basename(other) === basename(worktree) && !existsSync(other)) await removeWorktree(repo, other);
    else
      throw new Refusal(
        'conflict',
        `${branch} is checked out in ${other}. Switch to another branch there, then retry.`,
      );
  }
}

/** The folder that a checkout shares with its worktrees, which holds the commits. Starts no process. */
export function commonFolder(checkout: string): string {
  const own = findPrivateFolder(checkout) ?? (existsSync(join(checkout, '.git')) ? join(checkout, '.git') : checkout);
  return followCommondir(own);
}

/** False once the repository has been deleted and cloned again, or the link to it has been replaced. */
export function isWorktreeOf(repo: Checkout, path: string): boolean {
  const real = (checkout: string) => realpathSync.native(commonFolder(checkout));
  return findPrivateFolder(path) !== undefined && real(path) === real(repo.path);
}

/** Written when a worktree is complete. One without it has never been worked in. */
export const READY = 'muxcrew-ready';

export function isReady(path: string): boolean {
  const folder = findPrivateFolder(path);
  return folder !== undefined && existsSync(join(folder, READY));
}

export const markAsReady = (path: string) => saveFile(join(privateFolder(path), READY), '');
