// What becomes of a job as its pull requests are merged or closed.
import type { Tx } from '../../system/db/store.ts';
import { getTask } from '../jobs/find.ts';
import { baseOf, partsOf, spansRepositories } from '../jobs/parts.ts';
import type { Status } from '../jobs/status.ts';
import { cancelJob } from '../jobs/stop.ts';
import { checkoutOf, type Task } from '../jobs/types.ts';
import { moveJob, updateCheckout, updateJob } from '../jobs/write.ts';
import { ofRepository, publishedParts } from './pulls.ts';

/** It has pushed nothing to the pull request that it continues, and has no other repository. */
export const isOnlyRead = (job: Task) =>
  Boolean(job.pull?.continued && !job.pull.continued.hasPushed) && !spansRepositories(job);

/** Ends a job that has no pull request open, and returns whether it has. `before` is the job before the last look. */
export async function endIfOver(tx: Tx, before: Task, job: Task): Promise<boolean> {
  const published = publishedParts(job);
  if (published.length === 0 || published.some(({ pull }) => pull.isOpen)) return false;
  const closed = published.find(({ pull }) => !pull.mergedAs);
  if (closed) {
    await noteMerges(tx, job);
    const status: Status = {
      kind: 'pull-closed',
      number: closed.pull.number,
      where: ofRepository(closed) || undefined,
    };
    // One that has been started again since is on its way to a new pull request.
    if (publishedParts(before).some(({ pull }) => pull.isOpen)) await cancelJob(tx, job, { status });
    else if (job.state === 'cancelled') await updateJob(tx, job, { status: job.status });
    return true;
  }
  if (isOnlyRead(job)) {
    await cancelJob(tx, job, { status: { kind: 'pull-merged' } });
    return true;
  }
  // Its change to another repository still waits for its pull request, or may be in the making.
  if (
    partsOf(job).some(({ pull, reviewed }) => !pull && (job.state !== 'review' || reviewed?.commit !== reviewed?.from))
  )
    return false;
  if (job.state !== 'review') await cancelJob(tx, job, { status: { kind: 'pull-merged' } });
  const parts = Object.fromEntries(published.map(({ projectId, pull }) => [projectId, { landing: pull.mergedAs }]));
  await moveJob(tx, await getTask(tx.db, job.id), 'done', {
    ...parts[job.projectId],
    parts,
    status: mergedStatus(job),
    cleanup: 'due',
  });
  return true;
}

/** From now on the change of a part that has merged begins after what it pushed, so that nothing is published twice. */
export async function noteMerges(tx: Tx, job: Task): Promise<void> {
  for (const part of publishedParts(job)) {
    const [{ mergedAs, pushed }, { landed, baseCommits }] = [part.pull, checkoutOf(part)];
    if (mergedAs && !landed.includes(mergedAs))
      await updateCheckout(tx, part, {
        landed: [...landed, mergedAs],
        landedWork: pushed,
        baseCommits: [...baseCommits, pushed],
      });
  }
}

/** `earlier` is what was said when it ended. Only which bases lack the merge can change after that. */
export function mergedStatus(job: Task, earlier?: Status | null): Status {
  const published = publishedParts(job);
  const lackingBase = published.flatMap((part) => (part.pull.isAwaited ? baseOf(part) : [])).join(' and ') || undefined;
  if (earlier?.kind === 'merged-on-github') return { ...earlier, lackingBase };
  const [first = { commit: '', number: 0 }, ...others] = published.map((part) => ({
    commit: part.pull.mergedAs ?? '',
    number: part.pull.number,
    where: ofRepository(part) || undefined,
  }));
  const isAsPushed = (part: Task & { pull: { pushed: string } }) =>
    part.commit === part.pull.pushed || (job.state === 'review' && !part.commit);
  return {
    kind: 'merged-on-github',
    ...first,
    ...(others.length > 0 && { others }),
    lackingBase,
    hasLaterWork: !published.every(isAsPushed),
  };
}
