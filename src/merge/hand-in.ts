import { and, eq, isNull } from 'drizzle-orm';
import type { Context, Service } from '../context.ts';
import { isDatabaseError } from '../db/errors.ts';
import { filesWithMarkers, tryMerges } from '../git/conflicts.ts';
import { changedFiles, sizeOf } from '../git/diff.ts';
import { mergeBase, resolveCommit, treeOf } from '../git/repository.ts';
import { snapshotTree } from '../git/snapshot.ts';
import { extrasIn, findPrivateFolder } from '../git/worktree.ts';
import { asIfFrom } from '../jobs/diff.ts';
import { describeFailure } from '../jobs/end-work.ts';
import { rivalsOf } from '../jobs/pick.ts';
import { fixRequest } from '../jobs/prompts.ts';
import { getJob, moveJob, unlessMoved, updateJob } from '../jobs/rows.ts';
import { baseTip, type Site, siteOf } from '../jobs/site.ts';
import { startWork } from '../jobs/start-work.ts';
import { type Job, jobs } from '../jobs/tables.ts';
import { startReconciler } from '../reconciler.ts';
import { messageOf } from '../refusal.ts';
import { findUnended, isForJob } from '../runs/queue.ts';
import { shorten } from '../text/clip.ts';
import type { Offer } from './card.ts';
import { describeConflict, mergeCard, withSetback } from './card.ts';
import { checkPurpose, checkTask, isRed, queueCheck, wherePassed } from './check.ts';
import { commitWork } from './commit-work.ts';
import { readyReason } from './readiness.ts';
import { approveBySetting, openReview } from './review.ts';
import { verdictOn } from './reviewer.ts';

const MOST_FIX_ROUNDS = 2;

/** Takes each job whose agent has finished through commit and check, to review. */
export function startHandIn(context: Context): Service {
  const { db } = context.store;
  const isDue = and(eq(jobs.state, 'checking'), isNull(jobs.runId));
  return startReconciler(context, {
    name: 'hand-in',
    wakesOn: ['checking'],
    findDue: async () => (await db.select({ id: jobs.id }).from(jobs).where(isDue)).map(({ id }) => id),
    async advance(jobId) {
      const job = await getJob(db, jobId);
      if (job.state !== 'checking' || (await findUnended(db, isForJob(jobId))).length > 0) return;
      try {
        const site = await siteOf(context, job);
        await (site.project.inPlace ? handInPlace(context, site) : handIn(context, site));
      } catch (error) {
        if (isDatabaseError(error)) throw error;
        await unlessMoved(context, job, (tx) =>
          moveJob(tx, job, 'failed', { reason: messageOf(error), retryFrom: 'check' }),
        );
      }
    },
  });
}

/** The check in the job's own worktree. A red one goes back to the agent. */
export const ownCheck = checkPurpose((tx, job, exit, { task }) => {
  if (!isRed(exit)) return moveJob(tx, job, 'failed', { reason: describeFailure(exit), retryFrom: 'check' });
  const check = { command: task.command, passed: false, summary: exit.message, output: exit.output };
  // The person may be half way through an edit, or through stepping back, and an agent would work against them.
  if (job.needsReview)
    return moveJob(tx, job, 'failed', {
      check,
      retryFrom: 'check',
      reason: `${describeFailure(exit)}\nTo check it again: muxcrew retry ${job.id}. To have it fixed: muxcrew say ${job.id} TEXT`,
    });
  const unsaid = [...job.unsaid, fixRequest(`${exit.message} (${task.command})`, exit.output ?? '')];
  const fixRounds = job.fixRounds + 1;
  if (fixRounds <= MOST_FIX_ROUNDS) {
    return startWork(tx, job, {
      check,
      unsaid,
      fixRounds,
      reason: `fixing the check, round ${fixRounds} of ${MOST_FIX_ROUNDS}`,
    });
  }
  return moveJob(tx, job, 'failed', {
    check,
    unsaid,
    reason: `the check still fails after ${MOST_FIX_ROUNDS} rounds of fixes. ${describeFailure(exit)}\nIf the check itself is wrong: muxcrew retry ${job.id} --check COMMAND`,
  });
});

