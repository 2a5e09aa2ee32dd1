import { and, eq, inArray, isNull, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Gate } from '../../core/agent-context.ts';
import { card } from '../../core/decisions/card.ts';
import { Refusal } from '../../lib/refusal.ts';
import { quoteTitle } from '../../lib/text/titles.ts';
import type { Db } from '../../system/db/store.ts';
import { conversations } from '../conversations/tables.ts';
import { findJob, getTask, isOwnCheckout } from '../jobs/find.ts';
import { describeState } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';
import { isTask } from '../jobs/types.ts';
import { checkouts } from '../workspaces/tables.ts';
import { tasks } from './tables.ts';

/** The whole ids of the jobs that `id` is to wait for. To be called in the transaction that stores them. */
export async function resolveAfter(db: Db, id: string, prefixes: string[]): Promise<string[]> {
  const found = await Promise.all(prefixes.map((prefix) => findJob(db, prefix)));
  const thread = found.find((job) => !isTask(job));
  if (thread) throw new Refusal('invalid', `${thread.id} is a ${thread.kind}, which never lands. Name a job.`);

  // A Map visits what is added while it is walked.
  const ways = new Map(found.map((job) => [job.id, [id, job.id]]));
  for (const [last, way] of ways) {
    if (last === id)
      throw new Refusal('conflict', `That would make a cycle, in which none could start: ${way.join(' after ')}`);
    for (const next of (await getTask(db, last)).after) if (!ways.has(next)) ways.set(next, [...way, next]);
  }
  return [...new Set(found.map((job) => job.id))];
}

/** A job starts from the base as it is once those before it have landed. */
export const dependencyGate: Gate = async (_context, db, queued) => {
  const [first, firstTask] = [alias(jobs, 'first'), alias(tasks, 'first_task')];
  const jobIds = queued.map(({ jobId }) => jobId);
  const awaited = '%"isAwaited":true%';
  const isAwaited = sql<boolean | null>`${firstTask.pull} like ${awaited} or exists (
    select from ${checkouts} as other where other.workspace_id = ${first.id} and other.part like ${awaited})`;
  const waits = await db
    .select({ jobId: jobs.id, id: first.id, title: first.title, state: first.state, isAwaited })
    .from(jobs)
    .innerJoin(tasks, eq(tasks.id, jobs.id))
    .innerJoin(conversations, eq(conversations.id, jobs.id))
    .innerJoin(first, sql`${first.id} = any(${tasks.after})`)
    .innerJoin(firstTask, eq(firstTask.id, first.id))
    .leftJoin(checkouts, isOwnCheckout)
    .where(and(inArray(jobs.id, jobIds), isNull(checkouts.startCommit), isNull(conversations.sessionId)))
    .orderBy(first.number);
  return ({ jobId }) => {
    const own = waits.filter((wait) => wait.jobId === jobId && (wait.state !== 'done' || wait.isAwaited));
    const merged = own.find(({ state }) => state === 'done');
    if (merged)
      return { reason: `${quoteTitle(merged)} was merged on GitHub, and your base does not have it yet. Pull it` };
    const stuck = own.find(({ state }) => ['failed', 'cancelled', 'backlog'].includes(state));
    if (stuck) {
      const cause = `it comes after ${quoteTitle(stuck)}, which ${describeState(stuck.state)}`;
      // One that has failed has a card already, and one in the backlog is the person's to start.
      if (stuck.state === 'cancelled') return { reason: cause, ask: askAboutCancelled(jobId, stuck) };
      return { reason: `${cause}. To start without it: muxcrew edit ${jobId} --after none` };
    }
    return own.length > 0
      ? { reason: `it starts once ${own.map(quoteTitle).join(' and ')} ${own.length > 1 ? 'have' : 'has'} landed` }
      : undefined;
  };
};

function askAboutCancelled(jobId: string, first: { id: string; title: string }) {
  return {
    subject: `${jobId} after ${first.id}`,
    card: card({
      kind: 'after',
      title: `It comes after ${quoteTitle(first)}, which was cancelled. What now?`,
      options: [
        { id: 'start', label: 'Start without it', key: 'y', role: 'approve' },
        { id: 'cancel', label: 'Cancel this job too', key: 'n', role: 'deny' },
      ],
    }),
  };
}
