import type { Context } from '../../core/context.ts';
import type { Reference } from '../../knowledge/agents/quote-outside-text.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Checkpoint, State } from '../../system/git/checkpoints/checkpoints.ts';
import { checkpointNow, leftRef, putBack } from '../../system/git/checkpoints/snapshot.ts';
import { signedCommit } from '../../system/git/commit.ts';
import { applyChange, type Change, replayCommits } from '../../system/git/fork.ts';
import { stageMerge } from '../../system/git/merge.ts';
import { isAncestor, messageOfCommit, resolveCommit, unmergedFiles } from '../../system/git/repository.ts';
import { git } from '../../system/git/run.ts';
import { requireHarmlessNested } from '../../system/git/submodules.ts';
import { startWork } from '../conversations/start-work.ts';
import { fetchHead, takeInHead } from '../github/take-in.ts';
import { stateOf } from '../history/steps.ts';
import { baseOf, prefixOf, spansRepositories } from '../jobs/parts.ts';
import { sitesOf, type TaskSite } from '../jobs/site.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { allFilesOf } from './all-files.ts';
import { baseTip, forkOf, noteBaseCommit } from './base.ts';
import { updateOwnSubmodules } from './sandbox.ts';
import { ensureWorktree } from './worktree.ts';

/** The run that is given this message finds the merge begun. So a run that fails to start leaves both to the next. */
export const RESOLVE =
  'The base has been merged into your worktree, and that merge is not committed yet. Resolve its conflicts so that the intent of both sides is kept, and leave no marker. Do not abort the merge.';

export function askToResolve(tx: Tx, job: Task, note?: string): Promise<Task> {
  const unsaid = [...job.unsaid, RESOLVE, ...(note?.trim() ? [note] : [])];
  return startWork(tx, job, { unsaid, fixRounds: 0, status: { kind: 'bringing-base-in', base: checkoutOf(job).base } });
}

/** Begins the merge of the base in each of a job's worktrees, unless one is under way. Gives the agent its list of files. */
export async function bringBasesIn(context: Context, own: TaskSite): Promise<Reference[]> {
  const files: string[] = [];
  for (const site of await sitesOf(context, own)) {
    const { job, workplace } = site;
    const conflicts = await context.inWorktree(workplace.path, async () =>
      (await resolveCommit(workplace, 'MERGE_HEAD')) ? unmergedFiles(workplace) : beginMerge(site),
    );
    files.push(...conflicts.map((path) => prefixOf(job) + path));
  }
  const text = files.join('\n') || 'None. See that the result still does what it should.';
  return [{ kind: 'conflicts', name: 'the files with conflicts', text }];
}

async function beginMerge(site: TaskSite): Promise<string[]> {
  const { job, repo, workplace } = site;
  const { pull } = job;
  // Its new commits come first, since they may have resolved the conflict with the base.
  if (pull?.continued && pull.isOpen && pull.head)
    return takeInHead(site, pull, await fetchHead(site, pull, pull.continued));
  const base = await baseTip(site);
  const from = await forkOf(site, await git(workplace, ['rev-parse', 'HEAD']));
  if (from === base && spansRepositories(job)) return [];
  const { conflicts } = await changeWorktree(site, base, async (present) => {
    if (await isAncestor(repo, from, base)) {
      // git refuses to merge into a file that the set-up has changed.
      await putBack(workplace, present);
      await requireHarmlessNested(workplace);
      return stageMerge(workplace, base);
    }
    // A merge would bring back what the base has dropped, so the job's change is made anew on it.
    await git(workplace, ['update-ref', '--create-reflog', leftRef(job.id), 'HEAD']);
    const applied = await applyChange(repo, { from, commit: present.commit }, base);
    await putBack(workplace, { tree: applied.tree, parents: [base] });
    return applied;
  });
  return conflicts;
}

/** Puts a job's committed work on the commit `base`, branch and files. It does nothing if the two conflict. */
export async function moveOntoBase(context: Context, site: TaskSite, change: Change, base: string): Promise<void> {
  const { job, repo, workplace, settings } = site;
  if (change.from === base) return;
  const { tree, conflicts } = await applyChange(repo, change, base);
  if (conflicts.length > 0) return;
  const moved = (await isAncestor(repo, change.from, base))
    ? await signedCommit(repo, {
        tree,
        parents: [change.commit, base],
        message: mergeMessage(job),
        timeoutMs: settings.commit_timeout_seconds * 1000,
      })
    : await remakeOn(site, change, base, tree);
  await ensureWorktree(context, site);
  await context.inWorktree(workplace.path, () =>
    changeWorktree(site, base, async (present) => {
      // What the person has edited meanwhile comes along.
      const files = await applyChange(repo, { from: change.commit, commit: present.commit }, moved);
      if (files.conflicts.length > 0 || present.parents[0] !== change.commit) return;
      await git(workplace, ['update-ref', '--create-reflog', leftRef(job.id), change.commit]);
      await putBack(workplace, { tree: files.tree, parents: [moved] });
    }),
  );
}

/** The job's commits on a base that was rewritten, or else one commit of `tree`, which is their result there. */
export async function remakeOn(
  { repo, settings }: TaskSite,
  change: Change,
  base: string,
  tree: string,
): Promise<string> {
  const timeoutMs = settings.commit_timeout_seconds * 1000;
  return (
    (await replayCommits(repo, change, base, timeoutMs)) ??
    signedCommit(repo, { tree, parents: [base], message: await messageOfCommit(repo, change.commit), timeoutMs })
  );
}

/** In git's own words, which commit-msg hooks such as commitlint let through. */
export const mergeMessage = (job: Task) => `Merge branch '${checkoutOf(job).base}' into ${checkoutOf(job).branch}`;

async function changeWorktree<Result>(site: TaskSite, base: string, change: (present: State) => Promise<Result>) {
  const { job } = site;
  await noteBaseCommit(site, base);
  const present = (await checkpointNow(allFilesOf(site), job.id, 'as it was handed in')).at(-1) as Checkpoint;
  const result = await change(stateOf(present, job));
  await updateOwnSubmodules(site);
  await checkpointNow(allFilesOf(site), job.id, `after ${baseOf(job)} was brought in`);
  return result;
}
