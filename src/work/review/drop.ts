import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { addCheckpoint, type Checkpoint } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, checkpointNow } from '../../system/git/checkpoints/snapshot.ts';
import { moveHead, returnToBranch, withIdentity } from '../../system/git/commit.ts';
import { resolveCommit } from '../../system/git/repository.ts';
import { git, tryGit } from '../../system/git/run.ts';
import { changeFiles } from '../../system/git/take-out.ts';
import { requireResumable } from '../conversations/resume.ts';
import { passOn } from '../conversations/start-work.ts';
import { moveAfterRewind } from '../history/rewind.ts';
import { withAgentStopped } from '../history/stop-agent.ts';
import { isAtWork } from '../jobs/actions.ts';
import { getTask } from '../jobs/find.ts';
import { siteOf, type TaskSite } from '../jobs/site.ts';
import type { AgentJob } from '../jobs/types.ts';
import { checkoutOf, startOf, type Task, worktreeOf } from '../jobs/types.ts';
import { addWarning, noteOnJob, updateJob } from '../jobs/write.ts';
import { draftMessage } from '../merge/message.ts';
import type { Message } from '../tasks/tables.ts';
import { leftRef } from '../workspaces/sandbox.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { type DropPlan, type DropRequest, planDrop } from './plan-drop.ts';

/** Takes files, or one hunk, out of a job's change. No agent runs. */
export async function dropFromJob(context: Context, job: Task, request: DropRequest) {
  requireDroppable(job);
  const site = await siteOf(context, job);
  const { workplace } = site;
  await ensureWorktree(context, site);
  // Its card and its agent stay if the drop is refused.
  await context.inWorktree(workplace.path, () => planDrop(site, request));
  requireDroppable(await getTask(context.store.db, job.id));
  return withAgentStopped(context, job.id, 'to drop part of it', (stopped) =>
    context.inWorktree(workplace.path, () => takeOut(context, site, request, stopped.version)),
  );
}

async function takeOut(context: Context, site: TaskSite, request: DropRequest, version: number) {
  const { job, workplace } = site;
  const plan = await planDrop(site, request);
  const before = (await checkpointNow(workplace, job.id, 'before a drop')).at(-1) as Checkpoint;
  const isShared = await hasOthersCommits(site, plan.from);
  const drafted = await draftMessage(context, site, { from: plan.from, commit: before.parents[0] ?? 'HEAD' });
  await returnToBranch(workplace, checkoutOf(job).branch, leftRef(job.id));
  if (!isShared) {
    // Its commits hold what is dropped, and a merge commit or a push would take them along.
    await tryGit(workplace, ['rebase', '--quit']);
    await git(workplace, ['merge', '--quit']);
    await moveHead(workplace, plan.from);
  }
  await changeFiles(workplace, plan.from, plan.present, plan.wanted);
  await addCheckpoint(asWorktree(workplace), job.id, before, {
    tree: plan.wanted,
    parents: isShared ? before.parents : [plan.from],
    label: `after you dropped ${plan.what}`,
  });
  const warning = warningOf(job, isShared);
  await context.store.transact(async (tx) => {
    noteOnJob(tx, job.id, `You dropped ${plan.what}. To take that back: muxcrew undo ${job.id}`);
    if (warning) addWarning(tx, job.id, warning);
    const told = await recordDrop(tx, job.id, plan, drafted);
    if (told.version === version) await moveAfterRewind(tx, told, wasHandedIn(job), `you dropped ${plan.what}`);
  });
  return { paths: plan.paths, checkpoint: before.number, isAllGone: plan.isAllGone, warning };
}

function requireDroppable(job: Task): void {
  const { id } = job;
  requireResumable(job);
  if (!worktreeOf(job))
    throw new Refusal(
      'conflict',
      `Job ${id} edits in place, so there is no change to drop from. See: muxcrew undo ${id}`,
    );
  if (!startOf(job) || job.state === 'backlog' || job.state === 'done')
    throw new Refusal('conflict', `Job ${id} has no change waiting, so nothing was dropped.`);
  if (isAtWork(job))
    throw new Refusal(
      'conflict',
      `Job ${id} is still at work, so nothing was dropped. Wait for it, or stop it first: muxcrew ${job.state === 'running' ? 'interrupt' : 'cancel'} ${id}`,
    );
}

async function recordDrop(tx: Tx, id: string, { what }: DropPlan, drafted: Message): Promise<AgentJob> {
  const job = await getTask(tx.db, id);
  // With no message yet, an agent that goes on is still to be asked for one.
  const message = job.message ?? (drafted.by === 'commits' ? drafted : null);
  const noted = await updateJob(tx, job, {
    message: message && { ...message, dropped: [...(message.dropped ?? []), what] },
  });
  if (job.crew?.steps?.every(({ prompt }) => prompt === undefined)) return noted;
  return passOn(tx, noted, [
    `The person took this out of your change: ${what}. Read those files again, do not redo it unless you are asked to, and leave it out of your next commit message.`,
  ]);
}

function wasHandedIn({ state, needsReview, check, retryFrom }: Task): boolean {
  return state === 'checking' || state === 'review' || needsReview || check?.passed === false || retryFrom === 'check';
}

/** Whether somebody else has pushed to its pull request. Their commits are not ours to rewrite. */
async function hasOthersCommits({ job, workplace }: TaskSite, from: string): Promise<boolean> {
  if (!job.pull?.isOpen) return false;
  const fetched = await resolveCommit(workplace, `refs/remotes/origin/${checkoutOf(job).branch}`);
  if (job.pull.head || (fetched && fetched !== job.pull.pushed)) return true;
  const own = await git(await withIdentity(workplace), ['var', 'GIT_AUTHOR_IDENT']);
  const authors = await git(workplace, ['log', '--no-show-signature', '--format=<%ae>', `${from}..HEAD`, '--']);
  return authors.split('\n').some((address) => !own.includes(address));
}

function warningOf({ pull }: Task, isShared: boolean): string | undefined {
  if (!pull?.isOpen) return undefined;
  return isShared
    ? `Others have pushed to pull request #${pull.number}, so its commits stay, with what you dropped. Only a squash on GitHub keeps that out of history.`
    : `Pull request #${pull.number} has what you dropped until you approve its update, which replaces its commits.`;
}
