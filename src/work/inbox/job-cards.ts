// A job that has stopped for the person has a card. It follows from the job's state, and goes when that changes.
import { and, eq } from 'drizzle-orm';
import { type Card, card, type Option } from '../../core/decisions/card.ts';
import { openDecision, voidDecisions } from '../../core/decisions/lifecycle.ts';
import type { Section } from '../../core/decisions/sections.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { digestOf } from '../../lib/digest.ts';
import { shortenByWords } from '../../lib/text/clip.ts';
import { duration } from '../../lib/text/quantities.ts';
import type { Tx } from '../../system/db/store.ts';
import { describeState } from '../jobs/states.ts';
import { type AgentJob, hasAgent, hasCrew, isLeftToRoutine, isTask, type Job, startOf } from '../jobs/types.ts';

const LONGEST_TITLE = 200;
const LONGEST_WORDS = 20_000;
/** The failure of any other thread is told by its job or its routine, as is that of a routine's own job. */
const FAIL_ALONE: Job['kind'][] = ['job', 'chat', 'research', 'wiki', 'design'];

const MESSAGE: Option = { id: 'reply', label: 'Send a message', notePrompt: 'What should its agent do?', key: 'm' };
const DISCARD: Option = { id: 'discard', label: 'Discard the job', key: 'x' };
const cancelOption = ({ kind }: Job): Option => ({
  id: 'cancel',
  label: kind === 'member' ? 'Cancel its whole job' : 'Cancel the job',
  description: 'Its work is kept',
});

/** Called with every move of a job. */
export async function updateJobCard(tx: Tx, before: Job, now: Job): Promise<void> {
  const [old, due] = [jobCard(before), jobCard(now)];
  if (old?.subject === due?.subject) return;
  const why = now.state === before.state ? 'the job has gone on' : `the job ${describeState(now.state)}`;
  if (old) await voidDecisions(tx, and(eq(decisions.jobId, now.id), eq(decisions.kind, old.card.kind)), why);
  if (due) await openDecision(tx, due);
}

export function jobCard(job: Job): { jobId: string; subject: string; card: Card } | undefined {
  const due = hasAgent(job) && !job.isDiscarded ? cardFor(job) : undefined;
  return due && { jobId: job.id, subject: digestOf([due.kind, job.reason]), card: due };
}

function cardFor(job: AgentJob): Card | undefined {
  const { state, status, kind, origin } = job;
  if (state === 'failed') return FAIL_ALONE.includes(kind) && !isLeftToRoutine(job) ? failedCard(job) : undefined;
  if (status?.kind === 'asks-reply') return replyCard(job);
  // A person's own chat always waits for its next message.
  if (status?.kind === 'interrupted' && (kind !== 'chat' || origin === 'routine')) return pausedCard(job, status);
  if (status?.kind === 'stalled') return stalledCard(job, status.silentMs);
  if (status?.kind !== 'landing-unknown') return undefined;
  return card({
    kind: 'stalled',
    title: 'It may have landed, but its base cannot be read.',
    sections: [
      { kind: 'warning', text: status.message },
      { kind: 'note', text: 'It goes on by itself once that is mended.' },
    ],
    options: [cancelOption(job)],
  });
}

function failedCard(job: AgentJob): Card {
  const { message, advice } = job.status?.kind === 'error' ? job.status : { message: job.reason ?? '', advice: '' };
  const [first = '', ...rest] = message.split('\n');
  const cause = `It has failed: ${first.replace(/:$/, '.')}`;
  const detail = (cause.length > LONGEST_TITLE ? [first, ...rest] : rest).join('\n');
  return card({
    kind: 'failed',
    title: shortenByWords(cause, LONGEST_TITLE),
    sections: [
      ...(detail.trim() ? [{ kind: 'code' as const, text: shortenByWords(detail, LONGEST_WORDS) }] : []),
      ...(advice ? [{ kind: 'note' as const, text: advice }] : []),
    ],
    options: [
      { id: 'retry', label: 'Retry', key: 'r', role: 'approve' },
      MESSAGE,
      isTask(job) ? DISCARD : { id: 'dismiss', label: 'Leave it', key: 'y', isHarmless: true },
    ],
  });
}

const wordsOf = ({ summary }: AgentJob): Section[] =>
  summary?.trim()
    ? [{ kind: 'summary', heading: 'The agent says', text: shortenByWords(summary.trim(), LONGEST_WORDS) }]
    : [];

function replyCard(job: AgentJob): Card {
  const hasFindings = job.status?.kind === 'asks-reply' && job.status.findings;
  const howToPost = `Its findings are comments in its diff, where you can edit and post them. Or see: muxcrew review ls ${job.id}`;
  return card({
    kind: 'reply',
    title: hasFindings
      ? `Its agent has reviewed pull request #${job.pull?.number}. Nothing is posted yet.`
      : 'Its agent has answered in words, and changed nothing.',
    sections: [...(hasFindings ? [{ kind: 'note' as const, text: howToPost }] : []), ...wordsOf(job)],
    options: [
      { ...MESSAGE, label: 'Reply', notePrompt: 'Your reply' },
      { id: 'done', label: 'Mark as done', key: 'y', role: 'approve' },
    ],
  });
}

function pausedCard(job: AgentJob, { news, isEmpty }: { news?: string; isEmpty?: boolean }): Card {
  const canHandIn = isTask(job) && !job.isPlanning && !isEmpty && startOf(job) && !(hasCrew(job) && job.runId);
  return card({
    kind: 'paused',
    title: `It ${news ? 'waits' : 'was interrupted, and waits'} for a message.`,
    sections: news ? [{ kind: 'note', text: `${news[0]?.toUpperCase()}${news.slice(1)}.` }] : [],
    options: [
      MESSAGE,
      { id: 'continue', label: 'Let it go on', key: 'y', role: 'approve' },
      ...(canHandIn
        ? [{ id: 'hand-in', label: 'Hand it in as it is', description: 'For its check and your review' }]
        : []),
      isTask(job) ? DISCARD : cancelOption(job),
    ],
  });
}

function stalledCard(job: AgentJob, silentMs: number): Card {
  return card({
    kind: 'stalled',
    title: `Its agent has been silent for ${duration(silentMs)}.`,
    sections: [{ kind: 'note', text: 'A long command can be the cause. This card goes as soon as there is output.' }],
    options: [
      {
        id: 'interrupt',
        label: 'Interrupt it',
        description: 'It then waits for your message',
        key: 'i',
        isHarmless: true,
      },
      {
        id: 'wait',
        label: 'Keep waiting',
        description: 'You are asked again if it stays silent',
        key: 'y',
        role: 'approve',
      },
      cancelOption(job),
    ],
  });
}
