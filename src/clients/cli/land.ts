import { editableOf } from '../../core/decisions/card.ts';
import { Refusal } from '../../lib/refusal.ts';
import { printable } from '../../lib/text/printable.ts';
import { pullsOf } from '../shared/job-extras.ts';
import { asTyped, editText } from './editor.ts';
import type { Job, Session } from './session.ts';
import { renderOutcome } from './views/job.ts';
import { isSettled, watchJob } from './watch.ts';

interface LandOptions {
  asPullRequest?: boolean;
  isDraft?: boolean;
  /** Makes the commit message, or the pull request's text, from the one on the card. */
  reword?(text: string): string;
  /** Opens that text in the person's editor. */
  edit?: boolean;
}

/** Approves a job's merge decision, and waits until it has landed or, if that is what is wanted, has its pull request. */
export async function landJob(session: Session, id: string, request: LandOptions = {}): Promise<void> {
  const { asPullRequest = false, isDraft } = request;
  let lastReason: string | null = null;
  function onJob({ state, reason }: Job): void {
    if (state === 'merging' && reason && reason !== lastReason) session.tell(session.paint.dim(printable(reason)));
    lastReason = reason;
  }
  const text = await chooseText(session, id, request);
  const approved = await session
    .call('jobs.merge', { id, asPullRequest, isDraft, ...text, env: session.env })
    .catch((error) => {
      // The editor's file is gone, and this is all that is left of the text.
      if (request.edit) session.tell(`You wrote:\n${printable(text?.message ?? '')}\n`);
      throw error;
    });
  const job = await watchJob(session, approved, (now) => now.state !== 'merging' && isSettled(now), {
    onJob,
  });
  const isPublished =
    pullsOf(job).some(({ isOpen }) => isOpen) &&
    job.state === 'review' &&
    job.decisions.every(({ kind }) => kind !== 'merge');
  await session.print(job, () => (job.landed || isPublished ? renderOutcome(job, session.paint) : ''));
  if (job.landed || (asPullRequest && isPublished)) return;
  const missed = asPullRequest ? 'was not published' : 'did not land';
  throw new Refusal(
    'conflict',
    `Job ${job.id} ${missed}, and is ${job.state === 'review' ? 'back in review' : job.state}: ${job.reason}`,
  );
}

/** The same for several, which are checked together. It fails if any of them has not landed. */
export async function landJobs(session: Session, ids: string[]): Promise<void> {
  const approvals = await session.call('jobs.mergeSeveral', { ids, env: session.env });
  const jobs: Job[] = [];
  const misses: string[] = [];
  let lastReason: string | null = null;
  function onJob({ id, state, reason }: Job): void {
    if (state === 'merging' && reason && reason !== lastReason)
      session.tell(session.paint.dim(`${id}: ${printable(reason)}`));
    lastReason = reason;
  }
  for (const { id, refusal } of approvals) {
    const job = await watchJob(session, await session.call('jobs.get', { id }), ({ state }) => state !== 'merging', {
      onJob,
    });
    jobs.push(job);
    const isPublished =
      job.state === 'review' && pullsOf(job).some(({ isOpen }) => isOpen) && job.decisions.length === 0;
    if (refusal || (job.state !== 'done' && !isPublished))
      misses.push(refusal ?? `Job ${id} did not land: ${job.reason}`);
  }
  const landed = jobs.filter(({ state }) => state === 'done');
  await session.print(jobs, () => landed.map((job) => renderOutcome(job, session.paint)).join('\n'));
  if (misses.length > 0) throw new Refusal('conflict', misses.join('\n'));
}

async function chooseText(session: Session, id: string, { asPullRequest, reword, edit }: LandOptions) {
  if (!reword && !edit) return undefined;
  const decision = (await session.call('jobs.get', { id })).decisions.find(({ kind }) => kind === 'merge');
  const option = decision?.options.find((one) => (asPullRequest ? one.id === 'pr' : one.role === 'approve'));
  const shown = decision ? editableOf(decision, option) : null;
  const text = reword?.(shown ?? '') ?? shown ?? '';
  // Where there is nothing to edit, the daemon says why.
  const message =
    edit && shown !== null
      ? asTyped(await editText(session, text, asPullRequest ? 'pull-request.md' : 'message.txt'))
      : text;
  return { message, decisionId: decision?.id };
}
