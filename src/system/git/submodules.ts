import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../lib/refusal.ts';
import { findRiskyKey } from '../sandbox/git/untrusted.ts';
import { nestedRepositories } from './checkpoints/checkpoints.ts';
import { asWorktree, gitIn } from './checkpoints/snapshot.ts';
import { type Checkout, git, splitNul, tryGit } from './run.ts';

/** The entries of `.gitmodules` whose keys match, each as its key, a newline and its value. */
export async function readGitmodules(worktree: Checkout, pattern: string): Promise<string[]> {
  return splitNul((await tryGit(worktree, ['config', '-z', '--file=.gitmodules', '--get-regexp', pattern])).stdout);
}

/** Fills the submodules that the person's checkout has, from their copies: no network, and no change to their config. */
export async function populateSubmodules(repo: Checkout, worktree: Checkout): Promise<void> {
  if (!existsSync(join(worktree.path, '.gitmodules'))) return;
  for (const entry of await readGitmodules(worktree, '^submodule\\..*\\.path$')) {
    const [key = '', path = ''] = entry.split('\n');
    const source = { ...repo, path: join(repo.path, path) };
    if (!existsSync(join(source.path, '.git'))) continue;
    // Anybody may have written the file. `-c` would end a name at its `=`, and a path such as `.` is no submodule.
    const inIndex = await tryGit(worktree, ['ls-files', '-z', '--stage', '--', `:(literal)${path}`]);
    if (
      key.includes('=') ||
      !splitNul(inIndex.stdout).some((one) => one.startsWith('160000 ') && one.endsWith(`\t${path}`))
    )
      continue;
    await requireCommit(source, worktree, path);
    // By a plain path, git would link to the person's objects, which commands could then write.
    const name = key.replace(/\.path$/, '');
    const settings = [`${name}.url=file://${source.path}`, `${name}.active=true`, 'protocol.file.allow=always'];
    const overrides = settings.flatMap((one) => ['-c', one]);
    await git(worktree, [...overrides, 'submodule', '--quiet', 'update', '--checkout', '--', path]);
    await populateSubmodules(source, { ...worktree, path: join(worktree.path, path) });
  }
}

/** Brings the submodules in line with what the worktree's index says. One with work of its own stays as it is. */
export async function updateSubmodules(repo: Checkout, worktree: Checkout): Promise<void> {
  if ((await nestedWithOwnWork(worktree, 'HEAD')).length === 0) await populateSubmodules(repo, worktree);
}

async function requireCommit(source: Checkout, worktree: Checkout, path: string): Promise<void> {
  const { exitCode, stdout: commit } = await tryGit(worktree, ['rev-parse', '--verify', '--quiet', `:0:${path}`]);
  if (exitCode !== 0) return;
  // A job's own worktree has the commits that its agent made.
  for (const copy of [source, { ...worktree, path: join(worktree.path, path) }])
    if ((await tryGit(copy, ['cat-file', '-e', commit])).exitCode === 0) return;
  throw new Refusal(
    'conflict',
    `The submodule ${path} must be at the commit ${commit.slice(0, 12)}, which your copy lacks. Run git fetch in ${source.path}. If a job made that commit, fetch it from the submodule in that job's worktree.`,
  );
}

/** The paths at which a commit has only a pointer to another repository. */
export async function pointersIn(worktree: Checkout, commit: string): Promise<string[]> {
  const entries = splitNul(await git(worktree, ['ls-tree', '-r', '-d', '-z', commit]));
  return entries.filter((entry) => entry.startsWith('160000')).map((entry) => entry.slice(entry.indexOf('\t') + 1));
}

/** Repositories inside a worktree whose work exists nowhere else. It runs git in each, so give it a sandbox. */
export async function nestedWithOwnWork(worktree: Checkout, snapshot: string): Promise<string[]> {
  const paths = await pointersIn(worktree, snapshot);
  const found: string[] = [];
  for (const path of paths) {
    const nested = { ...worktree, path: join(worktree.path, path) };
    if (existsSync(join(nested.path, '.git')) && (await hasOwnWork(nested))) found.push(path);
  }
  return found;
}

/** Refuses a worktree in which git would run a program that a nested repository's config names. */
export async function requireHarmlessNested(worktree: Checkout): Promise<void> {
  for (const path of await nestedRepositories(asWorktree(worktree))) {
    const key =
      existsSync(join(worktree.path, path, '.git')) &&
      (await findRiskyKey(gitIn({ ...worktree, path: join(worktree.path, path) })));
    if (key)
      throw new Refusal(
        'conflict',
        `The repository in ${path} sets ${key}, which could run a program outside the sandbox. Remove that from its config, then retry.`,
      );
  }
}

async function hasOwnWork(nested: Checkout): Promise<boolean> {
  if (await git(nested, ['status', '--porcelain'])) return true;
  if ((await nestedWithOwnWork(nested, 'HEAD')).length > 0) return true;
  const unpublished = await git(nested, ['rev-list', '--all', '--not', '--remotes']);
  if (!unpublished) return false;
  // The person's copy is usually on a detached HEAD, which no remote branch of ours mirrors.
  const origin = await tryGit(nested, ['remote', 'get-url', 'origin']);
  if (origin.exitCode !== 0) return true;
  const inOrigin = await tryGit(
    { ...nested, path: origin.stdout.replace(/^file:\/\//, '') },
    ['cat-file', '--batch-check'],
    {
      input: unpublished,
    },
  );
  return inOrigin.exitCode !== 0 || inOrigin.stdout.includes('missing');
}
