// A routine that has failed, or whose agent was refused something, has one card until a later run goes well.
import { and, eq, gt } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { type Card, card, type Option } from '../../core/decisions/card.ts';
import { amendDecision, findOpen, openDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { startReconciler } from '../../core/reconciler.ts';
import { Refusal } from '../../lib/refusal.ts';
import { firstLine, shorten } from '../../lib/text/clip.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { ACTIVE_STATES, type JobState } from '../../work/jobs/states.ts';
import { type FiringView, historyOf } from './history.ts';
import { updateRoutine } from './save.ts';
import { addFiring } from './scheduler.ts';
import { firings, type Routine, routines } from './tables.ts';

const KIND = 'routine';
const ASK_MINUTES = 30;
const LISTED_REFUSALS = 10;
const about = (routineId: string) => and(eq(decisions.kind, KIND), eq(decisions.subject, routineId));

export function startRoutineCards(context: Context): Stoppable {
  const { store } = context;
  return startReconciler(context, {
    name: 'routine cards',
    wakesOn: ['done', 'failed', 'review', 'cancelled'],
    alsoOn: ['routine.fired', 'routine.changed', 'workflows.read'],
    async findDue() {
      const [known, open] = await Promise.all([
        store.db.select({ id: routines.id }).from(routines),
        findOpen(store.db, eq(decisions.kind, KIND)),
      ]);
      return [...known.map(({ id }) => id), ...open.map(({ subject }) => subject)];
    },
    async advance(routineId) {
      // Nearly always there is nothing to do, and that is found out without holding up the writers.
      if (await findUpdate(store.db, routineId))
        await store.transact(async (tx) => (await findUpdate(tx.db, routineId))?.(tx));
    },
  });
}

async function findUpdate(db: Db, routineId: string): Promise<((tx: Tx) => Promise<void>) | undefined> {
  const [[routine], [open]] = await Promise.all([
    db.select().from(routines).where(eq(routines.id, routineId)),
    findOpen(db, about(routineId)),
  ]);
  if (!routine) return open && ((tx) => voidDecisions(tx, about(routineId), 'the routine was removed'));
  const [last] = await historyOf(db, routineId, 1, { withSkipped: false });
  if (!last || last.outcome === 'due' || ACTIVE_STATES.includes(last.outcome as JobState)) return undefined;
  const due = cardFor(routine, last);
  if (!due) return open && ((tx) => voidDecisions(tx, about(routineId), 'the routine has run again'));
  if (open)
    return open.card.body === due.body && open.card.title === due.title
      ? undefined
      : (tx) => amendDecision(tx, open, due);
  const began = db.select({ at: firings.createdAt }).from(firings).where(eq(firings.id, last.id));
  const wasAnswered = await db.$count(
    decisions,
    and(about(routineId), eq(decisions.state, 'answered'), gt(decisions.closedAt, began)),
  );
  return wasAnswered ? undefined : (tx) => openDecision(tx, { jobId: null, subject: routineId, card: due });
}

function cardFor({ name, kind, projectId, askSeconds }: Routine, last: FiringView): Card | undefined {
  // A job that fails has a card of its own.
  const hasFailed = last.outcome === 'failed' && (!last.jobId || (kind !== 'task' && kind !== 'workflow'));
  const refusals = [...new Set(last.refusals)];
  if (!hasFailed && refusals.length === 0) return undefined;
  const cause = last.reason ?? '';
  const again: Option = { id: 'again', label: 'Run it again', key: 'r', isHarmless: true };
  const ask: Option = {
    id: 'ask',
    label: 'Run it again, and let it ask',
    description: `From now on a request waits ${ASK_MINUTES} minutes for you`,
  };
  const mayAsk = refusals.length > 0 && askSeconds === null && kind !== 'workflow';
  return card({
    kind: KIND,
    title: hasFailed
      ? shorten(`The routine has failed: ${firstLine(cause)}`, 200)
      : "The routine's agent was refused something.",
    owner: { projectId, title: name },
    sections: [
      ...(hasFailed && cause !== firstLine(cause) ? [{ kind: 'code' as const, text: shorten(cause, 4000) }] : []),
      ...(refusals.length > 0 ? [{ kind: 'code' as const, text: refusals.slice(0, LISTED_REFUSALS).join('\n') }] : []),
      ...(last.report ? [{ kind: 'summary' as const, heading: 'Its report', text: shorten(last.report, 4000) }] : []),
    ],
    options: [...(mayAsk ? [ask] : []), again, { id: 'dismiss', label: 'Dismiss', key: 'y', role: 'approve' }],
  });
}

export const routineDecision: DecisionKind = {
  async apply(tx, { subject }, { options: [choice] }) {
    if (choice === 'dismiss') return;
    const [routine] = await tx.db.select().from(routines).where(eq(routines.id, subject));
    if (!routine) throw new Refusal('missing', 'The routine was removed meanwhile.');
    if (choice === 'ask') await updateRoutine(tx.db, routine.id, { askSeconds: ASK_MINUTES * 60 });
    await addFiring(tx, routine, { dueAt: new Date(), cause: 'hand', state: 'due' });
    tx.emit({ jobId: null }, { type: 'routine.changed', name: routine.name });
  },
};
