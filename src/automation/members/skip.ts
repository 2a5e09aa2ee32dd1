import type { Tx } from '../../system/db/store.ts';
import { membersOf } from '../../work/jobs/find.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { moveJob } from '../../work/jobs/write.ts';
import { messagesOf, THE_PERSON, updateMessages } from './messages.ts';
import { GO_ON } from './rewind.ts';
import { hasStopped } from './roster.ts';
import { isSettled, stepsOf } from './steps.ts';
import { steps } from './tables.ts';

/** The person has handed the job in without what was still to do, so none of that is taken up with a later message. */
export async function skipTheRest(tx: Tx, job: AgentJob): Promise<void> {
  const rows = await stepsOf(tx.db, job.id);
  for (const step of job.crew?.steps ?? []) {
    if (isSettled(step, rows)) continue;
    const skipped = { outputs: [], isAdopted: true };
    await tx.db
      .insert(steps)
      .values({ jobId: job.id, id: step.id, memberIds: [], ...skipped })
      .onConflictDoUpdate({ target: [steps.jobId, steps.id], set: skipped });
  }
  const open = (await messagesOf(tx.db, job.id)).filter(({ state, from }) => state !== 'done' && from !== THE_PERSON);
  await updateMessages(tx, open, { state: 'done' });
  for (const member of (await membersOf(tx.db, job.id)).filter(hasStopped)) {
    const unsaid = member.unsaid.map((text) => text.replace(` ${GO_ON}`, ''));
    await moveJob(tx, await moveJob(tx, member, 'cancelled'), 'done', { unsaid });
  }
}
