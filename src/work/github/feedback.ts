import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card, roleOf } from '../../core/decisions/card.ts';
import { findOpen, openDecision } from '../../core/decisions/lifecycle.ts';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import { clipMiddle } from '../../lib/text/clip.ts';
import type { Tx } from '../../system/db/store.ts';
import { startWork } from '../conversations/start-work.ts';
import { decisionOf, getTask } from '../jobs/find.ts';
import type { Task } from '../jobs/types.ts';
import { updateJob } from '../jobs/write.ts';
import type { Pull } from '../tasks/tables.ts';
import type { Remark } from './remarks.ts';

const MOST_ROUNDS = 3;
const LONGEST = 50_000;

const textOf = (remarks: Remark[]) =>
  clipMiddle(remarks.map(({ name, text }) => `From ${name}:\n${text}`).join('\n\n'), LONGEST);
const seeing = (pull: Pull, ids: string[]): Pull => ({ ...pull, seen: [...pull.seen, ...ids] });

/** Gives the agent what it may hear unasked. The person is shown anything else first. */
export async function passOnRemarks(tx: Tx, job: Task, pull: Pull, remarks: Remark[]): Promise<void> {
  const trusted = remarks.filter(({ isTrusted }) => isTrusted);
  const idsOf = (some: Remark[]) => some.map(({ id }) => id);
  if (trusted.length > 0 && pull.rounds < MOST_ROUNDS) {
    const rounds = pull.rounds + 1;
    const updated = seeing({ ...pull, rounds }, idsOf(trusted));
    return sendBack(tx, job, updated, textOf(trusted), `round ${rounds} of ${MOST_ROUNDS}`);
  }
  if (remarks.length === 0 || (await findOpen(tx.db, decisionOf(job.id, 'feedback'))).length > 0) return;
  const why =
    trusted.length < remarks.length
      ? 'Not all of it is by members of the repository.'
      : `It has had ${MOST_ROUNDS} rounds already.`;
  const question = card({
    kind: 'feedback',
    title: `Send this from pull request #${pull.number} to the agent? ${why}`,
    body: textOf(remarks),
    editable: textOf(remarks),
    options: [
      { id: 'send', label: 'Send it', key: 'y', role: 'approve' },
      { id: 'ignore', label: 'Ignore it', key: 'n', role: 'deny' },
    ],
  });
  await openDecision(tx, { jobId: job.id, subject: idsOf(remarks).join(), card: question });
}

async function sendBack(tx: Tx, job: Task, pull: Pull, text: string, how: string): Promise<void> {
  const message = `Your pull request has feedback. Fix what it rightly finds, within the job's brief, and weaken no check.\n\n${frame([{ kind: 'feedback', name: pull.url, text }])}`;
  await startWork(tx, job, {
    pull,
    unsaid: [...job.unsaid, message],
    fixRounds: 0,
    status: { kind: 'fixing-feedback', how },
  });
}

export const feedbackDecision: DecisionKind = {
  async apply(tx, { jobId, subject, card: asked }, answer) {
    const job = await getTask(tx.db, jobId ?? '');
    const pull = seeing(job.pull as Pull, subject.split(','));
    if (roleOf(asked, answer) === 'approve') await sendBack(tx, job, pull, answer.edited ?? asked.body, 'sent by you');
    else await updateJob(tx, job, { pull });
  },
};
