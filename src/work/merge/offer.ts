import { isDeepStrictEqual } from 'node:util';
import type { AgentContext } from '../../core/agent-context.ts';
import { snapshotTree } from '../../system/git/checkpoints/snapshot.ts';
import { changedFiles, sizeOf } from '../../system/git/diff.ts';
import { applyChange } from '../../system/git/fork.ts';
import { resolveCommit, treeOf } from '../../system/git/repository.ts';
import { bakeoffWarning } from '../bakeoff/merge-note.ts';
import { asIfFrom } from '../jobs/diff.ts';
import { partsOf } from '../jobs/parts.ts';
import type { Status } from '../jobs/status.ts';
import { checkoutOf } from '../jobs/types.ts';
import { moveJob, unlessMoved } from '../jobs/write.ts';
import { isOnlyAdopted } from '../starting/no-agent.ts';
import { baseTip } from '../workspaces/base.ts';
import { conflictStatus, withBlocker } from './blockers.ts';
import { mergeCard, type Offer } from './card.ts';
import { combineChecks } from './check.ts';
import { approveBySetting, openReview } from './review.ts';
import { type Verdict, verdictOn } from './reviewer.ts';
import { flagChanges } from './risky-files.ts';

/** Opens the merge decision on a change that has passed its check. There is an offer for each repository, the job's own first. */
export async function offerForReview(context: AgentContext, offers: Offer[]): Promise<unknown> {
  const { site } = offers[0] as Offer;
  const { job } = site;
  // A later repository's hand-in may have added to them.
  job.notes = [...new Set(offers.flatMap((offer) => offer.site.job.notes))];
  const changed = offers.filter(({ files }) => files.length > 0);
  const check = combineChecks(offers.map((offer) => offer.check));
  const known = { diffSize: sizeOf(offers.flatMap(({ files }) => files)), check };
  const verdicts: Verdict[] = [];
  for (const { site: asking } of isOnlyAdopted(job) ? [] : changed) {
    const agent = asking.settings.reviewer;
    // One that several repositories name reads the whole change once.
    if (!agent || changed.find((offer) => offer.site.settings.reviewer === agent)?.site !== asking) continue;
    const verdict = await verdictOn(context, asking, agent, changed);
    if (!('pendingIn' in verdict)) {
      verdicts.push(verdict);
      continue;
    }
    const status: Status = { kind: 'with-reviewer', agent, threadId: verdict.pendingIn };
    return (
      isDeepStrictEqual(job.status, status) ||
      unlessMoved(context, job, (tx, now) => moveJob(tx, now, 'checking', { ...known, status }))
    );
  }

  const isAsBefore = offers.every(({ site, commit }) => site.job.reviewed?.commit === commit);
  const found = await Promise.all(offers.map((offer) => lookInto(offer, isAsBefore)));
  const card = await mergeCard(context, found, verdicts);
  const blocker = found.map((one) => one.blocker).find(Boolean);
  return unlessMoved(context, job, async (tx, now) => {
    const reviewed = await openReview(tx, now, withBlocker(card, blocker), {
      ...known,
      reviewed: found[0]?.reviewed,
      parts: Object.fromEntries(found.map((one) => [one.site.job.projectId, { reviewed: one.reviewed }])),
      status: blocker ?? { kind: 'ready', hasPassed: check?.passed, below: checkoutOf(now).stackedOn ?? undefined },
    });
    const isContested = (await bakeoffWarning(tx.db, now)) !== undefined;
    const { stackedOn, beginning } = checkoutOf(now);
    const isInDoubt =
      found.some(({ flags }) => flags.size > 0) ||
      job.notes.length > 0 ||
      // The earlier work may be half done, or somebody else's.
      beginning !== null ||
      check?.passed === false ||
      verdicts.some(({ approves }) => !approves);
    const needsPerson = isContested || isInDoubt || now.needsReview || partsOf(now).some(({ pull }) => pull?.isOpen);
    if (changed.every((offer) => offer.site.settings.merge_on_done) && !needsPerson && !stackedOn)
      await approveBySetting(tx, reviewed, card);
  });
}

/** What the card says of one repository's change, and what its decision rests on. */
async function lookInto(offer: Offer, isAsBefore: boolean) {
  const { site, from, commit } = offer;
  const { job, repo, workplace } = site;
  const last = isAsBefore ? job.reviewed?.earlier : job.reviewed;
  const earlier =
    last?.commit && (await resolveCommit(repo, last.commit)) ? { from: last.from, commit: last.commit } : undefined;
  const since = earlier && (await changedFiles(repo, await asIfFrom(repo, earlier, from), commit));
  const [files, { conflicts }, flags] = await Promise.all([
    snapshotTree(workplace, from),
    baseTip(site).then((base) => applyChange(repo, offer, base)),
    flagChanges(site, offer),
  ]);
  return {
    ...offer,
    flags,
    since,
    leftOut: files === (await treeOf(repo, commit)) ? [] : await changedFiles(repo, commit, files),
    blocker: conflicts.length > 0 ? conflictStatus(job, conflicts) : undefined,
    reviewed: { from, commit, files, earlier, base: checkoutOf(job).base },
  };
}
