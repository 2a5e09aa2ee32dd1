import { isDeepStrictEqual } from 'node:util';
import type { AgentContext } from '../../core/agent-context.ts';
import { snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { changedFiles, sizeOf } from '../../system/git/diff.ts';
import { applyChange } from '../../system/git/fork.ts';
import { resolveCommit, treeOf } from '../../system/git/repository.ts';
import { bakeoffWarning } from '../bakeoff/merge-note.ts';
import { asIfFrom } from '../jobs/diff.ts';
import type { TaskSite } from '../jobs/site.ts';
import type { Status } from '../jobs/status.ts';
import { checkoutOf } from '../jobs/types.ts';
import { moveJob, unlessMoved } from '../jobs/write.ts';
import { baseTip } from '../workspaces/base.ts';
import { conflictStatus, withBlocker } from './blockers.ts';
import { mergeCard, type Offer } from './card.ts';
import { approveBySetting, openReview } from './review.ts';
import { verdictOn } from './reviewer.ts';
import { flagChanges } from './risky-files.ts';

/** Opens the merge decision on a change that has passed its check. */
export async function offerForReview(context: AgentContext, site: TaskSite, offer: Offer): Promise<unknown> {
  const { job, repo, workplace, settings } = site;
  const { from, commit, check } = offer;
  const known = {
    commit,
    diffSize: sizeOf(offer.files),
    check,
  };
  const verdict = settings.reviewer ? await verdictOn(context, site, settings.reviewer, offer) : undefined;
  if (verdict && 'pendingIn' in verdict) {
    const status: Status = { kind: 'with-reviewer', agent: settings.reviewer ?? '', threadId: verdict.pendingIn };
    return (
      isDeepStrictEqual(job.status, status) ||
      unlessMoved(context, job, (tx, now) => moveJob(tx, now, 'checking', { ...known, status }))
    );
  }

  const last = job.reviewed?.commit === commit ? job.reviewed.earlier : job.reviewed;
  const earlier =
    last?.commit && (await resolveCommit(repo, last.commit)) ? { from: last.from, commit: last.commit } : undefined;
  const since = earlier && (await changedFiles(repo, await asIfFrom(repo, earlier, from), commit));
  const [files, { conflicts }, flags] = await Promise.all([
    snapshotTree(workplace, from),
    baseTip(site).then((base) => applyChange(repo, offer, base)),
    flagChanges(site, offer),
  ]);
  const leftOut = files === (await treeOf(repo, commit)) ? [] : await changedFiles(repo, commit, files);
  const card = await mergeCard(context, site, { ...offer, flags, since, leftOut, verdict });
  const blocker = conflicts.length > 0 ? conflictStatus(job, conflicts) : undefined;
  return unlessMoved(context, job, async (tx, now) => {
    const reviewed = await openReview(tx, now, withBlocker(card, blocker), {
      ...known,
      reviewed: { from, commit, files, earlier, base: checkoutOf(job).base },
      status: blocker ?? { kind: 'ready', hasPassed: check?.passed },
    });
    const isContested = (await bakeoffWarning(tx.db, now)) !== undefined;
    const isInDoubt = flags.size > 0 || job.notes.length > 0 || check?.passed === false || verdict?.approves === false;
    const needsPerson = isContested || isInDoubt || now.needsReview || now.pull?.isOpen;
    if (settings.merge_on_done && !needsPerson) await approveBySetting(tx, reviewed, card);
  });
}
