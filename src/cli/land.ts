import { Refusal } from '../refusal.ts';
import { printable } from '../text/printable.ts';
import type { Job, Session } from './session.ts';
import { renderOutcome } from './views/job.ts';
import { watchJob } from './watch.ts';

/** Approves a job's merge decision, and waits until it has landed or, if that is what is wanted, has its pull request. */
export async function landJob(session: Session, id: string, asPullRequest = false): Promise<void> {
  let lastReason: string | null = null;
  function onJob({ state, reason }: Job): void {
    if (state === 'merging' && reason && reason !== lastReason) session.tell(session.paint.dim(printable(reason)));
    lastReason = reason;
  }
  const approved = await session.call('jobs.merge', { id, asPullRequest, env: session.env });
  const job = await watchJob(session, approved, ({ state, cleanup }) => state !== 'merging' && cleanup !== 'due', {
    onJob,
  });
  const isPublished =
    job.pullRequest?.isOpen && job.state === 'review' && job.decisions.every(({ kind }) => kind !== 'merge');
  await session.print(job, () => (job.landed || isPublished ? renderOutcome(job, session.paint) : ''));
  if (job.landed || (asPullRequest && isPublished)) return;
  const missed = asPullRequest ? 'was not published' : 'did not land';
  throw new Refusal(
    'conflict',
    `Job ${job.id} ${missed}, and is ${job.state === 'review' ? 'back in review' : job.state}: ${job.reason}`,
  );
}
