import { and, desc, eq, isNotNull } from 'drizzle-orm';
import type { Exit } from '../../core/runs/protocol.ts';
import { commands, type Run, runs } from '../../core/runs/tables.ts';
import { shorten } from '../../lib/text/clip.ts';
import { excerptOfFailure } from '../../lib/text/failure.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { startsAgain } from '../hosts/interruptions.ts';
import { getAgentJob } from '../jobs/find.ts';
import { type AgentJob, isTask, isThread } from '../jobs/types.ts';
import { addWarning, failJob, moveJob, updateJob } from '../jobs/write.ts';
import { withdrawUnneededTrust } from '../tasks/trust.ts';
import { MESSAGE_REQUEST, takeReply, takeTexts } from './commit-and-pull-texts.ts';
import { submitPlan } from './plan.ts';
import { passOn, startWork, type WorkInput } from './start-work.ts';

/** About a day of growing waits. Some providers answer 429 for ever, and do not say why. */
const MOST_RATE_LIMITS = 30;

/** What becomes of a job when its agent's run ends. */
export async function endWork(tx: Tx, run: Run, exit: Exit, unsaid: string[]): Promise<void> {
  if (run.heldFor) await withdrawUnneededTrust(tx, run.heldFor);
  const before = await getAgentJob(tx.db, run.jobId);
  const cause = causeOf(exit);
  const isSessionLost = cause === 'session_missing';
  const wasHeard = exit.outcome === 'succeeded' || (run.sessionId !== null && !isSessionLost);
  // A conversation means nothing to another engine.
  const runsSession = isSessionLost ? null : (run.sessionId ?? before.sessionId);
  const sessionId = run.engine === before.engine ? runsSession : before.sessionId;
  const unfinished = exit.outcome === 'succeeded' && isTask(before) && exit.unfinished;
  const notes = unfinished ? [...new Set([...before.notes, shorten(unfinished, 500)])] : undefined;
  const isCopyOver = before.inherited?.copy && (run.sessionId !== null || isSessionLost);
  const inherited = isCopyOver && before.inherited ? { ...before.inherited, copy: undefined } : undefined;
  const remembered = await updateJob(tx, before, { sessionId, inherited, ...(notes && { notes }) });
  if (before.runId === run.id && exit.outcome !== 'stopped' && (await wasOnlyForMessage(tx.db, run, unsaid))) {
    // The work is done either way, and the job's title can stand in for a message.
    const texts = exit.outcome === 'succeeded' && isTask(remembered) ? takeReply(remembered, exit.text) : {};
    return void (await moveJob(tx, remembered, 'checking', { ...texts, runId: null, check: null }));
  }
  const job = await passOn(tx, remembered, [...(wasHeard ? [] : (run.input as WorkInput).messages), ...unsaid]);
  if (job.runId !== run.id) return;

  if (isSessionLost && (before.sessionId || isCopyOver)) {
    addWarning(tx, job.id, 'The CLI no longer has this conversation, so a new one starts from the brief.');
    await startWork(tx, job);
  } else if (cause === 'cap' || (cause === 'rate_limit' && !(await isAlwaysLimited(tx.db, job)))) {
    // Back in the queue, a gate holds it for as long as the cause lasts.
    await startWork(tx, job);
  } else if (exit.outcome === 'interrupted' && (await startsAgain(tx.db, run, exit))) {
    addWarning(tx, job.id, `Its run was interrupted, since ${exit.message}. It goes on with its files.`);
    await startWork(tx, job);
  } else await conclude(tx, job, run, exit);
}

async function wasOnlyForMessage(db: Db, run: Run, unsaid: string[]): Promise<boolean> {
  if ([...(run.input as WorkInput).messages, ...unsaid].join() !== MESSAGE_REQUEST) return false;
  const sent = await db.select().from(commands).where(eq(commands.runId, run.id));
  return sent.every(({ body }) => body.type !== 'say');
}

async function conclude(tx: Tx, job: AgentJob, run: Run, exit: Exit): Promise<void> {
  if (exit.outcome !== 'succeeded') await failJob(tx, job, describeFailure(exit));
  else if (job.unsaid.length > 0)
    await startWork(tx, job, isThread(job) ? { summary: exit.text } : takeTexts(job, exit.text));
  else if (isThread(job)) await moveJob(tx, job, 'done', { runId: null, summary: exit.text });
  else if (job.isPlanning) await submitPlan(tx, job, exit.text);
  else {
    const isReply = (run.input as WorkInput).messages.at(-1)?.endsWith(MESSAGE_REQUEST);
    const texts = (isReply ? takeReply : takeTexts)(job, exit.text);
    await moveJob(tx, job, 'checking', { runId: null, ...texts, check: null });
  }
}

async function isAlwaysLimited(db: Db, job: AgentJob): Promise<boolean> {
  const latest = await db
    .select({ exit: runs.exit })
    .from(runs)
    .where(and(eq(runs.jobId, job.id), isNotNull(runs.engine)))
    .orderBy(desc(runs.createdAt));
  const other = latest.findIndex(({ exit }) => causeOf(exit) !== 'rate_limit');
  // Counted afresh after each failure, so that a retry waits again.
  return (other === -1 ? latest.length : other) % MOST_RATE_LIMITS === 0;
}

function causeOf(exit: Exit | null) {
  return exit?.outcome === 'failed' ? exit.cause : undefined;
}

export function describeFailure(exit: Exclude<Exit, { outcome: 'succeeded' }>): string {
  if (exit.outcome === 'stopped') return 'it was stopped';
  if (exit.outcome === 'interrupted') return `interrupted: ${exit.message}`;
  if (exit.cause === 'rate_limit') return `it met a rate limit ${MOST_RATE_LIMITS} times in a row: ${exit.message}`;
  const message = exit.cause === 'setup' ? `setup failed. ${exit.message}` : exit.message;
  return exit.output?.trim() ? `${message}:\n${excerptOfFailure(exit.output)}` : message;
}
