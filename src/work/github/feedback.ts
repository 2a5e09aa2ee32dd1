import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card, roleOf } from '../../core/decisions/card.ts';
import { findOpen, openDecision } from '../../core/decisions/lifecycle.ts';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import { clipMiddle } from '../../lib/text/clip.ts';
import type { Tx } from '../../system/db/store.ts';
import { startWork } from '../conversations/start-work.ts';
import { decisionOf, getTask } from '../jobs/find.ts';
import type { Task } from '../jobs/types.ts';
import { type JobChange, updateJob } from '../jobs/write.ts';
import { markSeen, namePulls, publishedParts } from './pulls.ts';
import type { Remark } from './remarks.ts';

const MOST_ROUNDS = 3;
const LONGEST = 50_000;

const textOf = (remarks: Remark[]) =>
  clipMiddle(remarks.map(({ name, text }) => `From ${name}:\n${text}`).join('\n\n'), LONGEST);

/** Gives the agent what it may hear unasked. The person is shown anything else first. */
export async function passOnRemarks(tx: Tx, job: Task, found: Remark[]): Promise<void> {
  const published = publishedParts(job);
  const remarks = found.filter(({ id }) => !published.some(({ pull }) => pull.seen.includes(id)));
  const trusted = remarks.filter(({ isTrusted }) => isTrusted);
  const idsOf = (some: Remark[]) => some.map(({ id }) => id);
  const rounds = 1 + Math.max(...published.map(({ pull }) => pull.rounds));
  if (trusted.length > 0 && rounds <= MOST_ROUNDS) {
    const seen = markSeen(job, idsOf(trusted), { rounds });
    return sendBack(tx, job, seen, textOf(trusted), `round ${rounds} of ${MOST_ROUNDS}`);
  }
  if (remarks.length === 0 || (await findOpen(tx.db, decisionOf(job.id, 'feedback'))).length > 0) return;
  const why =
    trusted.length < remarks.length
      ? 'Not all of it is by members of the repository.'
      : `It has had ${MOST_ROUNDS} rounds already.`;
  const sources = published.filter(({ pull }) => remarks.some(({ url }) => url === pull.url));
  const question = card({
    kind: 'feedback',
    title: `Send this from ${namePulls(sources)} to the agent? ${why}`,
    body: textOf(remarks),
    editable: textOf(remarks),
    options: [
      { id: 'send', label: 'Send it', key: 'y', role: 'approve' },
      { id: 'ignore', label: 'Ignore it', key: 'n', role: 'deny' },
    ],
  });
  await openDecision(tx, { jobId: job.id, subject: idsOf(remarks).join(), card: question });
}

async function sendBack(tx: Tx, job: Task, seen: JobChange, text: string, how: string): Promise<void> {
  const name = publishedParts(job)
    .map(({ pull }) => pull.url)
    .join(', ');
  const message = `Your pull request has feedback. Fix what it rightly finds, within the job's brief, and weaken no check.\n\n${frame([{ kind: 'feedback', name, text }])}`;
  await startWork(tx, job, {
    ...seen,
    unsaid: [...job.unsaid, message],
    fixRounds: 0,
    status: { kind: 'fixing-feedback', how },
  });
}

export const feedbackDecision: DecisionKind = {
  async apply(tx, { jobId, subject, card: asked }, answer) {
    const job = await getTask(tx.db, jobId ?? '');
    const seen = markSeen(job, subject.split(','));
    if (roleOf(asked, answer) === 'approve') await sendBack(tx, job, seen, answer.edited ?? asked.body, 'sent by you');
    else await updateJob(tx, job, seen);
  },
};
