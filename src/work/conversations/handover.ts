import { and, eq, isNotNull, sql } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { runs } from '../../core/runs/tables.ts';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import type { Db } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';
import { diffOfJob } from '../jobs/diff.ts';
import type { Site } from '../jobs/site.ts';
import { type AgentJob, isThread, worktreeOf } from '../jobs/types.ts';
import { warnOnJob } from '../jobs/write.ts';
import { MESSAGE_REQUEST } from './commit-and-pull-texts.ts';
import { plansOf } from './plan-versions.ts';
import { isVerdictOnPlan, NEW_CONVERSATION } from './prompts.ts';
import type { WorkInput } from './start-work.ts';

/** The copy that the job's next run begins on, of a conversation from a plain CLI or from another job. */
export function pendingCopy({ sessionId, engine, inherited }: AgentJob) {
  return !sessionId && inherited?.copy?.engine === engine ? inherited.copy : undefined;
}

/** What is said first in a conversation that the job has not had a turn in. `upcoming` will be said anyway. */
export async function openingOf(
  context: Context,
  { job, workplace }: Site,
  { brief, instructions, upcoming }: { brief: string; instructions: string; upcoming: string[] },
): Promise<string[]> {
  const copy = pendingCopy(job);
  if (!copy) return [brief, ...(await handOver(context, job, upcoming))];
  // A CLI keeps the instructions that a conversation began with, so the copy is told its own in a message.
  return [
    `${job.inherited?.notice} Your folder is now ${workplace.path}. The paths from before are no longer yours: read and change only the files here. These instructions replace any earlier ones about where and how you work:`,
    instructions,
    ...(copy.hasBrief ? [] : [`The person writes:\n${brief}`]),
  ];
}

/** What a new conversation needs beside the brief, if the job has had another. */
async function handOver(context: Context, job: AgentJob, upcoming: string[]): Promise<string[]> {
  const { db } = context.store;
  if (!job.inherited && (await earlierRuns(db, job.id)).length === 0) return [];
  const left = job.inherited?.copy;
  if (left)
    await warnOnJob(
      context,
      job.id,
      `Its conversation so far is ${left.engine}'s, so a new one starts from the brief.`,
    );
  const patch = !worktreeOf(job) ? '' : (await diffOfJob(context, job)).patch;
  return [
    ...(isThread(job) ? [] : [NEW_CONVERSATION]),
    ...(await recapOf(db, job, upcoming)),
    ...(patch ? [frame([{ kind: 'diff', name: 'the changes so far', text: patch }])] : []),
  ];
}

/** The job's plan and what its agents were told, for one that does not have their conversation. */
export async function recapOf(db: Db, job: AgentJob, upcoming: string[]): Promise<string[]> {
  const plans = await plansOf(db, job.id);
  const plan = plans.findLast(({ approved }) => approved) ?? plans.at(-1);
  const said = new Set<string>();
  for (const { id, input } of await earlierRuns(db, job.id)) {
    for (const text of [...(input as WorkInput).messages, ...(await saidDuring(db, job.id, id))]) said.add(text);
  }
  const messages = [...said].filter(
    (text) => !upcoming.includes(text) && !isVerdictOnPlan(text) && text !== MESSAGE_REQUEST,
  );
  return [
    ...(job.inherited?.handover ?? []),
    ...(plan ? [`${plan.approved ? 'The approved plan' : 'A plan that is not approved yet'}:\n\n${plan.text}`] : []),
    ...messages.map((text) => `The earlier agent was also told:\n\n${text}`),
  ];
}

function earlierRuns(db: Db, jobId: string) {
  return db
    .select({ id: runs.id, input: runs.input })
    .from(runs)
    .where(and(eq(runs.jobId, jobId), isNotNull(runs.sessionId)))
    .orderBy(runs.createdAt);
}

/** Read from the journal, since a message typed in the pane is nowhere else. A run's first one is its prompt. */
async function saidDuring(db: Db, jobId: string, runId: string): Promise<string[]> {
  const isUserMessage = and(eq(events.type, 'message'), sql`${events.json} like '%"role":"user"%'`);
  const rows = await db
    .select({ json: events.json })
    .from(events)
    .where(and(eq(events.jobId, jobId), eq(events.runId, runId), isUserMessage))
    .orderBy(events.seq);
  return rows.slice(1).map(({ json }) => JSON.parse(json).text);
}
