// A routine that has failed, or whose agent was refused something, has one card until a later run goes well.
import { and, desc, eq } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { type Card, card, type Option } from '../../core/decisions/card.ts';
import { amendDecision, findOpen, openDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { startReconciler } from '../../core/reconciler.ts';
import { Refusal } from '../../lib/refusal.ts';
import { firstLine, shortenByWords } from '../../lib/text/clip.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { retryJob } from '../../work/conversations/resume.ts';
import { decisionOf, getAgentJob } from '../../work/jobs/find.ts';
import { ACTIVE_STATES, type JobState } from '../../work/jobs/states.ts';
import { type FiringView, lastRunOf } from './history.ts';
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
    alsoOn: ['routine.fired', 'routine.changed', 'workflows.read', 'workflows.changed'],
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
  const last = await lastRunOf(db, routineId);
  if (!last || last.outcome === 'due' || ACTIVE_STATES.includes(last.outcome as JobState)) return undefined;
  // A job that the person has taken up has a card of its own.
  const hasOwnCard = (await findOpen(db, decisionOf(last.jobId ?? '', 'failed'))).length > 0;
  const due = hasOwnCard ? undefined : cardFor(routine, last);
  if (!due) return open && ((tx) => voidDecisions(tx, about(routineId), 'the routine has run again'));
  if (open)
    return open.card.owner?.occasion === last.id && open.card.body === due.body
      ? undefined
      : (tx) => amendDecision(tx, open, due);
  const [answered] = await db
    .select({ card: decisions.card })
    .from(decisions)
    .where(and(about(routineId), eq(decisions.state, 'answered')))
    .orderBy(desc(decisions.createdAt))
    .limit(1);
  if (answered?.card.owner?.occasion === last.id) return undefined;
  return (tx) => openDecision(tx, { jobId: null, subject: routineId, card: due });
}

function cardFor({ name, kind, projectId, askSeconds }: Routine, last: FiringView): Card | undefined {
  const hasFailed = last.outcome === 'failed';
  const canRetry = hasFailed && last.jobId && (kind === 'task' || kind === 'workflow');
  const retry: Option = { id: 'retry', label: 'Retry its job', description: 'It goes on with the files that it has' };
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
      ? shortenByWords(`The routine has failed: ${firstLine(cause)}`, 200)
      : "The routine's agent was refused something.",
    owner: { projectId, title: name, occasion: last.id },
    sections: [
      ...(hasFailed && cause !== firstLine(cause)
        ? [{ kind: 'code' as const, text: shortenByWords(cause, 4000) }]
        : []),
      ...(refusals.length > 0 ? [{ kind: 'code' as const, text: refusals.slice(0, LISTED_REFUSALS).join('\n') }] : []),
      ...(last.report
        ? [{ kind: 'summary' as const, heading: 'Its report', text: shortenByWords(last.report, 4000) }]
        : []),
    ],
    options: [
      ...(mayAsk ? [ask] : []),
      again,
      ...(canRetry ? [retry] : []),
      { id: 'dismiss', label: 'Dismiss', key: 'y', role: 'approve' },
    ],
  });
}

export const routineDecision: DecisionKind = {
  async slowEffect(context, { card: { owner } }, { options: [choice] }) {
    if (choice !== 'retry') return undefined;
    const { db } = context.store;
    const [firing] = await db
      .select()
      .from(firings)
      .where(eq(firings.id, owner?.occasion ?? ''));
    const job = await getAgentJob(db, firing?.jobId ?? '');
    return (record) => retryJob(context, job, undefined, {}, record);
  },

  async apply(tx, { subject }, { options: [choice] }) {
    if (choice === 'dismiss') return;
    const [routine] = await tx.db.select().from(routines).where(eq(routines.id, subject));
    if (!routine) throw new Refusal('missing', 'The routine was removed meanwhile.');
    if (choice === 'ask') await updateRoutine(tx.db, routine.id, { askSeconds: ASK_MINUTES * 60 });
    await addFiring(tx, routine, { dueAt: new Date(), cause: 'hand', state: 'due' });
    tx.emit({ jobId: null }, { type: 'routine.changed', name: routine.name });
  },
};
