import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shorten } from '../../lib/text/clip.ts';
import { resolveCommit, treeOf, unmergedFiles } from '../../system/git/repository.ts';
import { type Checkout, git } from '../../system/git/run.ts';
import { readUncommitted } from '../../system/git/uncommitted/read.ts';
import type { Begin } from './beginning.ts';
import { refuseAt } from './inputs.ts';

const UNFINISHED = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'rebase-merge', 'rebase-apply'];

/** A checkout of the person's as it is now. `tree` is set only if something is uncommitted. */
export async function beginWithFiles(checkout: Checkout, field: string): Promise<Omit<Begin, 'name'>> {
  const { path } = checkout;
  const commit = await resolveCommit(checkout, 'HEAD');
  if (!commit) throw refuseAt(field, `${path} has no commit yet, and a job starts from one. Commit your files first.`);
  const folder = await git(checkout, ['rev-parse', '--absolute-git-dir']);
  if (UNFINISHED.some((name) => existsSync(join(folder, name))) || (await unmergedFiles(checkout)).length > 0)
    throw refuseAt(field, `A merge or a rebase is unfinished in ${path}. Finish or abort it first.`);
  const { staged, tree, nested } = await readUncommitted(checkout);
  const warning = nested[0] && `Not copied, since each is a repository of its own: ${shorten(nested.join(', '), 300)}`;
  return { commit, field, warning, ...(tree !== (await treeOf(checkout, commit)) && { tree, staged }) };
}
