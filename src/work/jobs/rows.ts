import { and, eq, getTableColumns, inArray, type SQL } from 'drizzle-orm';
import type { Context } from '../../core/context.ts';
import { recordOutcome, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { remember } from '../../knowledge/agents/memories.ts';
import { Refusal } from '../../lib/refusal.ts';
import { startsWith, theOnly } from '../../system/db/by-prefix.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { RANKS } from '../board/priorities.ts';
import { canMove, describeState, type JobState, UNENDED_STATES } from './states.ts';
import { describeStatus, type Status, viewStatus } from './status.ts';
import { type Comment, comments, type Job, jobs } from './tables.ts';

const { brief: _brief, ...columns } = getTableColumns(jobs);

export type JobChange = Partial<Omit<Job, 'id' | 'state' | 'version' | 'statusKind' | 'reason'>>;

/** What is on the board, as against a thread. */
export const isCard = eq(jobs.kind, 'job');

/** Names the states that it wants, since no index serves a "not". */
export const isUnendedJob = inArray(jobs.state, UNENDED_STATES);

export function selectJobs(db: Db, which: SQL | undefined) {
  return db.select(columns).from(jobs).where(which);
}

/** The job that a person means by an id or the start of one. */
export async function findJob(db: Db, prefix: string): Promise<Job> {
  return theOnly(await selectJobs(db, startsWith(jobs.id, prefix)).limit(5), 'job', prefix, 'muxcrew ls');
}

export async function getJob(db: Db, id: string): Promise<Job> {
  return theOnly(await selectJobs(db, eq(jobs.id, id)), 'job', id, 'muxcrew ls');
}

export async function briefOf(db: Db, id: string): Promise<string> {
  const [row] = await db.select({ brief: jobs.brief }).from(jobs).where(eq(jobs.id, id));
  return row?.brief ?? '';
}

export function membersOf(db: Db, jobId: string): Promise<Job[]> {
  return selectJobs(db, and(eq(jobs.parentId, jobId), eq(jobs.kind, 'member'))).orderBy(jobs.number);
}

export function commentsOf(db: Db, jobId: string): Promise<Comment[]> {
  return db.select().from(comments).where(eq(comments.jobId, jobId)).orderBy(comments.createdAt);
}

const statusColumns = (status: Status | null) => ({
  status,
  statusKind: status?.kind ?? null,
  reason: (status && describeStatus(status)) || null,
});

export async function updateJob(tx: Tx, job: Job, change: JobChange): Promise<Job> {
  const row = { ...change, ...(change.status !== undefined && statusColumns(change.status)) };
  await tx.db.update(jobs).set(row).where(eq(jobs.id, job.id));
  return { ...job, ...row };
}

/** The one way a job changes state. Its status is cleared unless a new one is given. */
export async function moveJob(tx: Tx, job: Job, state: JobState, change: JobChange = {}): Promise<Job> {
  if (!canMove(job.state, state))
    throw new Refusal('conflict', `Job ${job.id} is ${job.state} and cannot become ${state}.`);
  const isNewStage = job.state !== state || change.commit === null;
  const moved = {
    ...change,
    ...statusColumns(change.status ?? null),
    ...(isNewStage && { checks: {} }),
    state,
    version: job.version + 1,
    movedAt: new Date(),
  };
  await tx.db.update(jobs).set(moved).where(eq(jobs.id, job.id));
  if (job.state === 'review')
    await voidDecisions(tx, eq(decisions.jobId, job.id), moved.reason ?? `the job is ${state} now`);
  if (job.state === 'waiting' && job.check?.passed === false)
    await voidDecisions(tx, and(eq(decisions.jobId, job.id), eq(decisions.kind, 'base')), 'the job has gone on');
  if (job.state === 'merging' && state !== 'merging')
    await recordOutcome(
      tx,
      job.id,
      'merge',
      `${state === 'done' ? 'Landed' : 'Not merged'}: ${moved.reason ?? `the job ${describeState(state)}`}`,
    );
  tx.emit({ jobId: job.id }, { type: 'job.state', state, status: viewStatus(moved), reason: moved.reason });
  const after = { ...job, ...moved };
  const { agent, summary } = after;
  if (state === 'done' && job.state !== 'done' && agent && summary) await remember(tx, { ...after, agent, summary });
  return after;
}

/** Stores the outcome of a slow step, unless the job has moved since the step began. */
export function unlessMoved<Result>({ store }: Context, job: Job, change: (tx: Tx, job: Job) => Promise<Result>) {
  return store.transact(async (tx) => {
    const current = await getJob(tx.db, job.id);
    return current.version === job.version ? change(tx, current) : undefined;
  });
}

/** What each of a job's runs takes from it: its place in the queue, and where its spend is filed. */
export function runOf({ id, kind, parentId, projectId, agent, seat, position, number, priority }: Job) {
  return {
    jobId: id,
    ownerId: kind === 'member' ? parentId : null,
    projectId,
    agent: agent ?? seat,
    position: position ?? String(number),
    priority: RANKS[priority],
  };
}

export function noteOnJob(tx: Tx, jobId: string, text: string, level: 'info' | 'warning' = 'info'): void {
  tx.emit({ jobId }, { type: 'notice', level, text });
}

export function warnOnJob({ store }: Context, jobId: string, text: string): Promise<void> {
  return store.transact(async (tx) => noteOnJob(tx, jobId, text, 'warning'));
}
