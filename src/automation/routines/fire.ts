import { createPatch } from 'diff';
import { and, desc, eq } from 'drizzle-orm';
import type { AgentContext } from '../../core/agent-context.ts';
import type { Context } from '../../core/context.ts';
import { getProject } from '../../core/projects/find.ts';
import { frame } from '../../knowledge/agents/quote-outside-text.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import type { Db, Tx } from '../../system/db/store.ts';
import { startWork } from '../../work/conversations/start-work.ts';
import { getAgentJob, selectJobs } from '../../work/jobs/find.ts';
import { ACTIVE_STATES, describeState } from '../../work/jobs/states.ts';
import { jobs } from '../../work/jobs/tables.ts';
import { type AgentJob, hasAgent } from '../../work/jobs/types.ts';
import type { Filing } from '../../work/tasks/create.ts';
import { fileJob } from '../../work/tasks/create-with-defaults.ts';
import { startWorkflow } from '../workflows/start.ts';
import { NOTHING_TO_REPORT } from './history.ts';
import { readPage } from './page.ts';
import { updateRoutine } from './save.ts';
import { type Firing, firings, type Routine, routines } from './tables.ts';
import { announce } from './threads.ts';

const DIFF_MS = 2000;

/** Does what a routine is due to do. It can be repeated after a crash: the job's id is known beforehand. */
export async function fire(context: AgentContext, firingId: string): Promise<void> {
  const { store } = context;
  const first = await findDue(store.db, firingId);
  await context.inWorktree(`routine ${first?.routines.id}`, async () => {
    // Another caller may have fired it while this one waited for the lock.
    const due = await findDue(store.db, firingId);
    if (!due) return;
    try {
      await startRoutine(context, due.routines, due.firings);
    } catch (error) {
      if (isDatabaseOutage(error)) throw error;
      await store.transact((tx) =>
        recordFiring(tx, due.routines, due.firings, { state: 'failed', reason: messageOf(error) }),
      );
    }
  });
}

async function findDue(db: Db, firingId: string) {
  const [row] = await db
    .select()
    .from(firings)
    .innerJoin(routines, eq(routines.id, firings.routineId))
    .where(and(eq(firings.id, firingId), eq(firings.state, 'due')));
  return row;
}

async function startRoutine(context: AgentContext, routine: Routine, firing: Firing): Promise<void> {
  const { store } = context;
  const { kind } = routine;
  const keepsThread = kind === 'chat' || kind === 'manager';
  const jobId = keepsThread ? routine.threadId : firing.id;
  const started = () => store.transact((tx) => recordFiring(tx, routine, firing, { state: 'started', jobId }));
  const skip = (reason: string, page?: string) =>
    store.transact((tx) => recordFiring(tx, routine, firing, { state: 'skipped', reason }, page));

  const previous = await lastJobOf(store.db, routine);
  if (previous && ACTIVE_STATES.includes(previous.state)) {
    const why = previous.reason ? `: ${previous.reason}` : '';
    return skip(`its last run ${describeState(previous.state)}${why}`);
  }

  const project = await getProject(store.db, routine.projectId);
  if (kind === 'workflow') {
    await startWorkflow(context, project, routine.prompt, {}, { id: jobId, origin: 'routine' });
    return started();
  }

  const page = routine.url === null ? undefined : await readPage(routine.url);
  if (page !== undefined && routine.page === null) return skip(NOTHING_TO_REPORT.firstLook, page);
  if (page === routine.page) return skip(NOTHING_TO_REPORT.unchanged);

  if (previous?.id === jobId) {
    if (keepsThread && !previous.isDiscarded) return continueThread(context, routine, firing);
    const advice = `To give it a new one: muxcrew routine edit ${routine.name} --new-thread`;
    throw new Refusal('conflict', `Its thread was discarded. ${advice}`);
  }

  // Its run can begin before `fileJob` returns, and must find its pass.
  await store.transact(async ({ db }) => {
    await db.update(firings).set({ jobId }).where(eq(firings.id, firing.id));
    await updateRoutine(db, routine.id, { unreportedPage: page ?? null });
  });
  const { wishes, prompt: brief, name: title, askSeconds } = routine;
  const unsaid = page === undefined ? [] : [describeChange(routine, page)];
  const filing: Filing = { id: jobId, kind: kind === 'task' ? 'job' : kind, origin: 'routine', askSeconds, unsaid };
  await fileJob(context, project, { ...wishes, brief, title, unattended: askSeconds === null }, filing);
  await started();
}

async function lastJobOf(db: Db, routine: Routine): Promise<AgentJob | undefined> {
  const [last] = await db
    .select()
    .from(firings)
    .where(and(eq(firings.routineId, routine.id), eq(firings.state, 'started')))
    .orderBy(desc(firings.createdAt))
    .limit(1);
  return (await selectJobs(db, eq(jobs.id, last?.jobId ?? ''))).find(hasAgent);
}

function continueThread({ store, environments }: Context, routine: Routine, firing: Firing): Promise<void> {
  const { threadId, prompt, askSeconds } = routine;
  environments.forget(threadId);
  return store.transact(async (tx) => {
    const thread = await getAgentJob(tx.db, threadId);
    if (ACTIVE_STATES.includes(thread.state))
      return recordFiring(tx, routine, firing, { state: 'skipped', reason: 'its thread is in use' });
    await startWork(tx, thread, {
      isUnattended: askSeconds === null,
      askSeconds,
      budgetUsd: routine.wishes.budget?.toFixed(10) ?? thread.budgetUsd,
      unsaid: [...thread.unsaid.filter((text) => text !== prompt), prompt],
    });
    await recordFiring(tx, routine, firing, { state: 'started', jobId: threadId });
  });
}

function describeChange({ url, page: before }: Routine, page: string): string {
  const patch = createPatch('page', `${before}\n`, `${page}\n`, '', '', { timeout: DIFF_MS });
  const name = url ?? '';
  const whole = [
    { kind: 'page', name: `${name}, before`, text: before ?? '' },
    { kind: 'page', name: `${name}, now`, text: page },
  ];
  return frame(patch ? [{ kind: 'page-diff', name, text: patch.slice(patch.indexOf('@@')) }] : whole);
}

async function recordFiring(
  tx: Tx,
  routine: Routine,
  firing: Firing,
  outcome: Partial<Firing>,
  page?: string,
): Promise<void> {
  await tx.db
    .update(firings)
    .set({ jobId: null, ...outcome })
    .where(eq(firings.id, firing.id));
  if (page !== undefined) await updateRoutine(tx.db, routine.id, { page });
  tx.emit({ jobId: null }, { type: 'routine.fired', name: routine.name });
  if (outcome.state === 'failed') await announce(tx, routine.id, null, outcome.reason ?? '', true);
}
