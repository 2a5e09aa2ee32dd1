import { and, eq } from 'drizzle-orm';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { type Card, card, roleOf } from '../../core/decisions/card.ts';
import { findOpen, openDecision } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Wait } from '../../core/runs/purpose.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Tx } from '../../system/db/store.ts';
import { getAgentJob } from '../../work/jobs/find.ts';
import { cancelJob } from '../../work/jobs/stop.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { addMessage } from './messages.ts';
import { type StepRow, steps } from './tables.ts';

/** Opens a decision on the job, unless it is open. Gives what the job then waits for. */
export async function askOnce(tx: Tx, jobId: string, subject: string, question: Card): Promise<Wait> {
  const open = await findOpen(
    tx.db,
    and(eq(decisions.jobId, jobId), eq(decisions.kind, question.kind), eq(decisions.subject, subject)),
  );
  if (open.length === 0) await openDecision(tx, { jobId, subject, card: question });
  return { kind: 'asking', decision: question.kind, about: question.title };
}

export function askPerson(tx: Tx, job: AgentJob, stepId: string, body: string): Promise<Wait> {
  const options = [
    { id: 'go', label: 'Go on', key: 'y', role: 'approve' as const },
    {
      id: 'stop',
      label: 'Do not',
      description: 'A note goes to the last agent. With none, the job stops',
      key: 'n',
      role: 'deny' as const,
    },
  ];
  return askOnce(
    tx,
    job.id,
    stepId,
    card({ kind: 'step', title: `Go on past step ${stepId}?`, body, editable: body, options }),
  );
}

export function askToPick(tx: Tx, job: AgentJob, { id, outputs, memberIds }: StepRow): Promise<Wait> {
  const all = (outputs ?? []).flatMap((output, index) =>
    output === null ? [] : { number: index + 1, output, member: memberIds[index] },
  );
  const body = all
    .map(({ number, output, member }) => `Attempt ${number} (muxcrew diff ${member}):\n${shorten(output, 2000)}`)
    .join('\n\n');
  const options = all.map(({ number }) => ({ id: String(number), label: `Attempt ${number}` }));
  return askOnce(
    tx,
    job.id,
    id,
    card({ kind: 'attempt', title: `Which attempt at step ${id} is kept?`, body, options }),
  );
}

async function settleStep(tx: Tx, jobId: string, id: string, change: Partial<StepRow>): Promise<void> {
  await tx.db
    .update(steps)
    .set(change)
    .where(and(eq(steps.jobId, jobId), eq(steps.id, id)));
  tx.emit({ jobId }, { type: 'job.crew' });
}

/** Its output is its text as the person has left it, with their note. */
export const stepDecision: DecisionKind = {
  async apply(tx, { jobId, subject, card: asked }, answer) {
    if (roleOf(asked, answer) !== 'approve' && answer.note?.trim())
      return addMessage(tx, {
        jobId: jobId ?? '',
        kind: 'person',
        from: 'the person',
        text: answer.note,
        state: 'pending',
      });
    if (roleOf(asked, answer) !== 'approve')
      return cancelJob(tx, await getAgentJob(tx.db, jobId ?? ''), { status: { kind: 'step-refused', step: subject } });
    await settleStep(tx, jobId ?? '', subject, {
      outputs: [[answer.edited ?? asked.body, answer.note].filter(Boolean).join('\n\n')],
    });
  },
};

export const attemptDecision: DecisionKind = {
  apply: (tx, { jobId, subject }, { options: [number] }) =>
    settleStep(tx, jobId ?? '', subject, { pick: Number(number) - 1 }),
};
