import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card, type Option, roleOf } from '../../core/decisions/card.ts';
import { openDecision } from '../../core/decisions/lifecycle.ts';
import type { Tx } from '../../system/db/store.ts';
import { getAgentJob } from '../jobs/find.ts';
import { cancelJob } from '../jobs/stop.ts';
import { type AgentJob, isThread } from '../jobs/types.ts';
import { failJob, moveJob } from '../jobs/write.ts';
import { isChanged } from './plan-versions.ts';
import { PLAN_APPROVED, planReplaced } from './prompts.ts';
import { startWork } from './start-work.ts';

/** The job now waits with no process and no slot. */
export async function submitPlan(tx: Tx, job: AgentJob, plan: string): Promise<void> {
  if (!plan.trim()) return failJob(tx, job, 'the planning pass ended without a plan');
  await moveJob(tx, job, 'waiting', {
    runId: null,
    status: { kind: 'asking', decision: 'plan', about: 'ready for your review' },
  });
  await askAboutPlan(tx, job, plan);
}

export async function askAboutPlan(tx: Tx, job: AgentJob, plan: string): Promise<void> {
  const options: Option[] = [
    { id: 'approve', label: 'Carry it out', key: 'y', role: 'approve' },
    { id: 'revise', label: 'Ask for changes', notePrompt: 'What should change?', key: 'n', role: 'deny' },
    { id: 'cancel', label: isThread(job) ? 'Drop the plan' : 'Cancel the job', role: 'deny' },
  ];
  await openDecision(tx, {
    jobId: job.id,
    subject: job.runId ?? '',
    card: card({ kind: 'plan', title: 'Carry out this plan?', body: plan, editable: plan, options }),
  });
}

export const planDecision: DecisionKind = {
  async apply(tx, { jobId, card: asked }, answer) {
    const job = await getAgentJob(tx.db, jobId ?? '');
    const { note, edited } = answer;
    const notes = [...job.unsaid, ...(note?.trim() ? [note] : [])];
    if (roleOf(asked, answer) === 'approve') {
      const verdict = isChanged(asked.body, edited) ? planReplaced(edited) : PLAN_APPROVED;
      await startWork(tx, job, { isPlanning: false, unsaid: [verdict, ...notes] });
    } else if (answer.options[0] === 'revise')
      await startWork(tx, job, { unsaid: notes, status: { kind: 'revising-plan' } });
    else await cancelJob(tx, job, { status: { kind: 'plan-refused' } });
  },
};
