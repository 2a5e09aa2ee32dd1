import { and, eq } from 'drizzle-orm';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { card, roleOf } from '../../core/decisions/card.ts';
import { findOpen, openDecision } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Wait } from '../../core/runs/purpose.ts';
import { shorten } from '../../lib/text/clip.ts';
import type { Tx } from '../../system/db/store.ts';
import { decisionOf, getAgentJob } from '../../work/jobs/find.ts';
import { cancelJob } from '../../work/jobs/stop.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { addMessage } from './messages.ts';
import { updateStep } from './steps.ts';
import type { StepRow } from './tables.ts';

/** Opens a decision on the job, unless it is open. Gives what the job then waits for. */
export async function askOnce(
  tx: Tx,
  jobId: string,
  subject: string,
  question: Parameters<typeof card>[0],
): Promise<Wait> {
  const open = await findOpen(tx.db, and(decisionOf(jobId, question.kind), eq(decisions.subject, subject)));
  if (open.length === 0) await openDecision(tx, { jobId, subject, card: card(question) });
  return { kind: 'asking', decision: question.kind, about: question.title };
}

export function askPerson(tx: Tx, job: AgentJob, stepId: string, body: string): Promise<Wait> {
  const options = [
    { id: 'go', label: 'Go on', key: 'y', role: 'approve' as const },
    {
      id: 'change',
      label: 'Do not',
      description: 'A note goes to the last agent. With none, the job stops',
      key: 'n',
      role: 'deny' as const,
    },
  ];
  return askOnce(tx, job.id, stepId, {
    kind: 'step',
    title: `Go on past step ${stepId}?`,
    body,
    editable: body,
    options,
  });
}

export function askToPick(tx: Tx, job: AgentJob, { id, outputs, memberIds }: StepRow): Promise<Wait> {
  const all = (outputs ?? []).flatMap((output, index) =>
    output === null ? [] : { number: index + 1, output, member: memberIds[index] },
  );
  const body = all
    .map(({ number, output, member }) => `Attempt ${number} (muxcrew diff ${member}):\n${shorten(output, 2000)}`)
    .join('\n\n');
  const options = all.map(({ number }) => ({ id: String(number), label: `Attempt ${number}` }));
  return askOnce(tx, job.id, id, { kind: 'attempt', title: `Which attempt at step ${id} is kept?`, body, options });
}

/** Its output is its text as the person has left it, with their note. */
export const stepDecision: DecisionKind = {
  async apply(tx, decision, answer) {
    const { subject, card: asked } = decision;
    const jobId = decision.jobId ?? '';
    if (roleOf(asked, answer) === 'approve') {
      const output = [answer.edited ?? asked.body, answer.note].filter(Boolean).join('\n\n');
      return updateStep(tx, { jobId, id: subject }, { outputs: [output] });
    }
    if (answer.note?.trim())
      return addMessage(tx, { jobId, kind: 'person', from: 'the person', text: answer.note, state: 'pending' });
    await cancelJob(tx, await getAgentJob(tx.db, jobId), { status: { kind: 'step-refused', step: subject } });
  },
};

export const attemptDecision: DecisionKind = {
  apply: (tx, { jobId, subject }, { options: [number] }) =>
    updateStep(tx, { jobId: jobId ?? '', id: subject }, { pick: Number(number) - 1 }),
};
