// A check that has ended with no result needs a person on GitHub, and would keep a pull request from merging for ever.

import { and, ne } from 'drizzle-orm';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card } from '../../core/decisions/card.ts';
import { findOpen, openDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Tx } from '../../system/db/store.ts';
import { decisionOf, getTask } from '../jobs/find.ts';
import type { Task } from '../jobs/types.ts';
import { updateJob } from '../jobs/write.ts';
import { markSeen, namePulls, publishedParts } from './pulls.ts';

export interface Stopped {
  id: string;
  /** Its pull request's address. */
  url: string;
  text: string;
}

/** Kept apart from the ids of failures, since a check that is let run can still fail. */
const markOf = ({ id }: { id: string }) => `stopped ${id}`;

export async function tellOfStoppedChecks(tx: Tx, job: Task, stopped: Stopped[]): Promise<void> {
  const published = publishedParts(job);
  const unseen = stopped.filter((one) => !published.some(({ pull }) => pull.seen.includes(markOf(one))));
  const subject = unseen.map(markOf).join();
  const own = decisionOf(job.id, 'checks');
  await voidDecisions(tx, and(own, ne(decisions.subject, subject)), 'the checks have changed');
  if (unseen.length === 0 || (await findOpen(tx.db, own)).length > 0) return;
  const sources = published.filter(({ pull }) => unseen.some(({ url }) => url === pull.url));
  const urls = sources.map(({ pull }) => pull.url).join(' ');
  const told = card({
    kind: 'checks',
    title: `Checks of ${namePulls(sources)} have stopped with no result`,
    body: [...unseen.map(({ text }) => text), `Approve them or run them again on GitHub: ${urls}`].join('\n\n'),
    options: [{ id: 'dismiss', label: 'Dismiss', key: 'y', role: 'approve' }],
  });
  await openDecision(tx, { jobId: job.id, subject, card: told });
}

export const checksDecision: DecisionKind = {
  async apply(tx, { jobId, subject }) {
    const job = await getTask(tx.db, jobId ?? '');
    await updateJob(tx, job, markSeen(job, subject.split(',')));
  },
};
