import { and, desc } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { type Answer, type Card, editableOf } from '../../core/decisions/card.ts';
import { amendDecision, findOpen, isOpen, openDecision, recordAnswer } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { stopRuns } from '../../core/runs/queue.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Tx } from '../../system/db/store.ts';
import { snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { branchTip } from '../../system/git/repository.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import { pickJob } from '../board/pick.ts';
import { startWork } from '../conversations/start-work.ts';
import { withPullTexts } from '../github/texts.ts';
import { syncJob } from '../hosts/copies.ts';
import { decisionOf, findJob, getTask } from '../jobs/find.ts';
import { partInStatus, partsOf } from '../jobs/parts.ts';
import { siteOf, sitesOf, type TaskSite } from '../jobs/site.ts';
import { describeStatus, type Status } from '../jobs/status.ts';
import { cancelJob, discardJob } from '../jobs/stop.ts';
import { checkoutOf, findCheckout, isTask, type Task } from '../jobs/types.ts';
import { inEveryPart, type JobChange, moveJob, UNCHECKED, unlessMoved } from '../jobs/write.ts';
import { reviewOf, sendReview } from '../review/send.ts';
import { aimAtBranch, INTO_BRANCH } from '../starting/card.ts';
import { requireUnstacked } from '../starting/stack.ts';
import { askToResolve } from '../workspaces/bring-base.ts';
import { withBlocker, withPartialLanding } from './blockers.ts';
import { withEditedText } from './card.ts';
import { requireGoodMessage, requireShortEnough } from './message.ts';

export const mergeDecisionOf = (jobId: string) => decisionOf(jobId, 'merge');

export async function openReview(tx: Tx, job: Task, card: Card, change: JobChange): Promise<Task> {
  const moved = await moveJob(tx, job, 'review', change);
  const subject = partsOf(moved)
    .flatMap(({ commit }) => commit ?? [])
    .join();
  await openDecision(tx, { jobId: job.id, subject, card: withPartialLanding(card, moved) });
  return moved;
}

export async function approveBySetting(tx: Tx, job: Task, { options }: Card): Promise<void> {
  const answer = { options: options.flatMap(({ id, role }) => (role === 'approve' ? id : [])) };
  const decision = await recordAnswer(tx, and(mergeDecisionOf(job.id), isOpen), answer, {
    name: 'merge_on_done',
    surface: 'config',
  });
  if (decision) await mergeDecision.apply(tx, decision, answer);
}

/** A merge landed nothing. The same commit is asked about again, this time with the reason. */
export async function returnToReview(tx: Tx, job: Task, status: Status, change: JobChange = {}): Promise<void> {
  const [last] = await tx.db
    .select()
    .from(decisions)
    .where(mergeDecisionOf(job.id))
    .orderBy(desc(decisions.createdAt))
    .limit(1);
  if (!last) throw new Error(`Job ${job.id} was merging without a decision.`);
  await openReview(tx, job, withBlocker(withEditedText(last.card, last.answer), status), {
    ...change,
    status,
    landing: null,
  });
}

/** Puts on a job's open card that it has come to conflict with its base, or takes that off. */
export async function showBlocker(tx: Tx, jobId: string, blocker: Status | undefined): Promise<void> {
  for (const open of await findOpen(tx.db, mergeDecisionOf(jobId)))
    await amendDecision(tx, open, withBlocker(open.card, blocker));
}

/** If what would land is no longer what was reviewed, it goes through check and review again. Returns why. */
export async function recheckIfChanged(context: Context, site: TaskSite): Promise<string | undefined> {
  const { job } = site;
  await syncJob(context, job);
  const change = (await Promise.all((await sitesOf(context, site)).map(findChange))).find(Boolean);
  if (change) await checkAgain(context, job, change);
  return change && describeStatus(change);
}

export function checkAgain(context: Context, job: Task, status: Status): Promise<unknown> {
  return unlessMoved(context, job, (tx) => moveJob(tx, job, 'checking', { ...UNCHECKED, status, needsReview: true }));
}

/** What the person has edited in the worktree of a job in review joins it. They do that bit by bit, so it waits for them to save or look. */
export async function takeInEdits(context: Context, id: string, isCertain = false): Promise<void> {
  const job = await findJob(context.store.db, id);
  if (!isTask(job)) return;
  if (job.state === 'review') await recheckIfChanged(context, await siteOf(context, job));
  else if (isCertain && job.state === 'checking' && findCheckout(job))
    await unlessMoved(context, job, async (tx) => {
      await stopRuns(tx, job.id);
      await moveJob(tx, job, 'checking', {
        runId: null,
        commit: null,
        check: null,
        needsReview: true,
        status: { kind: 'edited-again' },
      });
    });
}

async function findChange(site: TaskSite): Promise<Status | undefined> {
  const { job, repo, workplace } = site;
  const { branch } = checkoutOf(job);
  if (job.commit && ((await branchTip(repo, branch)) ?? job.commit) !== job.commit)
    return { kind: 'changed-since-review', branch };
  if (!job.reviewed) return undefined;
  const isEdited =
    findPrivateFolder(workplace.path) && (await snapshotTree(workplace, job.reviewed.from)) !== job.reviewed.files;
  return isEdited ? { kind: 'changed-since-review' } : undefined;
}

export const mergeDecision: DecisionKind = {
  async verify(context, { jobId }, { options: [choice], edited }) {
    if (choice === 'reject' || choice === 'discard' || choice === 'cancel') return;
    await context.config.read();
    const job = await getTask(context.store.db, jobId ?? '');
    if (job.state !== 'review') return;
    if (choice !== 'resolve' && choice !== INTO_BRANCH) requireUnstacked(job);
    const site = await siteOf(context, job);
    const change = await recheckIfChanged(context, site);
    if (change)
      throw new Refusal('conflict', `${change}, so this decision is void. A new one follows the check: muxcrew inbox`);
    if (edited === undefined) return;
    requireShortEnough(edited);
    for (const one of choice === 'merge' ? await sitesOf(context, site) : [])
      if (one.job.commit) await requireGoodMessage(context, one, edited);
  },

  async slowEffect(context, { jobId }, { options: [choice], note }) {
    const { db } = context.store;
    if (choice !== 'reject' || (await reviewOf(db, jobId ?? '')).length === 0) return undefined;
    return async (record) => sendReview(context, await getTask(db, jobId ?? ''), { summary: note, onSent: record });
  },

  async apply(tx, { jobId, card }, answer) {
    const job = await getTask(tx.db, jobId ?? '');
    const [choice] = answer.options;
    const { note } = answer;
    if (choice === 'merge' || choice === 'pr' || choice === 'draft' || choice === 'waive') {
      if (choice === 'waive') await moveJob(tx, partInStatus(job), 'merging', { onRedBase: 'waive' });
      else await moveJob(tx, job, 'merging', approvalOf(job, card, answer));
      if (job.bakeoff) await pickJob(tx, job);
    } else if (choice === 'resolve') await askToResolve(tx, job, note);
    else if (choice === INTO_BRANCH) await aimAtBranch(tx, job);
    else if (choice === 'discard') await discardJob(tx, job);
    else if (choice === 'reject' && note)
      await startWork(tx, job, { unsaid: [...job.unsaid, note], fixRounds: 0, status: { kind: 'sent-back' } });
    else await cancelJob(tx, job, { status: { kind: 'merge-refused' } });
  },
};

/** How an approved job lands, and with which text. */
function approvalOf(job: Task, card: Card, { options: [choice], edited }: Answer): JobChange {
  if (choice === 'merge') {
    const isEdited = edited !== undefined && edited !== card.editable;
    return { landsBy: 'merge', ...(isEdited && inEveryPart(job, { message: { text: edited, by: 'person' } })) };
  }
  const chosen = card.options.find(({ id }) => id === choice);
  const shown = editableOf(card, chosen);
  return { landsBy: 'pr', ...withPullTexts(job, edited ?? shown ?? undefined, choice === 'draft') };
}
