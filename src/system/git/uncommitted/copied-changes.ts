// A job may begin with a copy of the person's uncommitted changes. git would refuse to land it over the originals.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { resolveCommit } from '../repository.ts';
import { type Checkout, git, splitNul } from '../run.ts';
import { onIndexCopy } from './read.ts';

/** `files` and `staged` are what the files and the index held, on top of `commit`. */
export interface CopiedChanges {
  commit: string;
  files: string;
  staged?: string;
}

/** By path, a mode and an object as `update-index --index-info` takes them. Both are zeros where there is no file. */
type Entries = Map<string, string>;

/**
 * Gives each file that is still as it was copied the content that it has in `commit`, in the index too, so that a
 * fast-forward from `parent` finds it done. Returns the way back. After a crash, it can be called again.
 */
export async function replaceCopied(checkout: Checkout, copy: CopiedChanges, parent: string, commit: string) {
  const [{ before, after }, copied] = await Promise.all([
    differences(checkout, parent, commit),
    differences(checkout, copy.commit, copy.files),
  ]);
  const paths = [...after.keys()].filter(
    (path) => copied.after.has(path) && !copied.after.get(path)?.startsWith('160000'),
  );
  const inTree = async (tree: string) => new Map([...before, ...(await differences(checkout, parent, tree)).after]);
  const [files, index, indexThen] = await Promise.all([
    treeWithFiles(checkout, paths).then(inTree),
    onIndexCopy(checkout, (own) => git(own, ['write-tree'])).then(inTree),
    inTree(copy.staged ?? copy.files),
  ]);
  const unchanged = paths.filter(
    (path) =>
      isAmong(path, files, [copied.after, after]) && isAmong(path, index, [before, indexThen, copied.after, after]),
  );
  // By this a later try knows that a file with the new content is one that a killed try has replaced.
  const mark = markOf(copy);
  const replaced = (await resolveCommit(checkout, mark))
    ? unchanged.filter((path) => isAmong(path, files, [after]))
    : [];
  const asCopied = (now: Entries, then: Entries): Entries =>
    new Map([...now, ...replaced.map((path): [string, string] => [path, then.get(path) ?? ''])]);
  await git(checkout, ['update-ref', mark, commit]);
  async function putBack(): Promise<void> {
    const now = await inTree(await treeWithFiles(checkout, unchanged));
    const ours = unchanged.filter((path) => isAmong(path, now, [before, after]));
    await swap(checkout, parent, ours, now, asCopied(files, copied.after));
    await setIndex(checkout, unchanged, asCopied(index, indexThen));
  }
  await swap(checkout, parent, unchanged, files, after).catch(async (error) => {
    await putBack();
    throw error;
  });
  return putBack;
}

export const markOf = ({ files }: CopiedChanges) => `refs/muxcrew/replacing/${files}`;

const isAmong = (path: string, found: Entries, known: Entries[]) =>
  known.some((entries) => entries.get(path) === found.get(path));

async function differences(repo: Checkout, from: string, to: string): Promise<{ before: Entries; after: Entries }> {
  const fields = splitNul(await git(repo, ['diff-tree', '-r', '-z', '--no-renames', from, to]));
  const [before, after]: [Entries, Entries] = [new Map(), new Map()];
  for (let at = 0; at < fields.length; at += 2) {
    const [record = '', path = ''] = fields.slice(at, at + 2);
    const [oldMode, newMode, oldId, newId] = record.slice(1).split(' ');
    before.set(path, `${oldMode} ${oldId}`);
    after.set(path, `${newMode} ${newId}`);
  }
  return { before, after };
}

/** The index's tree, with these paths as they are on disk, ignored or not. */
function treeWithFiles(checkout: Checkout, paths: string[]): Promise<string> {
  const isFile = (path: string) => orUndefined(() => !lstatSync(join(checkout.path, path)).isDirectory());
  return onIndexCopy(checkout, async (own) => {
    const update = (flags: string[], some: string[]) =>
      git(own, ['update-index', ...flags, '-z', '--stdin'], { input: some.map((path) => `${path}\0`).join('') });
    await update(
      ['--force-remove'],
      paths.filter((path) => !isFile(path)),
    );
    await update(['--add', '--replace'], paths.filter(isFile));
    return git(own, ['write-tree']);
  });
}

async function setIndex(checkout: Checkout, paths: string[], entries: Entries): Promise<void> {
  const input = paths.map((path) => `${entries.get(path)}\t${path}\0`).join('');
  await git(checkout, ['update-index', '-z', '--index-info'], { input });
}

/** git itself compares each file with `from` just before it writes, and refuses if one has been edited meanwhile. */
async function swap(checkout: Checkout, parent: string, paths: string[], from: Entries, to: Entries): Promise<void> {
  if (paths.length === 0) return;
  const treeOf = (entries: Entries) =>
    onIndexCopy(checkout, async (own) => {
      await git(own, ['read-tree', parent]);
      await setIndex(own, paths, entries);
      return git(own, ['write-tree']);
    });
  const trees = await Promise.all([treeOf(from), treeOf(to)]);
  await setIndex(checkout, paths, from);
  await git(checkout, ['update-index', '-q', '--refresh']);
  await git(checkout, ['read-tree', '-m', '-u', '--no-recurse-submodules', ...trees]);
}
