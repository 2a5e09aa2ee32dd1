// Where a worktree stands, in ids that mean the same on any machine.
import { underWay } from '../../sandbox/git/state.ts';
import { addWhatCanBe, treeOfFiles } from '../checkpoints/checkpoints.ts';
import { asWorktree } from '../checkpoints/snapshot.ts';
import { branchTip, currentBranch } from '../repository.ts';
import { type Checkout, git } from '../run.ts';
import { privateFolder } from '../worktree.ts';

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

export async function readState(worktree: Checkout, branch: string | null): Promise<WorktreeState> {
  const [tree, head, current] = await Promise.all([
    treeOfFiles(asWorktree(worktree), { add: addWhatCanBe }),
    git(worktree, ['rev-parse', 'HEAD']),
    currentBranch(worktree),
  ]);
  const isOnBranch = branch !== null && current === branch;
  const tip = isOnBranch ? head : ((branch && (await branchTip(worktree, branch))) ?? null);
  return { tree, head, merging: underWay(privateFolder(worktree.path)).merging, tip, isOnBranch };
}
