import type { DecisionKind } from '../../core/decisions/answer.ts';
import { requireNote } from '../../core/decisions/choose.ts';
import { stopRuns } from '../../core/runs/queue.ts';
import { CONTINUE } from '../conversations/prompts.ts';
import { retryJob, sayToJob } from '../conversations/resume.ts';
import { cutShort } from '../history/crews.ts';
import { getAgentJob } from '../jobs/find.ts';
import { cancelJob, discardJob, interruptJob } from '../jobs/stop.ts';
import { asTask, ownerOf } from '../jobs/types.ts';
import { moveJob, UNCHECKED } from '../jobs/write.ts';
import { giveUpLanding } from '../merge/land.ts';
import { finishUnchanged } from '../merge/unchanged.ts';

export const ON_ENGINE = 'engine:';

/** The answers to all of a job's own cards: failed, reply, paused and stalled. */
export const jobDecision: DecisionKind = {
  async verify(context, { jobId }, { options: [choice] }) {
    if (choice === 'cancel') await giveUpLanding(context, await getAgentJob(context.store.db, jobId ?? ''));
  },

  async slowEffect(context, { jobId, card }, answer) {
    const job = await getAgentJob(context.store.db, jobId ?? '');
    const [choice = ''] = answer.options;
    const note = answer.note?.trim();
    requireNote(card, answer);
    const engine = choice.startsWith(ON_ENGINE) ? choice.slice(ON_ENGINE.length) : undefined;
    if (choice === 'reply' || choice === 'continue' || (choice === 'retry' && note))
      return (onSent) => sayToJob(context, job, { text: note || CONTINUE, onSent });
    return choice === 'retry' || engine ? (record) => retryJob(context, job, undefined, { engine }, record) : undefined;
  },

  async apply(tx, { jobId }, { options: [choice] }) {
    const job = await getAgentJob(tx.db, jobId ?? '');
    if (choice === 'discard') await discardJob(tx, job);
    else if (choice === 'cancel') await cancelJob(tx, await getAgentJob(tx.db, ownerOf(job)));
    else if (choice === 'interrupt') await interruptJob(tx, job);
    else if (choice === 'done')
      await finishUnchanged(tx, asTask(job), job.status?.kind === 'asks-reply' ? job.status.kept : undefined);
    else if (choice === 'hand-in') {
      await stopRuns(tx, job.id);
      await moveJob(tx, job, 'checking', { ...UNCHECKED, ...cutShort(job), runId: null, needsReview: true });
    }
  },
};
