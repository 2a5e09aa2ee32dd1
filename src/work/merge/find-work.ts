// An agent does not always leave its work on its branch, or in a shape that git would commit.

import { addWhatCanBe, stageChanges, treeOfFiles } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, commitTree, leftRef, putBack } from '../../system/git/checkpoints/snapshot.ts';
import { moveHead, returnToBranch, signedCommit } from '../../system/git/commit.ts';
import { tryMerges } from '../../system/git/conflicts.ts';
import { forkPoint } from '../../system/git/fork.ts';
import { dissolveNested } from '../../system/git/nested.ts';
import { commitsOfBranchSince, type Move, movesSinceHandIn } from '../../system/git/reflog.ts';
import { branchTip, currentBranch, isAncestor, resolveCommit, treeOf } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { requireOwnBranch } from '../../system/git/worktree.ts';
import type { TaskSite } from '../jobs/site.ts';
import { checkoutOf } from '../jobs/types.ts';
import { forkOf, noteBaseCommit } from '../workspaces/base.ts';
import { mergeMessage } from '../workspaces/bring-base.ts';

/** Something that the agent can put right. */
export interface Objection {
  objection: string;
  output: string;
  /** Whether it is the commit message that a hook refuses. */
  isAboutMessage?: boolean;
}

/**
 * Puts the worktree on the job's branch with all of the job's work in it, and no merge under way. `notes` gets what the
 * person should know of that.
 */
export async function gatherWork(site: TaskSite, notes: string[]): Promise<Objection | undefined> {
  const moves = await movesSinceHandIn(site.workplace);
  await noteMergedBase(site, moves);
  const objection = (await returnWithAllCommits(site, notes)) ?? (await withoutNested(site, notes));
  if (objection) return objection;
  await concludeMerge(site);
  await separateFromAmendedBase(site, moves);
  await findLeftCommits(site, moves, notes);
  return undefined;
}

/** The agent may have taken the base in by itself, and the person may have rewritten that since. */
async function noteMergedBase(site: TaskSite, moves: Move[]): Promise<void> {
  const { job, repo, workplace } = site;
  if (!moves.some(({ what }) => /^(merge|pull|rebase|reset|checkout|commit \(merge\))/.test(what))) return;
  const earlier = await commitsOfBranchSince(repo, checkoutOf(job).base, job.createdAt);
  const merged = earlier.length > 0 ? await forkPoint(workplace, 'HEAD', earlier) : undefined;
  if (!merged) return;
  // The person may also have tried the job's own commits on the base.
  const own = [job.reviewed?.commit, ...moves.flatMap(({ to, what }) => (what.startsWith('commit') ? to : []))];
  for (const commit of own) if (commit && (await isAncestor(repo, commit, merged))) return;
  await noteBaseCommit(site, merged);
}

async function returnWithAllCommits(site: TaskSite, notes: string[]): Promise<Objection | undefined> {
  const { job, repo, workplace } = site;
  const branch = checkoutOf(job).branch;
  if ((await currentBranch(workplace)) === branch) return undefined;
  await requireOwnBranch(repo, branch, workplace.path);
  const tip = await branchTip(repo, branch);
  if (tip && tip !== (await forkOf(site, tip)) && !(await isAncestor(workplace, tip, 'HEAD'))) {
    const merged = await mergeWithFiles(site, tip);
    if (merged.conflicts.length > 0)
      return {
        objection: 'The work is in two places',
        output: `The worktree has left the branch ${branch}, which has other commits. The two conflict in ${merged.conflicts.join(', ')}. Put all the work on that branch.`,
      };
    await putBack(workplace, merged);
  }
  const place = await returnToBranch(workplace, branch, leftRef(job.id));
  notes.push(`The agent left its worktree on ${place}. Its work there is now on ${branch}.`);
  return undefined;
}

/** What merging a commit with the worktree's present files would give. */
async function mergeWithFiles({ repo, workplace }: TaskSite, commit: string) {
  const head = await git(workplace, ['rev-parse', 'HEAD']);
  const before = await treeOfFiles(asWorktree(workplace), { add: addWhatCanBe });
  const [trial] = await tryMerges(repo, [[await commitTree(repo, before, [head]), commit]]);
  return { tree: before, conflicts: [], ...trial, before, parents: [head, commit] };
}

async function withoutNested(site: TaskSite, notes: string[]): Promise<Objection | undefined> {
  const { job, workplace } = site;
  const from = await forkOf(site, await git(workplace, ['rev-parse', 'HEAD']));
  const output = await dissolveNested(workplace, from, job.id, notes);
  return output === undefined ? undefined : { objection: 'The work cannot be committed', output };
}

/** The hooks see the job's whole change afterwards. Here they would see all that the base has brought. */
async function concludeMerge({ job, workplace, settings }: TaskSite): Promise<void> {
  const other = await resolveCommit(workplace, 'MERGE_HEAD');
  if (!other) return;
  await stageChanges(asWorktree(workplace));
  const merge = {
    tree: await git(workplace, ['write-tree']),
    parents: ['HEAD', other],
    message: mergeMessage(job),
    timeoutMs: settings.commit_timeout_seconds * 1000,
  };
  await moveHead(
    workplace,
    (await isAncestor(workplace, 'HEAD', other)) ? other : await signedCommit(workplace, merge),
  );
  await git(workplace, ['merge', '--quit']);
}

/** An agent that amends the person's last commit has not made that commit its own. */
async function separateFromAmendedBase({ job, workplace }: TaskSite, moves: Move[]): Promise<void> {
  const amend = moves.find(
    ({ from, what }) => from === checkoutOf(job).startCommit && what.startsWith('commit (amend)'),
  );
  if (!amend?.from || (await isAncestor(workplace, amend.from, 'HEAD'))) return;
  // After a merge or a rebase, its files hold more than its own change.
  if (moves.slice(0, moves.indexOf(amend)).some(({ what }) => !what.startsWith('commit'))) return;
  await git(workplace, ['update-ref', '--create-reflog', leftRef(job.id), 'HEAD']);
  await moveHead(workplace, amend.from);
}

/** Commits made on another branch, or on none, before the agent came back. They are the work if there is no other. */
async function findLeftCommits(site: TaskSite, moves: Move[], notes: string[]): Promise<void> {
  const { job, repo, workplace } = site;
  const made = moves.filter(({ what }) => /^(commit|cherry-pick|revert)/.test(what)).map(({ to }) => to);
  const left = moves.flatMap(({ from, what }) =>
    from && what.startsWith('checkout:') && made.includes(from) ? from : [],
  );
  for (const commit of new Set(left)) {
    const merged = await mergeWithFiles(site, commit);
    if (merged.tree === merged.before) continue;
    const name = commit.slice(0, 12);
    await git(workplace, ['update-ref', '--create-reflog', leftRef(job.id), commit]);
    const from = await forkOf(site, merged.parents[0] ?? '');
    if (merged.conflicts.length > 0 || merged.before !== (await treeOf(repo, from))) {
      notes.push(
        `The agent made the commit ${name} outside its branch, and left it. It was not taken into this change.`,
      );
      continue;
    }
    await putBack(workplace, merged);
    await concludeMerge(site);
    notes.push(
      `The agent's only work was the commit ${name}, outside its branch. It is now on ${checkoutOf(job).branch}.`,
    );
  }
}
