import { and, eq, isNotNull } from 'drizzle-orm';
import { amount } from '../../core/config/schema.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { type Answer, type Card, card, roleOf } from '../../core/decisions/card.ts';
import { findUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import type { Cap } from '../../core/spend/caps.ts';
import { capRaises } from '../../core/spend/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { dollars, parseDollars } from '../../lib/text/quantities.ts';
import { dayOf } from '../../lib/time/periods.ts';
import type { Tx } from '../../system/db/store.ts';
import { getAgentJob } from '../jobs/find.ts';
import { cancelJob } from '../jobs/stop.ts';
import { ownerOf } from '../jobs/types.ts';
import { applyEdit } from '../tasks/edit.ts';
import { budgetsOfJob } from './job-caps.ts';

/** One amount of one cap. Once that amount changes, a decision about it is void. */
export const subjectOfCap = ({ key, limitUsd }: Cap) => `${key} at ${limitUsd}`;
const keyIn = (subject: string) => subject.replace(/ at \S+$/, '');
const isOfJob = (subject: string) => subject.startsWith('job ');

export function askAboutCap(cap: Cap): { subject: string; card: Card } {
  const { name, kind, limitUsd, spentUsd, liftsAt } = cap;
  const proposed = (Math.ceil(Math.max(limitUsd, spentUsd) * 150) / 100 || 1).toFixed(2);
  const waiting =
    kind === 'job'
      ? 'The job waits, with its files and its conversation.'
      : `${kind === 'day' ? 'All' : "The project's"} jobs wait, with their files and conversations.`;
  const lapses = liftsAt ? [`It starts afresh on ${dayOf(new Date(liftsAt))}, and a raise ends then.`] : [];
  return {
    subject: subjectOfCap(cap),
    card: card({
      kind: 'budget',
      title: `Raise ${name} to ${dollars(Number(proposed))}?`,
      body: [`${dollars(spentUsd)} of ${dollars(limitUsd)} is spent, estimates included.`, waiting, ...lapses].join(
        '\n',
      ),
      editable: proposed,
      options: [
        { id: 'raise', label: 'Raise it and go on', key: 'y', role: 'approve' },
        {
          id: 'stop',
          label: kind === 'job' ? 'Stop the job' : 'Stop the jobs that wait for it',
          description: 'The work is kept',
          key: 'n',
          role: 'deny',
        },
      ],
    }),
  };
}

export const budgetDecision: DecisionKind = {
  async verify(context, { jobId, subject, card: asked }, answer) {
    if (roleOf(asked, answer) !== 'approve' || answer.edited === undefined || !jobId) return;
    const caps = await budgetsOfJob(context, context.store.db, jobId);
    const spentUsd = caps.find(({ key }) => key === keyIn(subject))?.spentUsd ?? 0;
    if (raisedTo(asked, answer) <= spentUsd)
      throw new Refusal('invalid', `${dollars(spentUsd)} is spent already, so the new amount must be more than that.`);
  },

  async apply(tx, { jobId, runId, subject, card: asked }, answer) {
    const job = await getAgentJob(tx.db, ownerOf(await getAgentJob(tx.db, jobId ?? '')));
    if (roleOf(asked, answer) !== 'approve') return stopHeldJobs(tx, runId ?? '', subject);
    const usd = raisedTo(asked, answer).toFixed(10);
    if (isOfJob(subject)) await applyEdit(tx, job, { budgetUsd: usd });
    else {
      await tx.db
        .insert(capRaises)
        .values({ cap: keyIn(subject), usd })
        .onConflictDoUpdate({ target: capRaises.cap, set: { usd } });
      tx.emit({ jobId: null }, { type: 'queue.changed' });
    }
  },
};

function raisedTo({ editable }: Card, { edited }: Answer): number {
  const typed = edited ?? editable ?? '';
  const { data } = amount.safeParse(parseDollars(typed));
  if (data !== undefined) return data;
  throw new Refusal(
    'invalid',
    `${JSON.stringify(shorten(typed, 40))} is no amount. Give dollars up to a million, like 12.50.`,
  );
}

async function stopHeldJobs(tx: Tx, runId: string, subject: string): Promise<void> {
  const held = await findUnended(tx.db, and(eq(runs.state, 'queued'), isNotNull(runs.hold)));
  const asker = held.find(({ id }) => id === runId);
  const alike = held.filter(
    (run) =>
      run === asker ||
      (!isOfJob(subject) &&
        run.hold === asker?.hold &&
        (subject.startsWith('day ') || run.projectId === asker.projectId)),
  );
  for (const id of new Set(alike.map(({ ownerId, jobId }) => ownerId ?? jobId)))
    await cancelJob(tx, await getAgentJob(tx.db, id), { status: { kind: 'stopped', why: `by you: ${asker?.hold}` } });
}
