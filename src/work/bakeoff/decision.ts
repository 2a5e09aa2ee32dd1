import { and, eq, inArray, isNotNull, ne } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { findOpen, openDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { startReconciler } from '../../core/reconciler.ts';
import { digestOf } from '../../lib/digest.ts';
import type { Tx } from '../../system/db/store.ts';
import { discardRivals, findWinner, isInTheRunning, jobsOfBakeoff, pickJob } from '../board/pick.ts';
import { getTask } from '../jobs/find.ts';
import { ENDED_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';
import type { Task } from '../jobs/types.ts';
import { noteOnJob, updateJob } from '../jobs/write.ts';
import { tasks } from '../tasks/tables.ts';
import { ALSO, latePickCard, pickCard } from './cards.ts';
import { contendersOf } from './compare.ts';
import { updateMergeCard } from './merge-note.ts';

/** It does no more by itself. One that waits for a message has a card of its own, and need not get one. */
const isAtRest = ({ state, statusKind }: Task) =>
  state === 'review' || ENDED_STATES.includes(state) || statusKind === 'asks-reply' || statusKind === 'interrupted';

/** Asks for the pick of each bake-off whose jobs have all come to rest. */
export function startBakeoffs(context: Context): Stoppable {
  const { store } = context;
  return startReconciler(context, {
    name: 'bake-offs',
    wakesOn: ['backlog', 'queued', 'running', 'waiting', 'checking', 'review', 'merging', ...ENDED_STATES],
    async findDue() {
      const inReview = await store.db
        .selectDistinct({ id: tasks.bakeoff })
        .from(jobs)
        .innerJoin(tasks, eq(tasks.id, jobs.id))
        .where(and(eq(jobs.state, 'review'), isNotNull(tasks.bakeoff)));
      return inReview.flatMap(({ id }) => id ?? []);
    },
    advance: (bakeoff) => store.transact((tx) => updateCards(tx, bakeoff)),
  });
}

async function updateCards(tx: Tx, bakeoff: string): Promise<void> {
  const all = await jobsOfBakeoff(tx.db, bakeoff);
  const winner = await findWinner(tx.db, all);
  const running = all.filter((one) => isInTheRunning(one) && one !== winner?.job);
  const ready = running.filter(({ state }) => state === 'review');
  for (const job of all) if (job.state === 'review') await updateMergeCard(tx, job);

  const [first] = ready;
  const isDue = first && (winner ? winner.job.state !== 'merging' : running.length > 1 && all.every(isAtRest));
  const content = [
    winner?.job.id,
    winner?.how,
    running.map(({ id }) => id),
    ready.map(({ id, commit }) => [id, commit]),
  ];
  const subject = isDue ? digestOf(content) : '';
  const asked = and(
    eq(decisions.kind, 'pick'),
    inArray(
      decisions.jobId,
      all.map(({ id }) => id),
    ),
  );
  await voidDecisions(tx, and(asked, ne(decisions.subject, subject)), 'the bake-off has changed');
  if (!isDue || (await findOpen(tx.db, asked)).length > 0) return;

  const contenders = await contendersOf(tx.db, bakeoff);
  const offered = contenders.filter(({ id }) => ready.some((one) => one.id === id));
  const card = winner
    ? latePickCard(contenders, all, offered, winner, running.length)
    : pickCard(contenders, all, offered);
  await openDecision(tx, { jobId: first.id, subject, card });
}

export const pickDecision: DecisionKind = {
  async apply(tx, { card }, { options: [choice = ''] }) {
    const job = await getTask(tx.db, choice.replace(ALSO, ''));
    const isLate = card.options.some(({ id }) => id.startsWith(ALSO));
    if (choice.startsWith(ALSO)) await leaveBakeoff(tx, job);
    else await (isLate ? discardRivals : pickJob)(tx, job);
    if (job.bakeoff) await updateCards(tx, job.bakeoff);
  },
};

async function leaveBakeoff(tx: Tx, job: Task): Promise<void> {
  await updateMergeCard(tx, await updateJob(tx, job, { bakeoff: null }));
  noteOnJob(tx, job.id, 'It has left its bake-off, to land beside the one that was picked.');
  tx.emit({ jobId: job.id }, { type: 'job.edited' });
}
