import { and, eq, getTableColumns, inArray, isNotNull, type SQL, sql } from 'drizzle-orm';
import { decisions } from '../../core/decisions/tables.ts';
import { startsWith, theOnly } from '../../system/db/by-prefix.ts';
import type { Db } from '../../system/db/store.ts';
import { conversations } from '../conversations/tables.ts';
import { services } from '../services/tables.ts';
import { tasks } from '../tasks/tables.ts';
import { checkouts, workspaces } from '../workspaces/tables.ts';
import { UNENDED_STATES } from './states.ts';
import { type Comment, comments, jobs } from './tables.ts';
import { asAgentJob, asTask, isService, isTask, isThread, type Job, type Thread } from './types.ts';

const { brief: _brief, ...conversation } = getTableColumns(conversations);

/** What is on the board. */
export const isCard = eq(jobs.kind, 'job');

/** Names the states that it wants, since no index serves a "not". */
export const isUnendedJob = inArray(jobs.state, UNENDED_STATES);

/** Joins a job to the checkout of its own project. */
export const isOwnCheckout = and(eq(checkouts.workspaceId, jobs.id), eq(checkouts.projectId, jobs.projectId));

/** With `in`, a condition that names the job too would have all checkouts read for each job. */
export const hasCheckout = (which: SQL | undefined) =>
  sql`exists (select from ${checkouts} where ${and(eq(checkouts.workspaceId, jobs.id), which)})`;

/** Its branch has been made. */
export const hasBranch = hasCheckout(isNotNull(checkouts.startCommit));

function queryFor(db: Db, which: SQL | undefined) {
  return db
    .select({ common: jobs, task: tasks, conversation, service: services, workspace: workspaces, checkout: checkouts })
    .from(jobs)
    .leftJoin(tasks, eq(tasks.id, jobs.id))
    .leftJoin(conversations, eq(conversations.id, jobs.id))
    .leftJoin(services, eq(services.id, jobs.id))
    .leftJoin(workspaces, eq(workspaces.id, jobs.id))
    .leftJoin(checkouts, eq(checkouts.workspaceId, jobs.id))
    .where(which)
    .orderBy(jobs.number);
}

function jobsIn(rows: Awaited<ReturnType<typeof queryFor>>): Job[] {
  const found = new Map<string, Job>();
  for (const { common, task, conversation, service, workspace, checkout } of rows) {
    const own = service ?? { ...conversation, ...task, workspace: workspace && { ...workspace, checkouts: [] } };
    const job = found.get(common.id) ?? ({ ...common, ...own } as Job);
    if (checkout) job.workspace?.checkouts.push(checkout);
    found.set(job.id, job);
  }
  return [...found.values()];
}

/** Oldest first. `which` may name the columns of any of a job's tables, and for checkouts `hasCheckout`. */
export const selectJobs = async (db: Db, which: SQL | undefined) => jobsIn(await queryFor(db, which));
export const selectTasks = async (db: Db, which: SQL | undefined) => (await selectJobs(db, which)).filter(isTask);
export const selectThreads = async (db: Db, which: SQL | undefined) => (await selectJobs(db, which)).filter(isThread);
export const selectServices = async (db: Db, which: SQL | undefined) => (await selectJobs(db, which)).filter(isService);

/** The job that a person means by an id or the start of one. */
export async function findJob(db: Db, prefix: string): Promise<Job> {
  const ids = db.select({ id: jobs.id }).from(jobs).where(startsWith(jobs.id, prefix)).limit(5);
  return theOnly(await selectJobs(db, inArray(jobs.id, ids)), 'job', prefix, 'muxcrew ls');
}

/** Building this query takes longer than running it, and nearly every step begins with it. */
const prepareById = (db: Db) => queryFor(db, eq(jobs.id, sql.placeholder('id'))).prepare('job');
const byId = new WeakMap<Db, ReturnType<typeof prepareById>>();

export async function getJob(db: Db, id: string): Promise<Job> {
  const query = byId.get(db) ?? prepareById(db);
  byId.set(db, query);
  return theOnly(jobsIn(await query.execute({ id })), 'job', id, 'muxcrew ls');
}

export const findTask = async (db: Db, prefix: string) => asTask(await findJob(db, prefix));
export const getTask = async (db: Db, id: string) => asTask(await getJob(db, id));
export const getAgentJob = async (db: Db, id: string) => asAgentJob(await getJob(db, id));

export async function idsOfJobs(db: Db, which: SQL | undefined): Promise<string[]> {
  return (await db.select({ id: jobs.id }).from(jobs).where(which)).map(({ id }) => id);
}

/** By id. */
export async function titlesOf(db: Db, ids: string[]): Promise<Record<string, string>> {
  if (ids.length === 0) return {};
  const rows = await db.select({ id: jobs.id, title: jobs.title }).from(jobs).where(inArray(jobs.id, ids));
  return Object.fromEntries(rows.map(({ id, title }) => [id, title]));
}

export const decisionOf = (jobId: string, kind: string) => and(eq(decisions.jobId, jobId), eq(decisions.kind, kind));

export async function briefOf(db: Db, id: string): Promise<string> {
  const [row] = await db.select({ brief: conversations.brief }).from(conversations).where(eq(conversations.id, id));
  return row?.brief ?? '';
}

/** Without those that an undo has taken back. */
export function membersOf(db: Db, jobId: string): Promise<Thread[]> {
  return selectThreads(db, and(eq(jobs.parentId, jobId), eq(jobs.kind, 'member'), eq(jobs.isDiscarded, false)));
}

export function commentsOf(db: Db, jobId: string): Promise<Comment[]> {
  return db.select().from(comments).where(eq(comments.jobId, jobId)).orderBy(comments.createdAt);
}
