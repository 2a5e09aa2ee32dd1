import { and, eq } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import { shorten } from '../../lib/text/clip.ts';
import { oneLine } from '../../lib/text/visible.ts';
import { startsWith, theOnly } from '../../system/db/by-prefix.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import type { AgentContext } from '../agent-context.ts';
import type { Context } from '../context.ts';
import { type Answer, describeAnswer, gistOf } from './card.ts';
import { type Choice, requireNote, toAnswer } from './choose.ts';
import { type Answerer, findOpen, isOpen, recordAnswer } from './lifecycle.ts';
import { type Decision, decisions } from './tables.ts';

/** What one kind of decision does with its answer. */
export interface DecisionKind {
  /** Voids the decision if what it names has changed since it was opened. */
  verify?(context: Context, decision: Decision, answer: Answer): Promise<void>;
  /** Commits together with the answer. */
  apply(tx: Tx, decision: Decision, answer: Answer): Promise<void>;
  /** In place of `apply`, for an answer whose effect begins with slow work. Undefined for any other. */
  slowEffect?(context: AgentContext, decision: Decision, answer: Answer): Promise<SlowEffect | undefined>;
}

/** It must call `record` in the transaction that stores the effect, and before that. */
export type SlowEffect = (record: (tx: Tx) => Promise<void>) => Promise<unknown>;

export async function answerDecision(
  context: AgentContext,
  kind: DecisionKind,
  decision: Decision,
  choice: Choice,
  by: Answerer,
) {
  if (decision.state !== 'open') throw tooLate(decision);
  const answer = toAnswer(decision.card, choice);
  await kind.verify?.(context, decision, answer);
  let answered = decision;
  async function record(tx: Tx): Promise<void> {
    const now = await findDecision(tx.db, decision.id);
    // A card may gain an option meanwhile. That changes their numbers, but the answer has their names by now.
    const isRenumbered =
      !now.card.isRevised && answer.options.every((id) => now.card.options.some((option) => option.id === id));
    const { digest } = isRenumbered ? now : decision;
    const isAsRead = and(eq(decisions.id, decision.id), eq(decisions.digest, digest), isOpen);
    const stored = await recordAnswer(tx, isAsRead, answer, by);
    if (!stored) throw tooLate(await findDecision(tx.db, decision.id));
    answered = stored;
  }
  const slowEffect = await kind.slowEffect?.(context, decision, answer);
  if (slowEffect) await slowEffect(record);
  else {
    requireNote(decision.card, answer);
    await context.store.transact((tx) => record(tx).then(() => kind.apply(tx, answered, answer)));
  }
  return answered;
}

/** A prefix means the open decision, however many closed ones share it. */
export async function findDecision(db: Db, prefix: string): Promise<Decision> {
  const open = await findOpen(db, startsWith(decisions.id, prefix));
  const found =
    open.length > 0 ? open : await db.select().from(decisions).where(startsWith(decisions.id, prefix)).limit(5);
  const ofJob = found.length > 0 ? [] : await findOpen(db, startsWith(decisions.jobId, prefix));
  if (ofJob.length > 0) {
    // A job's id must not stand for a decision: its request may have been replaced since the person read it.
    const listed = ofJob.map(({ id, card }) => `  ${id}  ${oneLine(shorten(gistOf(card), 100))}`);
    throw new Refusal(
      'missing',
      [`"${prefix}" is a job. Name its decision instead:`, ...listed, 'See: muxcrew inbox'].join('\n'),
    );
  }
  return theOnly(found, 'decision', prefix, 'muxcrew inbox');
}

export const changedSinceRead = (id: string) =>
  new Refusal(
    'conflict',
    `Decision ${id} is not what you have read, so nothing was done. Read it again: muxcrew inbox`,
  );

function tooLate({ id, state, card, answer, answeredBy, answeredVia, voidReason }: Decision): Refusal {
  if (state === 'open') return changedSinceRead(id);
  return new Refusal(
    'conflict',
    answer
      ? `Decision ${id} was already answered by ${answeredBy} (${answeredVia}): ${describeAnswer(card, answer)}`
      : `Decision ${id} is void: ${voidReason}. See: muxcrew inbox`,
  );
}