async function handIn(context: Context, site: Site): Promise<unknown> {
  const { job, repo, workplace } = site;
  const committed = job.commit ? { commit: job.commit } : await commitWork(context, site);
  if ('objection' in committed)
    return unlessMoved(context, job, (tx, now) => moveJob(tx, now, 'failed', objectTo(now, committed)));

  const { commit } = committed;
  const tree = await treeOf(repo, commit);
  const from = await mergeBase(repo, await baseTip(site), commit);
  if (tree === (await treeOf(repo, from))) return endUnchanged(context, site);
  const marked = await filesWithMarkers(findPrivateFolder(workplace.path) ? workplace : repo, from, commit);
  if (marked.length > 0) {
    const output = `They are in ${marked.join(', ')}. A file that is meant to have such lines needs the attribute conflict-marker-size.`;
    return unlessMoved(context, job, (tx, now) =>
      moveJob(tx, now, 'failed', {
        ...objectTo(now, { objection: 'Conflict markers are left', output }),
        commit: null,
      }),
    );
  }
  const changes = await changedFiles(repo, from, commit);
  const diffSize = sizeOf(changes);
  const task = checkTask(site);
  if (task && (await wherePassed(context.store.db, job.projectId, tree, task)).length === 0) {
    return unlessMoved(context, job, async (tx, now) =>
      queueCheck(tx, await updateJob(tx, now, { commit, diffSize }), 'check', { cwd: workplace.path, task, tree }),
    );
  }
  return offerForReview(context, site, { from, commit, files: changes });
}

async function offerForReview(context: Context, site: Site, offer: Offer): Promise<unknown> {
  const { job, repo, workplace, settings } = site;
  const { from, commit } = offer;
  const task = checkTask(site);
  const known = {
    commit,
    diffSize: sizeOf(offer.files),
    check: task ? { command: task.command, passed: true, summary: 'passed' } : null,
  };
  const verdict = settings.reviewer ? await verdictOn(context, site, settings.reviewer, offer) : undefined;
  if (verdict && 'pendingIn' in verdict) {
    const reason = `@${settings.reviewer} is reviewing it. To go on without: muxcrew cancel ${verdict.pendingIn}`;
    return (
      job.reason === reason ||
      unlessMoved(context, job, (tx, now) => moveJob(tx, now, 'checking', { ...known, reason }))
    );
  }

  const last = job.reviewed?.commit === commit ? job.reviewed.earlier : job.reviewed;
  const earlier =
    last?.commit && (await resolveCommit(repo, last.commit)) ? { from: last.from, commit: last.commit } : undefined;
  const since = earlier && (await changedFiles(repo, await asIfFrom(repo, earlier, from), commit));
  const [files, [trial]] = await Promise.all([
    snapshotTree(workplace),
    baseTip(site).then((base) => tryMerges(repo, [[base, commit]])),
  ]);
  const leftOut = files === (await treeOf(repo, commit)) ? [] : await changedFiles(repo, commit, files);
  const card = await mergeCard(context, site, { ...offer, since, leftOut, verdict: verdict?.text });
  const setback = trial?.conflicts.length ? describeConflict(job, trial.conflicts) : undefined;
  return unlessMoved(context, job, async (tx, now) => {
    const reviewed = await openReview(tx, now, setback ? withSetback(card, setback, false) : card, {
      ...known,
      reviewed: { from, commit, files, earlier },
      reason: setback ?? readyReason(Boolean(task)),
    });
    const isContested = (await tx.db.$count(jobs, rivalsOf(now))) > 0;
    const needsPerson = isContested || now.needsReview || now.pull?.isOpen || verdict?.approves === false;
    if (settings.merge_on_done && !needsPerson) await approveBySetting(tx, reviewed, card);
  });
}

/** Ignored files may be the very result that was asked for, and no recovery ref would hold them. */
async function endUnchanged(context: Context, { job, workplace }: Site): Promise<unknown> {
  if (job.needsReview && (job.sessionId || job.crew))
    return unlessMoved(context, job, (tx, now) =>
      moveJob(tx, now, 'waiting', {
        commit: null,
        diffSize: null,
        reason: 'interrupted: none of its changes is left; it waits for your next message',
      }),
    );
  const ignored = (await extrasIn(workplace)).map((line) => line.slice(3));
  const kept =
    ignored.length > 0
      ? `\nIts worktree is kept for its ignored files (${shorten(ignored.join(', '), 200)}). To remove it: muxcrew discard ${job.id}`
      : '';
  return unlessMoved(context, job, (tx, now) =>
    moveJob(tx, now, 'done', { reason: `no changes were made${kept}`, diffSize: null, cleanup: kept ? 'kept' : 'due' }),
  );
}

function handInPlace(context: Context, site: Site): Promise<unknown> {
  const task = checkTask(site);
  return unlessMoved(context, site.job, (tx, job): Promise<unknown> => {
    if (task && !job.check?.passed) return queueCheck(tx, job, 'check', { cwd: site.workplace.path, task, tree: null });
    return moveJob(tx, job, 'done', { reason: `edited in place${task ? '' : ', unchecked'}`, cleanup: 'due' });
  });
}

function objectTo(job: Job, { objection, output }: { objection: string; output: string }) {
  return {
    reason: `${objection}; the work is kept in the worktree:\n${output}`,
    unsaid: [...job.unsaid, fixRequest(objection, output)],
  };
}
