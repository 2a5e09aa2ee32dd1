import { statSync } from 'node:fs';
import { join } from 'node:path';
import { and, eq, ne } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { findUnended, isForJob, stopRuns } from '../../core/runs/queue.ts';
import { until } from '../../lib/async/until.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Tx } from '../../system/db/store.ts';
import { addCheckpoint, type Checkpoint, listCheckpoints } from '../../system/git/checkpoints/checkpoints.ts';
import { asWorktree, checkpointNow, gitIn, putBack, snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { returnToBranch } from '../../system/git/commit.ts';
import { changedFiles } from '../../system/git/diff.ts';
import { type Checkout, git, splitNul } from '../../system/git/run.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import { requireResumable } from '../conversations/resume.ts';
import { passOn } from '../conversations/start-work.ts';
import { getAgentJob } from '../jobs/find.ts';
import { type Site, siteOf } from '../jobs/site.ts';
import { stopMembers } from '../jobs/stop.ts';
import { type AgentJob, checkoutOf, isService, type Job, worktreeOf } from '../jobs/types.ts';
import { addWarning, moveJob, noteOnJob, UNCHECKED, updateJob } from '../jobs/write.ts';
import { checkpointsInPlace, folderHistoryOf } from '../workspaces/folder-history.ts';
import { freePort } from '../workspaces/port.ts';
import { leftRef } from '../workspaces/sandbox.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { rewindFolder } from './in-place.ts';
import { stepBack, stepBackInPlace, undoLabel } from './steps.ts';

const STOP_MS = 20_000;

export async function checkpointsOf(context: Context, job: Job): Promise<Checkpoint[]> {
  if (isService(job)) return [];
  const site = await siteOf(context, job);
  return worktreeOf(job) ? listCheckpoints(gitIn(site.repo), job.id) : checkpointsInPlace(context, site);
}

/** Puts a job's files as they were at a checkpoint, or with none named, before their last change. */
export async function rewindJob(context: Context, found: Job, wanted: number | undefined) {
  if (found.kind === 'member')
    throw new Refusal('conflict', `${found.id} is a member of job ${found.parentId}. Rewind that.`);
  requireResumable(found);
  await requireTarget(await siteOf(context, found), await checkpointsOf(context, found), wanted);
  const { job, wasHandedIn } = await stopAgent(context, found.id);
  const site = await siteOf(context, job);
  const { workplace } = site;
  if (site.project.inPlace) return rewindInPlace(context, site, wanted, wasHandedIn);
  await ensureWorktree(context, site);

  return context.inWorktree(workplace.path, async () => {
    if ((await getAgentJob(context.store.db, job.id)).version !== job.version)
      throw new Refusal('conflict', `Job ${job.id} was moved meanwhile, so its files are untouched.`);
    const all = await checkpointNow(workplace, job.id, wanted === undefined ? 'before an undo' : 'before a rewind');
    const to = wanted === undefined ? stepBack(all) : all.find(({ number }) => number === wanted);
    if (!to) throw nothingToUndo(job);
    await returnToBranch(workplace, checkoutOf(site.job).branch, leftRef(job.id));
    const label = wanted === undefined ? undoLabel(to) : `rewind to ${to.number}`;
    const { from, aside } = await goBack(workplace, job.id, all.at(-1) as Checkpoint, to, label);

    const paths = (await changedFiles(workplace, from.tree, to.tree)).map(({ path }) => path);
    await context.store.transact(async (tx) => {
      const now = await getAgentJob(tx.db, job.id);
      noteOnJob(tx, job.id, describeRewind(job, from, to));
      if (aside)
        addWarning(
          tx,
          job.id,
          `Files that only a later rule ignored were removed too. They are in checkpoint ${aside.number}.`,
        );
      // The agent's last words were about files that are no longer these.
      const told = await passOn(tx, await updateJob(tx, now, { summary: null, message: null, pullText: {} }), [
        rewindMessage(to, paths),
      ]);
      if (now.version === job.version)
        await moveAfterRewind(tx, told, wasHandedIn, `its files are as at checkpoint ${to.number}`);
    });
    return { from: from.number, to: to.number, paths };
  });
}

const listed = (paths: string[]) => shorten(paths.join(', '), 2000);

const describeRewind = ({ id }: AgentJob, from: Checkpoint, to: Checkpoint) =>
  `Its files are as at checkpoint ${to.number}. To take that back: muxcrew rewind ${id} ${from.number}`;

const rewindMessage = ({ label }: Checkpoint, paths: string[]) =>
  `The person put your files back to how they were ${label}. That changed: ${listed(paths) || 'nothing'}. Read those again, and do not redo what was taken back unless you are asked to.`;

async function rewindInPlace(context: Context, site: Site, wanted: number | undefined, wasOver: boolean) {
  const { job, workplace } = site;
  let refusal: unknown;
  const done = await context
    .inWorktree(workplace.path, () => rewindFolder(folderHistoryOf(context, site), job.id, wanted))
    .catch((error): undefined => {
      refusal = error;
    });
  const warning = done?.overwritten.length
    ? `Changes by others went back too. Their versions are kept: ${listed(done.overwritten)}`
    : undefined;
  await context.store.transact(async (tx) => {
    const before = await getAgentJob(tx.db, job.id);
    const now = done ? await passOn(tx, before, [rewindMessage(done.to, done.paths)]) : before;
    if (done) noteOnJob(tx, job.id, describeRewind(job, done.from, done.to));
    if (warning) addWarning(tx, job.id, warning);
    if (before.version !== job.version) return;
    const news = done ? `its files are as at checkpoint ${done.to.number}` : 'nothing was undone';
    await (wasOver
      ? moveJob(tx, now, 'done', { status: { kind: 'put-back', news }, needsReview: false })
      : moveAfterRewind(tx, now, false, news));
  });
  if (!done) throw refusal ?? nothingToUndo(job);
  return { from: done.from.number, to: done.to.number, paths: done.paths, warning };
}

/** Gives the checkpoint of what was there, and that of any files which the rewind has stopped ignoring. */
async function goBack(worktree: Checkout, jobId: string, present: Checkpoint, to: Checkpoint, label: string) {
  const save = async (why: string) => (await checkpointNow(worktree, jobId, why)).at(-1) as Checkpoint;
  async function leave(last: Checkpoint): Promise<void> {
    // Noted first, so that after a crash the next undo goes the same way.
    await addCheckpoint(asWorktree(worktree), jobId, last, { ...to, label });
    await putBack(worktree, to);
  }
  // A file that has come to be ignored is in no later checkpoint, and is about to be overwritten.
  const returning = splitNul(
    await git(worktree, ['diff-tree', '-r', '-z', '--name-only', '--diff-filter=A', present.tree, to.tree]),
  );
  const ignored = returning.filter((path) => statSync(join(worktree.path, path), { throwIfNoEntry: false })?.isFile());
  if (ignored.length > 0)
    await git(worktree, ['update-index', '--add', '--replace', '-z', '--stdin'], { input: ignored.join('\0') });
  const from = ignored.length > 0 ? await save('with its ignored files') : present;
  await leave(from);

  // What is no longer ignored, such as a .env, was not there then, and must not be committed now.
  const aside = await save('with files that were ignored');
  if (aside.tree === to.tree) return { from };
  await leave(aside);
  return { from, aside };
}

/** Work that had been handed in is checked and shown again. Otherwise it is for the person to say what comes next. */
export async function moveAfterRewind(tx: Tx, job: AgentJob, isHandedIn: boolean, news: string): Promise<AgentJob> {
  const port = job.workspace?.port ?? (await freePort(tx.db));
  const afresh = { ...UNCHECKED, port, needsReview: isHandedIn, cleanup: null, fixRounds: 0 };
  return isHandedIn
    ? moveJob(tx, job, 'checking', { ...afresh, status: { kind: 'put-back', news } })
    : moveJob(tx, job, 'waiting', { ...afresh, status: { kind: 'interrupted', news } });
}

/** Refuses before the agent is stopped for nothing. */
async function requireTarget({ job, workplace }: Site, all: Checkpoint[], wanted: number | undefined): Promise<void> {
  if (wanted !== undefined) {
    if (all.some(({ number }) => number === wanted)) return;
    throw new Refusal('missing', `Job ${job.id} has no checkpoint ${wanted}. See: muxcrew checkpoints ${job.id}`);
  }
  if (all.length === 0) throw nothingToUndo(job);
  // An agent at work may have made a change that no checkpoint has yet.
  if (!worktreeOf(job) && job.state === 'done' && !stepBackInPlace(all)) throw nothingToUndo(job);
  if (!worktreeOf(job)) return;
  if (!stepBack(all) && (!findPrivateFolder(workplace.path) || (await snapshotTree(workplace)) === all.at(-1)?.tree))
    throw nothingToUndo(job);
}

function nothingToUndo({ id }: AgentJob): Refusal {
  return new Refusal('conflict', `Job ${id} has no earlier change to undo. See: muxcrew checkpoints ${id}`);
}

export async function stopAgent({ store }: Context, id: string) {
  const stopped = await store.transact(async (tx) => {
    const before = await getAgentJob(tx.db, id);
    requireResumable(before);
    await stopRuns(tx, id);
    await stopMembers(tx, before);
    const job = await moveJob(tx, before, 'waiting', {
      runId: null,
      commit: null,
      cleanup: null,
      status: { kind: 'interrupted', news: 'to rewind it' },
    });
    await voidDecisions(tx, and(eq(decisions.jobId, id), ne(decisions.kind, 'trust')), 'the job was rewound');
    return { job, wasHandedIn: ['checking', 'review', 'done'].includes(before.state) || before.needsReview === true };
  });
  if (await until(async () => (await findUnended(store.db, isForJob(id))).length === 0, STOP_MS)) return stopped;
  throw new Refusal('unavailable', `The agent of job ${id} has not stopped, so its files are untouched. Try again.`);
}
