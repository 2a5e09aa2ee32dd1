import type { DecisionKind } from '../../core/decisions/answer.ts';
import { getTask } from '../jobs/find.ts';
import { cancelJob } from '../jobs/stop.ts';
import { applyEdit } from './edit.ts';

/** About a job that comes after one that was cancelled. */
export const afterDecision: DecisionKind = {
  async apply(tx, { jobId, subject }, { options: [choice] }) {
    const job = await getTask(tx.db, jobId ?? '');
    if (choice === 'cancel') await cancelJob(tx, job);
    else await applyEdit(tx, job, { after: job.after.filter((id) => !subject.endsWith(` ${id}`)) });
  },
};
