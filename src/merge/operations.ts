import { z } from 'zod';
import { defineOperation, inputs } from '../api/operation.ts';
import { answerDecision } from '../decisions/answer.ts';
import { findOpen } from '../decisions/lifecycle.ts';
import { findJob } from '../jobs/rows.ts';
import { describeState } from '../jobs/states.ts';
import type { Job } from '../jobs/tables.ts';
import { describeJob, jobDetails } from '../jobs/view.ts';
import { Refusal } from '../refusal.ts';
import { mergeDecision, mergeDecisionOf } from './review.ts';

export const mergeOperations = {
  'jobs.merge': defineOperation({
    summary: "Approve a job's merge decision. The job then goes on to done, or back to review",
    caller: 'person',
    input: z.strictObject({ id: inputs.id, env: inputs.env }),
    output: jobDetails,
    async handle(context, { id, env }, person) {
      const { store, environments } = context;
      const { id: jobId } = await findJob(store.db, id);
      const [decision] = await findOpen(store.db, mergeDecisionOf(jobId));
      if (!environments.has(jobId)) environments.remember(jobId, env);
      if (decision) await answerDecision(context, mergeDecision, decision, { role: 'approve' }, person);
      else requireApproved(await findJob(store.db, jobId));
      return describeJob(context, jobId);
    },
  }),
};

/** Asking twice is no fault: a script that lost its connection cannot know whether it was heard. */
function requireApproved({ id, state, landing, worktree, reason }: Job): void {
  if (state === 'merging' || (state === 'done' && landing)) return;
  if (worktree === null) throw new Refusal('conflict', `Job ${id} edits in place, so there is nothing to merge.`);
  if (state === 'done') throw new Refusal('conflict', `Job ${id} has nothing to merge: ${reason}`);
  const next = ['backlog', 'waiting', 'failed', 'cancelled'].includes(state)
    ? `muxcrew show ${id}`
    : `muxcrew wait ${id} --until review`;
  throw new Refusal(
    'conflict',
    `Job ${id} ${describeState(state)}, and only a job in review can be merged. See: ${next}`,
  );
}
