import { z } from 'zod';
import { Refusal } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import { defineOperation, inputs } from '../api/operation.ts';
import { answerDecision, changedSinceRead, type DecisionKind, findDecision } from './answer.ts';
import { roleOf, shortDigest } from './card.ts';
import { toAnswer } from './choose.ts';
import type { Decision } from './tables.ts';
import { type DecisionView, decisionView } from './view.ts';

const LONGEST_ANSWER = 1_000_000;

const isDigestOf = ({ digest }: Decision, given: string) => given === digest || given === shortDigest(digest);

export function decisionOperations(
  viewDecisions: (db: Db, decisions: Decision[]) => Promise<DecisionView[]>,
  kinds: Record<string, DecisionKind>,
) {
  return {
    'decisions.get': defineOperation({
      summary: 'Read one decision, open or closed',
      input: z.strictObject({ id: inputs.id }),
      output: decisionView,
      handle: async ({ store: { db } }, { id }) =>
        (await viewDecisions(db, [await findDecision(db, id)]))[0] as DecisionView,
    }),

    'decisions.answer': defineOperation({
      summary: 'Answer a decision. The first answer wins',
      input: z.strictObject({
        id: inputs.id,
        role: z.enum(['approve', 'deny']).optional().describe('Chooses the option with this role'),
        options: z.array(z.string().max(10_000)).max(100).optional().describe('Ids, labels or positions'),
        note: z.string().max(LONGEST_ANSWER).optional(),
        edited: z.string().max(LONGEST_ANSWER).optional(),
        digest: z
          .string()
          .max(200)
          .optional()
          .describe('Of the decision as it was read. The answer is refused if its content is another'),
      }),
      output: decisionView,
      async handle(context, { id, digest, ...choice }, person) {
        const decision = await findDecision(context.store.db, id);
        if (digest !== undefined && !isDigestOf(decision, digest)) throw changedSinceRead(decision.id);
        const { card, state } = decision;
        if (
          digest === undefined &&
          state === 'open' &&
          card.isRevised &&
          roleOf(card, toAnswer(card, choice)) !== 'deny'
        )
          throw new Refusal(
            'conflict',
            `Decision ${decision.id} has changed since it was opened, so nothing was done. Read it again, and approve it with the --digest that is shown there: muxcrew inbox`,
          );
        const kind = kinds[decision.kind];
        if (!kind) throw new Refusal('conflict', `This muxcrew cannot answer a ${decision.kind} decision. Upgrade it.`);
        const answered = await answerDecision(context, kind, decision, choice, person);
        return (await viewDecisions(context.store.db, [answered]))[0] as DecisionView;
      },
    }),
  };
}
