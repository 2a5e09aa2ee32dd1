// Brings a worktree to the state of another. What is under way is written down first, so no crash leaves half of it.

import { existsSync, lstatSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { newId } from '../../../lib/ids.ts';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { readIfFile } from '../../../lib/read-if-file.ts';
import { isDiskFull, Refusal } from '../../../lib/refusal.ts';
import { flush, replaceFile } from '../../home/durable.ts';
import { overruleView } from '../../sandbox/git/view.ts';
import { type Checkout, git, splitNul, tryGit } from '../run.ts';
import { privateFolder } from '../worktree.ts';
import { hasSameHead, readState, type WorktreeState } from './state.ts';

/** In the reflog, for a move that only follows the other worktree. */
export const FOLLOWING_MOVE = 'muxcrew: as on the other machine';

/** A small pack can hold far more than a disk. */
const LARGEST_CHANGE_BYTES = 20 * 1024 ** 3;

export interface Step {
  /** The only branch that it moves. */
  branch: string | null;
  from: WorktreeState;
  to: WorktreeState;
  /** Tells afterwards whether it was taken. */
  id: string;
}

const begunFile = ({ path }: Checkout) => join(privateFolder(path), 'muxcrew-following');
const takenFile = ({ path }: Checkout) => join(privateFolder(path), 'muxcrew-followed');
const readStep = (file: string): Step | undefined => JSON.parse(String(readIfFile(file) ?? 'null')) ?? undefined;

/** Ends a step that was cut short, and gives the id of the last one that was taken. */
export async function settle(worktree: Checkout): Promise<string | null> {
  const begun = readStep(begunFile(worktree));
  if (begun) {
    rmSync(join(privateFolder(worktree.path), 'index.lock'), { force: true });
    await take(worktree, begun).catch((error) => (existsSync(begunFile(worktree)) ? Promise.reject(error) : undefined));
  }
  return readStep(takenFile(worktree))?.id ?? null;
}

/**
 * Writes only the files that differ between the two states, so somebody may be at work in the others. If they have
 * changed one of those since `from`, or the branch that is to move, it does nothing and gives false.
 */
export async function follow(worktree: Checkout, step: Step, { isNew = false } = {}): Promise<boolean> {
  const { branch, from, to } = step;
  const [changes, now] = await Promise.all([
    changesBetween(worktree, from.tree, to.tree),
    isNew ? from : readState(worktree, branch),
  ]);
  if (!hasSameHead(from, to) && !hasSameHead(from, now)) return false;
  const paths = new Set(changes.map(({ path }) => path));
  if ((await changesBetween(worktree, from.tree, now.tree)).some(({ path }) => paths.has(path))) return false;
  await requireRoomFor(worktree, changes);
  replaceFile(begunFile(worktree), JSON.stringify(step));
  await take(worktree, step);
  return true;
}

async function take(worktree: Checkout, { branch, from, to }: Step): Promise<void> {
  try {
    await writeDifference(worktree, from.tree, to.tree);
  } catch (error) {
    // A full disk passes. Anything else, such as a name that is too long here, would fail at every try.
    if (isDiskFull(error)) throw error;
    await writeDifference(worktree, to.tree, from.tree);
    rmSync(begunFile(worktree));
    throw error;
  }
  if (!hasSameHead(from, to)) await moveTo(worktree, branch, to);
  await stageIgnored(worktree, to);
  renameSync(begunFile(worktree), takenFile(worktree));
  await flush(privateFolder(worktree.path));
}

export async function changesBetween(repo: Checkout, from: string, to: string) {
  const listing = from === to ? '' : await git(repo, ['diff-tree', '-r', '-z', from, to]);
  return [...listing.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)/g)].map(
    ([, mode = '', id = '', status, path = '']) => ({ mode, id, status, path }),
  );
}

async function requireRoomFor(repo: Checkout, changes: { id: string }[]): Promise<void> {
  if (changes.length === 0) return;
  const sizes = await git(repo, ['cat-file', '--batch-check=%(objectsize)'], {
    input: changes.map(({ id }) => `${id}\n`).join(''),
  });
  if (sizes.split('\n').reduce((sum, size) => sum + (Number(size) || 0), 0) > LARGEST_CHANGE_BYTES)
    throw new Refusal(
      'conflict',
      'The files that have changed are over the limit of 20 GB. Have git ignore the large ones.',
    );
}

async function writeDifference(worktree: Checkout, from: string, to: string): Promise<void> {
  if (from === to) return;
  const index = join(privateFolder(worktree.path), `index-${newId()}`);
  const onCopy = { ...worktree, env: { ...worktree.env, GIT_INDEX_FILE: index } };
  const settings = ['-c', 'core.sparseCheckout=false', '-c', 'core.splitIndex=false'];
  try {
    await git(onCopy, [...settings, 'read-tree', from]);
    await git(onCopy, [...settings, 'read-tree', '--reset', '-u', '--no-recurse-submodules', from, to]);
  } finally {
    rmSync(index, { force: true });
  }
  // A file that a power cut took back would pass for an edit, and be sent to the other side.
  const written = (await changesBetween(worktree, from, to)).map((one) => ({
    ...one,
    file: join(worktree.path, one.path),
  }));
  // A link may lead to a pipe, which would never open.
  const files = written.flatMap(({ mode, file }) => (mode.startsWith('100') ? file : []));
  await flush(...files, ...new Set(written.map(({ file }) => dirname(file)).filter(isFolder)));
}

const isFolder = (path: string) => orUndefined(() => lstatSync(path).isDirectory());

async function moveTo(worktree: Checkout, branch: string | null, { head, tip, merging, isOnBranch }: WorktreeState) {
  const folder = privateFolder(worktree.path);
  const move = (...args: string[]) => git(worktree, ['update-ref', '-m', FOLLOWING_MOVE, ...args]);
  overruleView(folder);
  for (const name of ['rebase-merge', 'rebase-apply', 'MERGE_HEAD'])
    rmSync(join(folder, name), { recursive: true, force: true });
  if (branch && isOnBranch) {
    await git(worktree, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
    await move('HEAD', head);
  } else {
    await move('--no-deref', 'HEAD', head);
    if (branch && tip) await move(`refs/heads/${branch}`, tip);
  }
  await git(worktree, ['read-tree', '--reset', '--no-recurse-submodules', head]);
  if (merging.length > 0) writeFileSync(join(folder, 'MERGE_HEAD'), `${merging.join('\n')}\n`);
}

/** An ignored file is part of the work only while it is in the index, as after `git add --force`. */
async function stageIgnored(worktree: Checkout, { head, tree }: WorktreeState): Promise<void> {
  const added = (await changesBetween(worktree, head, tree)).filter(({ status }) => status === 'A');
  if (added.length === 0) return;
  const names = added.map(({ path }) => `./${path}\0`).join('');
  const ignored = new Set(
    splitNul((await tryGit(worktree, ['check-ignore', '-z', '--stdin'], { input: names })).stdout),
  );
  const input = added
    .flatMap(({ mode, id, path }) => (ignored.has(`./${path}`) ? `${mode} ${id}\t${path}\0` : []))
    .join('');
  if (input) await git(worktree, ['update-index', '-z', '--index-info'], { input });
}
