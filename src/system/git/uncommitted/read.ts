// Reads what a person has not committed, and leaves their files and their index as they are.
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { newId } from '../../../lib/ids.ts';
import { type Checkout, git, splitNul } from '../run.ts';

/** Runs a task on a copy of a checkout's index. */
export async function onIndexCopy<Result>(checkout: Checkout, task: (copy: Checkout) => Promise<Result>) {
  const folder = await git(checkout, ['rev-parse', '--absolute-git-dir']);
  const [index, copy] = [join(folder, 'index'), join(folder, `index-${newId()}`)];
  // With its timestamp, git need not read every file again.
  if (existsSync(index)) cpSync(index, copy, { preserveTimestamps: true });
  try {
    return await task({ ...checkout, env: { ...checkout.env, GIT_INDEX_FILE: copy } });
  } finally {
    rmSync(copy, { force: true });
  }
}

/** The trees of the index and of the files that are not ignored. `nested` are repositories inside, whose changes neither has. */
export function readUncommitted(checkout: Checkout): Promise<{ staged: string; tree: string; nested: string[] }> {
  return onIndexCopy(checkout, async (copy) => {
    const staged = await git(copy, ['write-tree']);
    const untracked = splitNul(await git(copy, ['ls-files', '-z', '--others', '--exclude-standard']));
    const nested = untracked.filter((path) => path.endsWith('/'));
    const input = ['.', ...nested.map((path) => `:(exclude,literal)${path}`)].join('\0');
    await git(copy, ['add', '--all', '--sparse', '--pathspec-from-file=-', '--pathspec-file-nul'], { input });
    // All else has just been added, so what still differs is a submodule with changes of its own.
    const edited = splitNul(await git(copy, ['diff-files', '-z', '--name-only', '--ignore-submodules=none']));
    return { staged, tree: await git(copy, ['write-tree']), nested: [...nested, ...edited] };
  });
}
