import { roleOf } from '../../core/decisions/card.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Db } from '../../system/db/store.ts';
import { decisionOf } from '../jobs/find.ts';

export interface PlanVersion {
  text: string;
  by: 'agent' | 'person';
  approved: boolean;
}

/** Why a plan's card is void once its agent takes another turn. */
export const TOLD_MORE = 'the agent was told more';

export const planDecisionOf = (jobId: string) => decisionOf(jobId, 'plan');

/** Every version of a job's plan, oldest first. The decisions hold them all. */
export async function plansOf(db: Db, jobId: string): Promise<PlanVersion[]> {
  const asked = await db.select().from(decisions).where(planDecisionOf(jobId)).orderBy(decisions.createdAt);
  return asked.flatMap(({ card: question, answer }): PlanVersion[] => {
    const approved = answer !== null && roleOf(question, answer) === 'approve';
    const own = { text: question.body, by: 'agent' as const, approved };
    const edited = answer?.edited;
    return isChanged(own.text, edited)
      ? [
          { ...own, approved: false },
          { text: edited, by: 'person', approved },
        ]
      : [own];
  });
}

export function isChanged(plan: string, edited: string | undefined): edited is string {
  return edited !== undefined && edited.trim() !== plan.trim();
}
