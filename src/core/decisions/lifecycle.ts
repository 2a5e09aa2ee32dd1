import { and, desc, eq, type SQL } from 'drizzle-orm';
import { digestOf } from '../../lib/digest.ts';
import { newId } from '../../lib/ids.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { type Answer, type Card, describeAnswer } from './card.ts';
import { type Decision, decisions } from './tables.ts';

export interface Answerer {
  name: string;
  surface: string;
}

export const isOpen = eq(decisions.state, 'open');

export async function openDecision(tx: Tx, content: Pick<Decision, 'jobId' | 'subject' | 'card'> & { runId?: string }) {
  const { card, subject } = content;
  const row = { ...content, id: newId(), kind: card.kind, digest: digestOf([subject, card]) };
  await tx.db.insert(decisions).values(row);
  tx.emit(row, { type: 'decision.opened', decisionId: row.id, kind: card.kind });
}

/** Brings the options or the news on an open card up to date. The digest changes only if an option's number does. */
export async function amendDecision(tx: Tx, decision: Decision, card: Card): Promise<void> {
  if (JSON.stringify(card) === JSON.stringify(decision.card)) return;
  const isRenumbered = decision.card.options.some(({ id }, index) => card.options[index]?.id !== id);
  const digest = isRenumbered ? digestOf([decision.subject, card]) : decision.digest;
  await tx.db.update(decisions).set({ card, digest }).where(eq(decisions.id, decision.id));
  tx.emit(decision, { type: 'decision.changed', decisionId: decision.id, kind: decision.kind });
}

/** Gives an open decision other content. It keeps its id, so that what a person is typing at its card stays there. */
export async function reviseDecision(tx: Tx, decision: Decision, content: Pick<Decision, 'subject' | 'card'>) {
  const [subject, card] = [content.subject, { ...content.card, isRevised: true }];
  await tx.db
    .update(decisions)
    .set({ subject, card, digest: digestOf([subject, card]) })
    .where(eq(decisions.id, decision.id));
  tx.emit(decision, { type: 'decision.changed', decisionId: decision.id, kind: decision.kind });
}

/** Stores an answer on the decision that `which` selects. With `isOpen` in it, the first answer wins. */
export async function recordAnswer(
  tx: Tx,
  which: SQL | undefined,
  answer: Answer,
  by: Answerer,
): Promise<Decision | undefined> {
  const [decision] = await tx.db
    .update(decisions)
    .set({
      state: 'answered',
      answer,
      answeredBy: by.name,
      answeredVia: by.surface,
      voidReason: null,
      closedAt: new Date(),
    })
    .where(which)
    .returning();
  if (!decision) return undefined;
  const summary = describeAnswer(decision.card, answer);
  tx.emit(decision, {
    type: 'decision.answered',
    decisionId: decision.id,
    kind: decision.kind,
    summary,
    by: by.name,
    via: by.surface,
  });
  return decision;
}

export async function voidDecisions(tx: Tx, which: SQL | undefined, reason: string): Promise<void> {
  const voided = await tx.db
    .update(decisions)
    .set({ state: 'void', voidReason: reason, closedAt: new Date() })
    .where(and(isOpen, which))
    .returning({ id: decisions.id, kind: decisions.kind, jobId: decisions.jobId, runId: decisions.runId });
  for (const one of voided) tx.emit(one, { type: 'decision.voided', decisionId: one.id, kind: one.kind, reason });
}

/** Notes on a job's latest answered decision of one kind what came of it. */
export async function recordOutcome(tx: Tx, jobId: string, kind: string, outcome: string): Promise<void> {
  const [latest] = await tx.db
    .select({ id: decisions.id })
    .from(decisions)
    .where(and(eq(decisions.jobId, jobId), eq(decisions.kind, kind), eq(decisions.state, 'answered')))
    .orderBy(desc(decisions.createdAt))
    .limit(1);
  if (!latest) return;
  await tx.db.update(decisions).set({ outcome }).where(eq(decisions.id, latest.id));
  tx.emit({ jobId }, { type: 'decision.settled', decisionId: latest.id, kind, outcome });
}

export function findOpen(db: Db, which?: SQL): Promise<Decision[]> {
  return db.select().from(decisions).where(and(isOpen, which)).orderBy(decisions.createdAt);
}
