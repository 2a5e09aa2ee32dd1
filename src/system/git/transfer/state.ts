// Reads where a worktree stands, and brings another worktree there.
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { newId } from '../../../lib/ids.ts';
import { readIfFile } from '../../../lib/read-if-file.ts';
import { flush, replaceFile } from '../../home/durable.ts';
import { underWay } from '../../sandbox/git/state.ts';
import { overruleView } from '../../sandbox/git/view.ts';
import { addWhatCanBe, treeOfFiles } from '../checkpoints/checkpoints.ts';
import { asWorktree } from '../checkpoints/snapshot.ts';
import { branchTip, currentBranch } from '../repository.ts';
import { type Checkout, git, splitNul } from '../run.ts';
import { privateFolder } from '../worktree.ts';

/** In the reflog, for a move that only follows the other worktree. */
export const FOLLOWING_MOVE = 'muxcrew: as on the other machine';

export interface WorktreeState {
  /** Its files as they are, committed or not. */
  tree: string;
  head: string;
  /** The other parents, in the middle of a merge. */
  merging: string[];
  /** Of the job's branch, if that is there. */
  tip: string | null;
  isOnBranch: boolean;
}

export const objectsOf = ({ tree, head, merging, tip }: WorktreeState) => [
  tree,
  head,
  ...merging,
  ...(tip ? [tip] : []),
];

export const hasSameHead = (one: WorktreeState, other: WorktreeState) =>
  one.head === other.head &&
  one.tip === other.tip &&
  one.isOnBranch === other.isOnBranch &&
  `${one.merging}` === `${other.merging}`;

export const isSameState = (one: WorktreeState, other: WorktreeState) =>
  one.tree === other.tree && hasSameHead(one, other);

const beganFile = ({ path }: Checkout) => join(privateFolder(path), 'muxcrew-following');

/** It first ends a `followState` that was cut short, since half of one would pass for somebody's edits. */
export async function readState(worktree: Checkout, branch: string | null): Promise<WorktreeState> {
  const begun = readIfFile(beganFile(worktree));
  if (!begun) return look(worktree, branch);
  const { from, to } = JSON.parse(begun.toString());
  rmSync(join(privateFolder(worktree.path), 'index.lock'), { force: true });
  return followState(worktree, branch, from, to);
}

async function look(worktree: Checkout, branch: string | null): Promise<WorktreeState> {
  const [tree, head, current] = await Promise.all([
    treeOfFiles(asWorktree(worktree), { add: addWhatCanBe }),
    git(worktree, ['rev-parse', 'HEAD']),
    currentBranch(worktree),
  ]);
  const isOnBranch = branch !== null && current === branch;
  const tip = isOnBranch ? head : ((branch && (await branchTip(worktree, branch))) ?? null);
  return { tree, head, merging: underWay(privateFolder(worktree.path)).merging, tip, isOnBranch };
}

/**
 * Writes only the files that differ between the two states, so an agent may be at work in the others. It moves no
 * branch but the job's. Gives the state as it then reads, which a filter or a rule to ignore can make differ from `to`.
 */
export async function followState(worktree: Checkout, branch: string | null, from: WorktreeState, to: WorktreeState) {
  if (isSameState(from, to)) return from;
  replaceFile(beganFile(worktree), JSON.stringify({ from, to }));
  if (from.tree !== to.tree) await writeDifference(worktree, from.tree, to.tree);
  if (!hasSameHead(from, to)) await moveTo(worktree, branch, to);
  const first = await look(worktree, branch);
  const state =
    first.tree !== to.tree && (await stageIgnored(worktree, to.tree, first.tree))
      ? await look(worktree, branch)
      : first;
  rmSync(beganFile(worktree));
  await flush(privateFolder(worktree.path));
  return state;
}

async function writeDifference(worktree: Checkout, from: string, to: string): Promise<void> {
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
  const paths = splitNul(await git(worktree, ['diff-tree', '-r', '-z', '--name-only', from, to]));
  const files = paths.map((path) => join(worktree.path, path));
  await flush(...files, ...new Set(files.map(dirname)));
}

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
async function stageIgnored(worktree: Checkout, wanted: string, found: string): Promise<boolean> {
  const listing = await git(worktree, ['diff-tree', '-r', '-z', '--diff-filter=A', found, wanted]);
  const entries = [...listing.matchAll(/:\d+ (\d+) \w+ (\w+) A\0([^\0]+)/g)].map(
    ([, mode, id, path]) => `${mode} ${id}\t${path}\0`,
  );
  if (entries.length > 0) await git(worktree, ['update-index', '-z', '--index-info'], { input: entries.join('') });
  return entries.length > 0;
}
