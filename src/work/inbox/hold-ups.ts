import { and, eq, sql } from 'drizzle-orm';
import type { Decision } from '../../core/decisions/tables.ts';
import { isUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { plural } from '../../lib/text/quantities.ts';
import type { Db } from '../../system/db/store.ts';
import { isUnendedJob } from '../jobs/find.ts';
import { jobs } from '../jobs/tables.ts';
import { tasks } from '../tasks/tables.ts';

/** What an open decision keeps from going on, from the most pressing to the least. */
const HELD = ['agent', 'job', 'landing', 'nothing'] as const;

export interface HoldUp {
  /** How many other jobs cannot start before it is answered. */
  others: number;
  held: (typeof HELD)[number];
}

const HELD_BY_KIND: Record<string, HoldUp['held']> = {
  merge: 'landing',
  checks: 'landing',
  feedback: 'landing',
  routine: 'nothing',
  wiki: 'nothing',
};

export const mostHeldUpFirst = (one: HoldUp, other: HoldUp) =>
  other.others - one.others || HELD.indexOf(one.held) - HELD.indexOf(other.held);

export function describeHoldUp({ others, held }: HoldUp): string | null {
  if (others > 0) return `${plural(others, 'other job')} ${others === 1 ? 'waits' : 'wait'} for it`;
  return held === 'agent' ? 'its agent waits for it' : null;
}

export async function findHoldUps(
  db: Db,
  decisions: Decision[],
): Promise<(decision: Decision, ownerId?: string) => HoldUp> {
  const isNeeded = decisions.some(({ state }) => state === 'open');
  const queued = !isNeeded
    ? []
    : await db
        .select({ id: runs.id, jobId: jobs.id, hold: runs.hold, heldFor: runs.heldFor, after: tasks.after })
        .from(runs)
        .innerJoin(jobs, eq(jobs.id, sql`coalesce(${runs.ownerId}, ${runs.jobId})`))
        .leftJoin(tasks, eq(tasks.id, jobs.id))
        .where(
          and(
            isUnended,
            eq(runs.state, 'queued'),
            isUnendedJob,
            sql`(${runs.hold} is not null or ${runs.heldFor} is not null or ${tasks.after} <> '{}')`,
          ),
        );

  return ({ state, kind, runId, subject, card }, ownerId) => {
    if (state !== 'open') return { others: 0, held: 'nothing' };
    const asker = queued.find(({ id }) => id === runId);
    const sharedHold = kind === 'after' ? undefined : asker?.hold;
    // One question stands for all the runs that the same cap or limit holds.
    const alike = queued.filter(({ hold, heldFor }) => heldFor === subject || (sharedHold && hold === sharedHold));
    const own = new Set([ownerId ?? '', ...(kind === 'pick' ? card.options.map(({ id }) => id) : [])]);
    // A Set visits what is added while it is walked.
    const waiting = new Set([...own, ...alike.map(({ jobId }) => jobId)]);
    for (const id of waiting) for (const { jobId, after } of queued) if (after?.includes(id)) waiting.add(jobId);
    const held = HELD_BY_KIND[kind] ?? (runId && !asker ? 'agent' : ownerId ? 'job' : 'nothing');
    return { others: waiting.size - own.size, held };
  };
}
