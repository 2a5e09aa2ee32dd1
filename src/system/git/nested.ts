// Scaffolding tools run `git init` in the folder that they make. git would commit a pointer to it, and none of its files.

import { existsSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { newId } from '../../lib/ids.ts';
import { resolveLinks } from '../home/paths.ts';
import { asWorktree } from './checkpoints/snapshot.ts';
import { isInMadeFolder } from './own-changes.ts';
import { type Checkout, git, splitNul } from './run.ts';
import { readGitmodules } from './submodules.ts';

/** The repositories in a worktree that are new since the commit `from`, and that are no submodule. */
async function newNestedRepositories(worktree: Checkout, from: string): Promise<string[]> {
  const [untracked, staged] = await Promise.all([
    git(worktree, ['ls-files', '-z', '--others', '--exclude-standard']),
    git(worktree, ['diff-index', '--cached', '-z', '--ignore-submodules=none', '--diff-filter=AT', from, '--']),
  ]);
  const found = [
    ...splitNul(untracked).flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : [])),
    ...[...staged.matchAll(/ 160000 \w+ \w+ \w\0([^\0]+)/g)].map(([, path = '']) => path),
  ];
  if (found.length === 0) return found;
  const submodules = (await readGitmodules(worktree, '\\.path$')).map((entry) => entry.slice(entry.indexOf('\n') + 1));
  // The index may name a path that is a link, to a repository of the person's.
  const isThere = (path: string) => resolveLinks(join(worktree.path, path)) === join(worktree.path, path);
  return found.filter(
    (path) => isThere(path) && !submodules.includes(path) && !isInMadeFolder(asWorktree(worktree), path),
  );
}

/** Whether it was made here, as against a clone of something or a worktree of some repository. */
async function wasMadeInPlace(worktree: Checkout, path: string): Promise<boolean> {
  const nested = { ...worktree, path: join(worktree.path, path) };
  if (!existsSync(join(nested.path, '.git'))) return true;
  return existsSync(join(nested.path, '.git', 'HEAD')) && (await git(nested, ['remote'])) === '';
}

/** Makes a nested repository a plain folder. Its history goes to `keepAt`. */
async function unnestRepository(worktree: Checkout, path: string, keepAt: string): Promise<void> {
  const history = join(worktree.path, path, '.git');
  if (existsSync(history)) await cp(history, keepAt, { recursive: true, verbatimSymlinks: true });
  await git(worktree, ['update-index', '--force-remove', '--', path]);
  await rm(history, { recursive: true, force: true });
}

/** Makes plain folders of those that were made in place, and says so in `notes`. Gives the reason if one has to stay. */
export async function dissolveNested(
  worktree: Checkout,
  from: string,
  jobId: string,
  notes: string[],
): Promise<string | undefined> {
  // A Set visits what is added while it is walked, and one repository may hide another.
  const paths = new Set(await newNestedRepositories(worktree, from));
  for (const path of paths) {
    if (!(await wasMadeInPlace(worktree, path)))
      return `${path} is a clone of another repository, so git would commit none of its files. Delete it, make it a submodule, or remove its .git so that its files become part of this project.`;
    const common = await git(worktree, ['rev-parse', '--path-format=absolute', '--git-common-dir']);
    const keptAt = join(common, 'muxcrew', `nested-${jobId}-${newId()}.git`);
    await unnestRepository(worktree, path, keptAt);
    notes.push(`${path} had been made a repository of its own. It is a plain folder now, and its .git is ${keptAt}.`);
    for (const inner of await newNestedRepositories(worktree, from)) paths.add(inner);
  }
  return undefined;
}
