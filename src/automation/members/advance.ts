import { isDeepStrictEqual } from 'node:util';
import { and, eq, inArray, isNotNull } from 'drizzle-orm';
import type { Context, Stoppable } from '../../core/context.ts';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import { decisions } from '../../core/decisions/tables.ts';
import { trustInContent } from '../../core/projects/settings.ts';
import { askAboutContent } from '../../core/projects/trust.ts';
import { startReconciler } from '../../core/reconciler.ts';
import type { Wait } from '../../core/runs/purpose.ts';
import { runs } from '../../core/runs/tables.ts';
import { messageOf } from '../../lib/refusal.ts';
import { isDatabaseOutage } from '../../system/db/errors.ts';
import type { Tx } from '../../system/db/store.ts';
import { takeTexts } from '../../work/conversations/commit-and-pull-texts.ts';
import { getAgentJob, getTask, membersOf } from '../../work/jobs/find.ts';
import { siteOf } from '../../work/jobs/site.ts';
import type { Status } from '../../work/jobs/status.ts';
import { stopMembers } from '../../work/jobs/stop.ts';
import { jobs } from '../../work/jobs/tables.ts';
import type { AgentJob } from '../../work/jobs/types.ts';
import { failJob, moveJob } from '../../work/jobs/write.ts';
import { tasks } from '../../work/tasks/tables.ts';
import { adopt } from './attempts.ts';
import { takeMessages } from './lead.ts';
import { updateMessages } from './messages.ts';
import type { CrewProgress } from './progress.ts';
import { isActive } from './roster.ts';
import { stepOf } from './steps.ts';
import { advanceTeam } from './team-turns.ts';
import { WorkflowRunner } from './workflow-runner.ts';

/** Its lead run has prepared the worktree, and its members are in charge now. */
const hasActiveCrew = and(isNotNull(tasks.crew), inArray(jobs.state, ['running', 'waiting']), eq(runs.state, 'ended'));

const selectActiveCrews = (db: Tx['db'], id?: string) =>
  db
    .select({ id: jobs.id })
    .from(jobs)
    .innerJoin(tasks, eq(tasks.id, jobs.id))
    .innerJoin(runs, eq(runs.id, jobs.runId))
    .where(and(hasActiveCrew, id ? eq(jobs.id, id) : undefined));

/** Advances each job that has a team or a workflow, from the state in the database. */
export function startCrews(context: Context): Stoppable {
  const { store } = context;
  return startReconciler(context, {
    name: 'crews',
    wakesOn: ['queued', 'running', 'waiting', 'cancelled'],
    alsoOn: ['job.crew', 'decision.answered'],
    findDue: async () => (await selectActiveCrews(store.db)).map(({ id }) => id),
    async advance(id) {
      const ifCrewIsActive = <Result>(change: (tx: Tx, job: AgentJob) => Promise<Result>) =>
        store.transact(async (tx) =>
          (await selectActiveCrews(tx.db, id)).length > 0 ? change(tx, await getAgentJob(tx.db, id)) : undefined,
        );
      try {
        const adoption = await ifCrewIsActive(async (tx, job) => advanceCrew(context, tx, await takeMessages(tx, job)));
        if (adoption) await adopt(context, adoption.job, adoption.row, adoption.attempt);
      } catch (error) {
        if (isDatabaseOutage(error)) throw error;
        await ifCrewIsActive((tx, job) => fail(tx, job, messageOf(error)));
      }
    },
  });
}

async function advanceCrew(context: Context, tx: Tx, job: AgentJob): Promise<CrewProgress['adoption']> {
  const before = await membersOf(tx.db, job.id);
  const progress =
    (await awaitTrust(tx, job)) ??
    (await refuseAsking(context, job, before)) ??
    (await (job.crew?.steps ? new WorkflowRunner(tx, job, before).advance() : advanceTeam(tx, job, before)));
  const { summary, failure, unheard = [], waitsFor, adoption } = progress;
  const now = await getTask(tx.db, job.id);
  await updateMessages(tx, unheard, { state: 'done' });
  if (failure) await fail(tx, now, failure);
  else if (summary !== undefined)
    await moveJob(tx, now, 'checking', { runId: null, ...takeTexts(now, summary), check: null });
  else await updateCrewStatus(tx, now, waitsFor);
  return adoption;
}

async function awaitTrust(tx: Tx, { id, projectId, crew }: AgentJob): Promise<CrewProgress | undefined> {
  if (!crew?.untrusted) return undefined;
  const isTrusted = await trustInContent(tx.db, projectId, crew.untrusted.digest);
  if (isTrusted) return undefined;
  if (isTrusted === false)
    return { failure: `you chose not to trust ${crew.name}. To be asked again: muxcrew project distrust` };
  await askAboutContent(tx, projectId, id, crew.untrusted);
  return { waitsFor: { kind: 'asking', decision: 'trust', about: `the workflow ${crew.name}` } };
}

/** Nobody is there when a schedule fires, and an agent that was merely refused would pass off half of its work as all. */
async function refuseAsking(context: Context, job: AgentJob, members: AgentJob[]): Promise<CrewProgress | undefined> {
  const asking =
    job.crew?.isScheduled &&
    members.find(({ status }) => status?.kind === 'asking' && ['permission', 'question'].includes(status.decision));
  if (!asking) return undefined;
  const { mode, allow_full_auto: hasOptedIn } = (await siteOf(context, asking)).settings;
  const optIn = hasOptedIn ? '' : ', and the project has not opted in to full-auto';
  const whyThisMode = stepOf(job, asking)?.cast[0]?.mode
    ? `The file asks for the mode ${mode}.`
    : `The file names no permission_mode, so it is ${mode}${optIn}.`;
  const why = mode === 'full-auto' ? 'Even full-auto asks about that.' : whyThisMode;
  return {
    failure: `step ${asking.stepId} would have to ask, which a scheduled run cannot (${asking.reason}). ${why}`,
  };
}

async function fail(tx: Tx, job: AgentJob, reason: string): Promise<void> {
  await stopMembers(tx, job);
  await voidDecisions(tx, eq(decisions.jobId, job.id), 'the job has failed');
  await failJob(tx, job, reason);
}

/** The job waits if any of its members does. */
async function updateCrewStatus(tx: Tx, job: AgentJob, waitsFor: Wait | undefined): Promise<void> {
  const active = (await membersOf(tx.db, job.id)).filter(isActive);
  const asker = active.find(({ state }) => state === 'waiting');
  const held = active.every(({ state }) => state === 'queued')
    ? active.find(({ statusKind }) => statusKind === 'held')?.status
    : undefined;
  const state = asker || waitsFor ? 'waiting' : 'running';
  const names = active.map((one) => one.seat ?? '');
  const status: Status | null = asker
    ? { kind: 'member-waiting', name: asker.seat, reason: asker.reason }
    : (waitsFor ?? held ?? (names.length > 0 ? { kind: 'members-working', names } : null));
  if (state !== job.state || !isDeepStrictEqual(status, job.status)) await moveJob(tx, job, state, { status });
}
