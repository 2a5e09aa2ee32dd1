import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { addCheckpoint, type Checkpoint, type State } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, checkpointNow, leftRef } from '../../system/git/checkpoints/snapshot.ts';
import { moveHead, returnToBranch, withIdentity } from '../../system/git/commit.ts';
import { resolveCommit } from '../../system/git/repository.ts';
import { git, tryGit } from '../../system/git/run.ts';
import { changeFiles } from '../../system/git/take-out.ts';
import { requireResumable } from '../conversations/resume.ts';
import { passOn } from '../conversations/start-work.ts';
import { moveAfterRewind } from '../history/rewind.ts';
import { stateOf, withState } from '../history/steps.ts';
import { withAgentStopped } from '../history/stop-agent.ts';
import { syncJob } from '../hosts/copies.ts';
import { isAtWork } from '../jobs/actions.ts';
import { getTask } from '../jobs/find.ts';
import { partIn } from '../jobs/parts.ts';
import { siteOf, sitesOf, type TaskSite } from '../jobs/site.ts';
import type { AgentJob } from '../jobs/types.ts';
import { checkoutOf, startOf, type Task, worktreeOf } from '../jobs/types.ts';
import { addWarning, noteOnJob, updateJob } from '../jobs/write.ts';
import { draftMessage } from '../merge/message.ts';
import { allFilesOf, inEveryWorktree } from '../workspaces/all-files.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { type DropPlan, type DropRequest, planDrop } from './plan-drop.ts';

/** Takes files, or one hunk, out of a job's change. No agent runs. */
export async function dropFromJob(context: Context, job: Task, request: DropRequest) {
  requireDroppable(job);
  const site = await siteOf(context, job);
  await ensureWorktree(context, site);
  await syncJob(context, job);
  const sites = await sitesOf(context, site);
  // Its card and its agent stay if the drop is refused.
  await inEveryWorktree(context, job, () => planDrop(sites, request));
  requireDroppable(await getTask(context.store.db, job.id));
  return withAgentStopped(context, job.id, 'to drop part of it', (stopped) =>
    inEveryWorktree(context, job, async () => drop(context, site, await planDrop(sites, request), stopped.version)),
  );
}

async function drop(context: Context, site: TaskSite, plans: DropPlan[], version: number) {
  const { job } = site;
  const files = allFilesOf(site);
  const before = (await checkpointNow(files, job.id, 'before a drop')).at(-1) as Checkpoint;
  const done: Dropped[] = [];
  for (const plan of plans)
    if (plan.paths.length > 0) done.push(await takeOut(context, plan, stateOf(before, plan.site.job)));
  const what = done.map((one) => one.what).join(', ');
  const after = done.reduce((checkpoint, one) => withState(checkpoint, one.site.job, one.state), before);
  await addCheckpoint(asWorktree(files), job.id, before, { ...after, label: `after you dropped ${what}` });
  const warning = done.flatMap((one) => one.warning ?? []).join(' ') || undefined;
  await context.store.transact(async (tx) => {
    noteOnJob(tx, job.id, `You dropped ${what}. To take that back: muxcrew undo ${job.id}`);
    if (warning) addWarning(tx, job.id, warning);
    for (const one of done) await noteInMessage(tx, one);
    const told = await tellAgent(tx, await getTask(tx.db, job.id), what);
    if (told.version === version) await moveAfterRewind(tx, told, wasHandedIn(job), `you dropped ${what}`);
  });
  const isAllGone = plans.every((plan) => plan.isAllGone);
  return { paths: done.flatMap(({ paths }) => paths), checkpoint: before.number, isAllGone, warning };
}

type Dropped = Awaited<ReturnType<typeof takeOut>>;

async function takeOut(context: Context, plan: DropPlan, before: State) {
  const { site } = plan;
  const { job, workplace } = site;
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
  const state = { tree: plan.wanted, parents: isShared ? before.parents : [plan.from] };
  return { ...plan, state, drafted, warning: warningOf(job, isShared) };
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

async function noteInMessage(tx: Tx, { site, what, drafted }: Dropped): Promise<void> {
  const part = partIn(await getTask(tx.db, site.job.id), site.job.projectId);
  // With no message yet, an agent that goes on is still to be asked for one.
  const message = part.message ?? (drafted.by === 'commits' ? drafted : null);
  await updateJob(tx, part, { message: message && { ...message, dropped: [...(message.dropped ?? []), what] } });
}

async function tellAgent(tx: Tx, job: Task, what: string): Promise<AgentJob> {
  if (job.crew?.steps?.every(({ prompt }) => prompt === undefined)) return job;
  return passOn(tx, job, [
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
  if (job.pull.continued || job.pull.head || (fetched && fetched !== job.pull.pushed)) return true;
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
