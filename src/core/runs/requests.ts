import type { DecisionKind } from '../decisions/answer.ts';
import { sendCommand } from './queue.ts';

/** A permission or a question: its answer goes to the runner that asked. */
export const agentRequest: DecisionKind = {
  async apply(tx, { jobId, runId, subject }, answer) {
    if (jobId && runId) await sendCommand(tx, { id: runId, jobId }, { type: 'answer', requestId: subject, answer });
  },
};
