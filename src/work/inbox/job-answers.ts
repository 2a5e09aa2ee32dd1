import type { DecisionKind } from '../../core/decisions/answer.ts';
import { requireNote } from '../../core/decisions/choose.ts';
import { sendCommand, stopRuns } from '../../core/runs/queue.ts';
import { Refusal } from '../../lib/refusal.ts';
import { CONTINUE } from '../conversations/prompts.ts';
import { retryJob, sayToJob } from '../conversations/resume.ts';
import { listeningRun, passOn } from '../conversations/start-work.ts';
import { cutShort } from '../history/crews.ts';
import { getAgentJob } from '../jobs/find.ts';
import { cancelJob, discardJob, interruptJob } from '../jobs/stop.ts';
import { asTask, ownerOf } from '../jobs/types.ts';
import { moveJob, UNCHECKED } from '../jobs/write.ts';
import { giveUpLanding } from '../merge/move-bases.ts';
import { finishUnchanged, requireStillUnchanged } from '../merge/unchanged.ts';

export const ON_ENGINE = 'engine:';
const TAKE_A_NOTE = ['reply', 'continue', 'retry'];

/** The answers to all of a job's own cards: failed, reply, paused and stalled. */
export const jobDecision: DecisionKind = {
  async verify(context, { jobId, card }, { options: [choice = ''], note }) {
    const job = await getAgentJob(context.store.db, jobId ?? '');
    if (note?.trim() && !TAKE_A_NOTE.includes(choice) && !choice.startsWith(ON_ENGINE)) {
      const { label } = card.options.find(({ id }) => id === choice) ?? {};
      throw new Refusal(
        'invalid',
        `With "${label}" nobody would read your note, so nothing was done. Send it as a message.`,
      );
    }
    if (choice === 'cancel') await giveUpLanding(context, job);
    if (choice === 'done') await requireStillUnchanged(context, asTask(job));
  },

  async slowEffect(context, { jobId, card }, answer) {
    const job = await getAgentJob(context.store.db, jobId ?? '');
    const [choice = ''] = answer.options;
    const note = answer.note?.trim();
    requireNote(card, answer);
    const engine = choice.startsWith(ON_ENGINE) ? choice.slice(ON_ENGINE.length) : undefined;
    if (choice === 'reply' || choice === 'continue' || (choice === 'retry' && note))
      return (onSent) => sayToJob(context, job, { text: note || CONTINUE, onSent });
    if (choice !== 'retry' && !engine) return undefined;
    return (record) =>
      retryJob(context, job, undefined, { engine }, async (tx) => {
        await record(tx);
        if (note) await passOn(tx, await getAgentJob(tx.db, job.id), [note]);
      });
  },

  async apply(tx, { jobId }, { options: [choice] }) {
    const job = await getAgentJob(tx.db, jobId ?? '');
    if (choice === 'discard') await discardJob(tx, job);
    else if (choice === 'cancel') await cancelJob(tx, await getAgentJob(tx.db, ownerOf(job)));
    else if (choice === 'interrupt') await interruptJob(tx, job);
    else if (choice === 'wait') {
      const run = await listeningRun(tx.db, job);
      if (run) await sendCommand(tx, run, { type: 'keep-waiting' });
    } else if (choice === 'done')
      await finishUnchanged(tx, asTask(job), job.status?.kind === 'asks-reply' ? job.status.kept : undefined);
    else if (choice === 'hand-in') {
      await stopRuns(tx, job.id);
      await moveJob(tx, job, 'checking', { ...UNCHECKED, ...cutShort(job), runId: null, needsReview: true });
    }
  },
};
