import { and, eq, getTableColumns } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import type { Context } from '../../core/context.ts';
import { recordOutcome, voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { remember } from '../../knowledge/agents/memories.ts';
import { Refusal } from '../../lib/refusal.ts';
import { asShownText } from '../../system/db/columns.ts';
import type { Tx } from '../../system/db/store.ts';
import { RANKS } from '../board/priorities.ts';
import { conversations } from '../conversations/tables.ts';
import { updateJobCard } from '../inbox/job-cards.ts';
import { tasks } from '../tasks/tables.ts';
import { BLANK_PART, checkouts, type Part, workspaces } from '../workspaces/tables.ts';
import { decisionOf, getAgentJob, getJob } from './find.ts';
import { describePartialLanding, partIn, partsOf, spansRepositories, wholeOf } from './parts.ts';
import { canMove, describeState, type JobState } from './states.ts';
import { describeStatus, errorStatus, type Status, viewStatus } from './status.ts';
import { jobs } from './tables.ts';
import { type AgentJob, checkoutOf, hasAgent, isTask, type Job, type JobCheckout, type Task } from './types.ts';

type Fields = Omit<Task, 'id' | 'kind' | 'state' | 'version' | 'statusKind' | 'reason' | 'workspace' | 'whole'>;

/** Each field goes to the table that has it. One that the job lacks, as a thread lacks a commit, is passed over. */
export type JobChange = Partial<Fields & { brief: string; port: number | null; host: string }> & {
  /** Changes to its parts in other repositories, by project. */
  parts?: Record<string, Partial<Part>>;
};

type Row<Table extends PgTable> = Omit<Table['$inferInsert'], 'id' | 'state'>;
export type NewAgentJob = Row<typeof jobs> &
  Row<typeof conversations> &
  Row<typeof tasks> & {
    id: string;
    host?: string;
    checkout?: Omit<NewCheckout, 'projectId'>;
    otherCheckouts?: NewCheckout[];
  };
export type NewCheckout = Omit<Row<typeof checkouts>, 'workspaceId'>;

const columnsOf = (table: PgTable, fields: object) =>
  Object.fromEntries(
    Object.entries(fields).filter(([name, value]) => name in getTableColumns(table) && value !== undefined),
  );

/** Stores a task or a thread, in the backlog. */
export async function insertAgentJob(
  { db }: Tx,
  { checkout, otherCheckouts = [], ...fields }: NewAgentJob,
): Promise<AgentJob> {
  const { id, kind = 'job', projectId } = fields;
  const tables = [
    jobs,
    conversations,
    ...(kind === 'job' ? [tasks] : []),
    ...(kind === 'job' || checkout ? [workspaces] : []),
  ];
  for (const table of tables as PgTable[])
    await db.insert(table).values(columnsOf(table, { ...fields, state: 'backlog' }));
  if (checkout)
    await db
      .insert(checkouts)
      .values([{ ...checkout, projectId }, ...otherCheckouts].map((one) => ({ ...one, workspaceId: id })));
  return getAgentJob(db, id);
}

function statusColumns(job: Job, status: Status | null) {
  const sentences = [
    status && describeStatus(status),
    !status?.kind.startsWith('merged') && describePartialLanding(job),
  ];
  // As it will be read back, since a job's card is known by its reason.
  const reason = asShownText(sentences.filter(Boolean).join('\n')) || null;
  return { status, statusKind: status?.kind ?? null, reason };
}

const isOfPart = (name: string) => name in BLANK_PART || name === 'survey';

/** For a part, the fields that a repository has for itself change in that part alone. */
export async function updateJob<Own extends Job>(tx: Tx, job: Own, { parts = {}, ...change }: JobChange): Promise<Own> {
  const whole = wholeOf(job);
  if (whole === job) return updateRows(tx, await updateParts(tx, job, parts), change);
  const pick = (isWanted: boolean) =>
    Object.fromEntries(Object.entries(change).filter(([name]) => isOfPart(name) === isWanted));
  const own = { ...parts, [job.projectId]: { ...parts[job.projectId], ...pick(true) } };
  return partIn(await updateJob(tx, whole, { ...pick(false), parts: own }), job.projectId);
}

async function updateParts<Own extends Job>(
  { db }: Tx,
  job: Own,
  changes: Record<string, Partial<Part>>,
): Promise<Own> {
  if (!spansRepositories(job) || Object.keys(changes).length === 0) return job;
  const isOwn = eq(checkouts.workspaceId, job.id);
  // Read again, since a part is stored as a whole, and the caller's copy may be old.
  const all = await db.select().from(checkouts).where(isOwn);
  for (const checkout of all) {
    const given = Object.entries(changes[checkout.projectId] ?? {}).filter(([, value]) => value !== undefined);
    if (!checkout.part || given.length === 0) continue;
    checkout.part = { ...checkout.part, ...Object.fromEntries(given) };
    await db
      .update(checkouts)
      .set({ part: checkout.part })
      .where(and(isOwn, eq(checkouts.projectId, checkout.projectId)));
  }
  return { ...job, workspace: { ...job.workspace, checkouts: all } };
}

/** The same change to each part. It is to be given with the whole job. */
export function inEveryPart(job: Job, change: Partial<Part>): JobChange {
  return { ...change, parts: Object.fromEntries(partsOf(job).map(({ projectId }) => [projectId, change])) };
}

async function updateRows<Own extends Job>({ db }: Tx, job: Own, change: JobChange): Promise<Own> {
  const fields = { ...change, ...(change.status !== undefined && statusColumns(job, change.status)) };
  const tables = [jobs, hasAgent(job) && conversations, isTask(job) && tasks, job.workspace && workspaces];
  const after = { ...job };
  await Promise.all(
    tables.map((table) => {
      const columns = table ? columnsOf(table, fields) : {};
      if (!table || Object.keys(columns).length === 0) return undefined;
      Object.assign(after, table === workspaces ? { workspace: { ...job.workspace, ...columns } } : columns);
      return db.update(table).set(columns).where(eq(table.id, job.id));
    }),
  );
  return after;
}

/** The job as it would be with the change. Nothing is stored. */
export const withChange = <Own extends AgentJob>(job: Own, change: JobChange): Own => ({ ...job, ...change });

/** Changes the checkout of the job's own project, in the given object too. */
export async function updateCheckout({ db }: Tx, job: Job, change: Partial<JobCheckout>): Promise<void> {
  await db
    .update(checkouts)
    .set(change)
    .where(and(eq(checkouts.workspaceId, job.id), eq(checkouts.projectId, job.projectId)));
  Object.assign(checkoutOf(job), change);
}

/** Clears what a hand-in or a merge has stored, so that the work is committed and checked again. */
export const UNCHECKED = { commit: null, check: null, landing: null };

/** The one way a job changes state. Its status is cleared unless a new one is given. */
export async function moveJob<Own extends Job>(
  tx: Tx,
  job: Own,
  state: JobState,
  change: JobChange = {},
): Promise<Own> {
  if (!canMove(job.state, state))
    throw new Refusal('conflict', `Job ${job.id} is ${job.state} and cannot become ${state}.`);
  const isNewStage = job.state !== state || change.commit === null;
  const move = { state, status: change.status ?? null, version: job.version + 1, movedAt: new Date() };
  // What a move clears, it clears in every repository.
  const cleared = {
    ...(isNewStage && { checks: {} }),
    ...(change.commit === null && { commit: null }),
    ...(change.landing === null && { landing: null }),
  };
  const changed = await updateJob(tx, job, { ...change, ...(!spansRepositories(job) && cleared), ...move });
  const whole = wholeOf(changed);
  const moved = spansRepositories(job)
    ? partIn(await updateJob(tx, whole, inEveryPart(whole, cleared)), job.projectId)
    : changed;
  if (job.state === 'review')
    await voidDecisions(tx, eq(decisions.jobId, job.id), moved.reason ?? `the job is ${state} now`);
  if (job.state === 'waiting' && isTask(job) && job.check?.passed === false)
    await voidDecisions(tx, decisionOf(job.id, 'base'), 'the job has gone on');
  if (job.state === 'merging' && state !== 'merging') {
    const why = moved.reason ?? `the job ${describeState(state)}`;
    await recordOutcome(tx, job.id, 'merge', `${state === 'done' ? 'Landed' : 'Not merged'}: ${why}`);
  }
  await updateJobCard(tx, wholeOf(job), wholeOf(moved));
  tx.emit({ jobId: job.id }, { type: 'job.state', state, status: viewStatus(moved), reason: moved.reason });
  if (state === 'done' && job.state !== 'done' && hasAgent(moved) && moved.agent && moved.summary)
    await remember(tx, { ...wholeOf(moved), agent: moved.agent, summary: moved.summary });
  return moved;
}

/** Fails a job, which then has no current run. */
export async function failJob(tx: Tx, job: Job, message: string): Promise<void> {
  await moveJob(tx, job, 'failed', { runId: null, status: errorStatus(message) });
}

/** Stores the outcome of a slow step, unless the job has moved since the step began. */
export function unlessMoved<Own extends Job, Result>(
  { store }: Context,
  job: Own,
  change: (tx: Tx, job: Own) => Promise<Result>,
) {
  return store.transact(async (tx) => {
    const current = partIn(await getJob(tx.db, job.id), job.projectId) as Own;
    return current.version === job.version ? change(tx, current) : undefined;
  });
}

/** What each of a job's runs takes from it: its place in the queue, and where its spend is filed. */
export function runOf(job: Job) {
  const { id, kind, parentId, projectId, position, number, priority } = job;
  return {
    jobId: id,
    ownerId: kind === 'member' ? parentId : null,
    projectId,
    agent: hasAgent(job) ? (job.agent ?? job.seat) : null,
    position: position ?? String(number),
    priority: RANKS[priority],
  };
}

export function addWarning(tx: Tx, jobId: string, text: string): void {
  noteOnJob(tx, jobId, text, 'warning');
}

export function noteOnJob(tx: Tx, jobId: string, text: string, level: 'info' | 'warning' = 'info'): void {
  tx.emit({ jobId }, { type: 'notice', level, text });
}

export function warnOnJob({ store }: Context, jobId: string, text: string): Promise<void> {
  return store.transact(async (tx) => noteOnJob(tx, jobId, text, 'warning'));
}
