import { and, eq, inArray, isNotNull, ne } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card } from '../../core/decisions/card.ts';
import { findOpen, openDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { startReconciler } from '../../core/reconciler.ts';
import type { Tx } from '../../system/db/store.ts';
import { pickJob, rivalsOf } from '../board/pick.ts';
import { getTask } from '../jobs/find.ts';
import { ENDED_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';
import { tasks } from '../tasks/tables.ts';
import { contendersOf } from './compare.ts';
import { describeContender } from './describe.ts';

const isPick = eq(decisions.kind, 'pick');

/** Asks for the pick of each bake-off whose jobs have all come to rest. */
export function startBakeoffs(context: Context): Stoppable {
  const { store } = context;
  return startReconciler(context, {
    name: 'bake-offs',
    wakesOn: ['queued', 'waiting', 'checking', 'review', ...ENDED_STATES],
    async findDue() {
      const inReview = await store.db
        .selectDistinct({ id: tasks.bakeoff })
        .from(jobs)
        .innerJoin(tasks, eq(tasks.id, jobs.id))
        .where(and(eq(jobs.state, 'review'), isNotNull(tasks.bakeoff)));
      return inReview.flatMap(({ id }) => id ?? []);
    },
    advance: (bakeoff) => store.transact((tx) => askForPick(tx, bakeoff)),
  });
}

async function askForPick(tx: Tx, bakeoff: string): Promise<void> {
  const all = await contendersOf(tx.db, bakeoff);
  const ready = all.filter(({ state }) => state === 'review');
  const [first] = ready;
  const isDue =
    first &&
    (await rivalsOf(tx.db, await getTask(tx.db, first.id))).length > 0 &&
    all.every(({ state }) => state === 'review' || ENDED_STATES.includes(state));
  const subject = isDue ? ready.map(({ id, commit }) => `${id} ${commit}`).join() : '';
  const ids = all.map(({ id }) => id);
  const asked = and(isPick, inArray(decisions.jobId, ids));
  await voidDecisions(tx, and(asked, ne(decisions.subject, subject)), 'the bake-off has changed');
  if (!isDue || (await findOpen(tx.db, asked)).length > 0) return;

  const question = card({
    kind: 'pick',
    title: 'Which one becomes the job? The others are discarded.',
    body: all.map(describeContender).join('\n'),
    options: ready.map(({ id, name }) => ({ id, label: `${id} ${name}` })),
  });
  await openDecision(tx, { jobId: first.id, subject, card: question });
}

export const pickDecision: DecisionKind = {
  apply: async (tx, _decision, { options: [id = ''] }) => pickJob(tx, await getTask(tx.db, id)),
};
