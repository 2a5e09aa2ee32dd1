import { and, eq } from 'drizzle-orm';
import type { DecisionKind } from '../../core/decisions/answer.ts';
import { type Card, card, type Option, roleOf } from '../../core/decisions/card.ts';
import { findOpen, openDecision } from '../../core/decisions/lifecycle.ts';
import type { Section } from '../../core/decisions/sections.ts';
import { decisions } from '../../core/decisions/tables.ts';
import type { Wait } from '../../core/runs/purpose.ts';
import { shortenByWords } from '../../lib/text/clip.ts';
import { PLACEHOLDER, readPlaceholder } from '../../lib/text/placeholders.ts';
import { oneLine } from '../../lib/text/visible.ts';
import type { Tx } from '../../system/db/store.ts';
import { contenderName } from '../../work/board/pick.ts';
import type { Step } from '../../work/jobs/crew.ts';
import { decisionOf, getAgentJob } from '../../work/jobs/find.ts';
import { cancelJob } from '../../work/jobs/stop.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { checkpointAnswer } from './gate-checkpoint.ts';
import { addMessage, THE_PERSON } from './messages.ts';
import { howItStopped } from './roster.ts';
import { updateStep } from './steps.ts';
import type { StepRow } from './tables.ts';

const LONGEST_OUTPUT = 2000;

/** Opens a decision on the job, unless it is open. Gives what the job then waits for. */
export async function askOnce(tx: Tx, jobId: string, subject: string, question: Card): Promise<Wait> {
  const open = await findOpen(tx.db, and(decisionOf(jobId, question.kind), eq(decisions.subject, subject)));
  if (open.length === 0) await openDecision(tx, { jobId, subject, card: question });
  return { kind: 'asking', decision: question.kind, about: question.title };
}

export function askPerson(tx: Tx, job: AgentJob, step: Step, text: string): Promise<Wait> {
  const options: Option[] = [
    { id: 'go', label: 'Go on', key: 'y', role: 'approve' },
    {
      id: 'change',
      label: 'Ask for changes',
      description: 'Your note goes to the last agent, and you are asked again',
      notePrompt: 'What should change?',
      key: 'n',
      role: 'deny',
    },
    { id: 'cancel', label: 'Cancel the job', description: 'Its work is kept', role: 'deny' },
  ];
  const question = card({ kind: 'step', title: `Go on past step ${step.id}?`, body: text, editable: text, options });
  // The body stays the bare text, which is the step's output.
  const sections: Section[] = [{ kind: quotesCommand(job, step) ? 'code' : 'summary', text }];
  return askOnce(tx, job.id, step.id, { ...question, sections });
}

/** What a command has printed is no Markdown. */
function quotesCommand({ crew }: AgentJob, { ask = '' }: Step): boolean {
  const quoted = Array.from(ask.matchAll(PLACEHOLDER), ([, name = '']) => readPlaceholder(name)?.step);
  return (crew?.steps ?? []).some(({ id, run }) => run !== undefined && quoted.includes(id));
}

export function askToPick(tx: Tx, job: AgentJob, { id, outputs }: StepRow, attempts: AgentJob[]): Promise<Wait> {
  const sections: Section[] = [];
  const options: Option[] = [];
  for (const [index, attempt] of attempts.entries()) {
    const [label, output] = [`Attempt ${index + 1}`, outputs?.[index]];
    const who = `${attempt.seat}, on ${oneLine(contenderName(attempt))}`;
    if (typeof output !== 'string') {
      sections.push({ kind: 'note', text: `${label} (${who}) ${howItStopped(attempt)}.` });
      continue;
    }
    options.push({
      id: String(index + 1),
      label,
      description: who,
      question: `Keep ${label.toLowerCase()}, and drop the others?`,
    });
    sections.push({ kind: 'note', text: `${label} is by ${who}. See: muxcrew diff ${attempt.id}` });
    if (output.trim())
      sections.push({ kind: 'summary', heading: `${label} says`, text: shortenByWords(output, LONGEST_OUTPUT) });
  }
  const title = `Which attempt at step ${id} is kept?`;
  return askOnce(tx, job.id, id, card({ kind: 'attempt', title, sections, options }));
}

/** Its output is its text as the person has left it, with their note. */
export const stepDecision: DecisionKind = {
  async verify(context, { jobId, subject, card: asked }, answer) {
    if (roleOf(asked, answer) === 'approve') await checkpointAnswer(context, jobId ?? '', subject);
  },

  async apply(tx, decision, answer) {
    const { subject, card: asked } = decision;
    const jobId = decision.jobId ?? '';
    if (roleOf(asked, answer) === 'approve') {
      const output = [answer.edited ?? asked.body, answer.note].filter(Boolean).join('\n\n');
      return updateStep(tx, { jobId, id: subject }, { outputs: [output] });
    }
    if (answer.options[0] !== 'cancel' && answer.note?.trim())
      return addMessage(tx, { jobId, kind: 'person', from: THE_PERSON, text: answer.note, state: 'pending' });
    await cancelJob(tx, await getAgentJob(tx.db, jobId), { status: { kind: 'step-refused', step: subject } });
  },
};

export const attemptDecision: DecisionKind = {
  apply: (tx, { jobId, subject }, { options: [number] }) =>
    updateStep(tx, { jobId: jobId ?? '', id: subject }, { pick: Number(number) - 1 }),
};
