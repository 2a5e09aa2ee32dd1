import { and, eq, isNotNull, sql } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { runs } from '../../core/runs/tables.ts';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import type { Db } from '../../system/db/store.ts';
import { events } from '../../system/db/tables.ts';
import { diffOfJob } from '../jobs/diff.ts';
import { type AgentJob, isThread, worktreeOf } from '../jobs/types.ts';
import { MESSAGE_REQUEST } from './commit-and-pull-texts.ts';
import { plansOf } from './plan-versions.ts';
import { isVerdictOnPlan, NEW_CONVERSATION } from './prompts.ts';
import type { WorkInput } from './start-work.ts';

/** What a new conversation needs beside the brief, if the job has had another. `upcoming` will be said anyway. */
export async function handOver(context: Context, job: AgentJob, upcoming: string[]): Promise<string[]> {
  const { db } = context.store;
  const earlier = await db
    .select({ id: runs.id, input: runs.input })
    .from(runs)
    .where(and(eq(runs.jobId, job.id), isNotNull(runs.sessionId)))
    .orderBy(runs.createdAt);
  if (earlier.length === 0) return [];

  const plans = await plansOf(db, job.id);
  const plan = plans.findLast(({ approved }) => approved) ?? plans.at(-1);
  const said = new Set<string>();
  for (const { id, input } of earlier) {
    for (const text of [...(input as WorkInput).messages, ...(await saidDuring(db, job.id, id))]) said.add(text);
  }
  const messages = [...said].filter(
    (text) => !upcoming.includes(text) && !isVerdictOnPlan(text) && text !== MESSAGE_REQUEST,
  );
  const patch = !worktreeOf(job) ? '' : (await diffOfJob(context, job)).patch;
  return [
    ...(isThread(job) ? [] : [NEW_CONVERSATION]),
    ...(plan ? [`${plan.approved ? 'The approved plan' : 'A plan that is not approved yet'}:\n\n${plan.text}`] : []),
    ...messages.map((text) => `The earlier agent was also told:\n\n${text}`),
    ...(patch ? [frame([{ kind: 'diff', name: 'the changes so far', text: patch }])] : []),
  ];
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
