import { and, eq } from 'drizzle-orm';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { describeAnswer, questionCard } from '../../core/decisions/card.ts';
import { openDecision } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Question } from '../../engines/contract.ts';
import type { Tx } from '../../system/db/store.ts';
import { tell } from '../../work/conversations/start-work.ts';
import { getAgentJob } from '../../work/jobs/find.ts';

const askedIn = (threadId: string, subject: string) =>
  and(eq(decisions.jobId, threadId), eq(decisions.subject, subject));

/** The questions belong to no run: the agent ends its turn, so that no process and no tool call waits for the person. */
export async function askQuestions(tx: Tx, threadId: string, callId: string, questions: Question[]): Promise<void> {
  if ((await tx.db.$count(decisions, askedIn(threadId, callId))) > 0) return;
  for (const question of questions)
    await openDecision(tx, { jobId: threadId, subject: callId, card: questionCard(question) });
}

/** The answers go to the agent together, with the last of them. */
export const threadQuestion: DecisionKind = {
  async apply(tx, { jobId, subject }) {
    const thread = await getAgentJob(tx.db, jobId ?? '');
    const asked = await tx.db.select().from(decisions).where(askedIn(thread.id, subject)).orderBy(decisions.createdAt);
    if (asked.some(({ state }) => state === 'open')) return;
    const lines = asked.map(
      ({ card, answer }) => `${card.title}\n→ ${(answer && describeAnswer(card, answer)) || 'no answer'}`,
    );
    await tell(tx, thread, lines.join('\n\n'));
  },
};
