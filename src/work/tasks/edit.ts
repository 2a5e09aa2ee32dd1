import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import type { AgentContext } from '../../core/agent-context.ts';
import { onHost } from '../../core/context.ts';
import { isUnended } from '../../core/runs/queue.ts';
import { runs } from '../../core/runs/tables.ts';
import { attachInput, isImage } from '../../knowledge/attachments/files.ts';
import { Refusal } from '../../lib/refusal.ts';
import { requireUnchanged } from '../../lib/require-unchanged.ts';
import type { Tx } from '../../system/db/store.ts';
import type { Environment } from '../../system/process/environment.ts';
import { chooseAgent, requireModelOrTier } from '../conversations/agent-choice.ts';
import { modelOfNextRun } from '../conversations/tiers.ts';
import { moveToHost, newHostFor } from '../hosts/move.ts';
import { hostOf, hostOfOwner } from '../hosts/set-host.ts';
import { briefOf, getAgentJob, membersOf } from '../jobs/find.ts';
import { requireModeIn, siteOf } from '../jobs/site.ts';
import { describeState } from '../jobs/states.ts';
import { type AgentJob, asTask, hasCrew, isThread, type Job, ownerOf, startOf } from '../jobs/types.ts';
import { type JobChange, runOf, updateJob } from '../jobs/write.ts';
import { isOnlyAdopted } from '../starting/no-agent.ts';
import { nextEnvironment } from '../workspaces/environment.ts';
import { newJob, titleFrom } from './create.ts';
import { resolveAfter } from './dependencies.ts';
import { changedFields } from './field-schemas.ts';
import { plainFieldsOf } from './fields.ts';
import { keepAttachments } from './references.ts';

export const jobChanges = z.strictObject({
  ...changedFields,
  brief: newJob.shape.brief.optional(),
  attach: attachInput.unwrap().optional(),
});

export const formerValues = jobChanges
  .omit({ attach: true })
  .extend({ check: changedFields.check.nullable() })
  .describe('The values that this edit began from, as `jobs.get` gave them');

export type Changes = z.output<typeof jobChanges>;

/** A budget, a title and a priority change at once; the rest from the job's next run on. */
export async function editJob(
  context: AgentContext,
  found: AgentJob,
  changes: Changes,
  env: Environment | undefined,
  was?: Record<string, unknown>,
): Promise<void> {
  requireChangeable(found, changes);
  const change = await validateChanges(context, found, changes, await nextEnvironment(context, found, env));
  const host = await newHostFor(
    context,
    found,
    changes.host,
    change.engine ?? found.engine,
    await nextEnvironment(context, found, env),
  );
  const added = await keepAttachments(context, { ...found, ...change }, changes.attach);
  await context.store.transact(async (tx) => {
    const job = await getAgentJob(tx.db, found.id);
    requireChangeable(job, changes);
    if (was) requireUnchanged(`Job ${job.id}`, { was, now: await valuesOf(tx, job, was), wanted: changes });
    // Only what was named changes, whatever else has been edited since the job was read.
    const { mode = job.overrides.mode, check = job.overrides.check } = changes;
    change.overrides = { ...job.overrides, mode, check };
    if ([changes.engine, changes.model, changes.tier].every((one) => one === undefined))
      for (const name of ['engine', 'model', 'tier'] as const) delete change[name];
    change.attachments = [...job.attachments, ...added];
    if (changes.after) change.after = await resolveAfter(tx.db, asTask(job).id, changes.after);
    if (changes.brief !== undefined) {
      // A title that was taken from the brief follows it.
      if (job.title === titleFrom(await briefOf(tx.db, job.id))) change.title ??= titleFrom(changes.brief);
      change.brief = changes.brief;
    }
    const edited = await applyEdit(tx, host ? await moveToHost(tx, job, host) : job, change);
    if (edited.model === job.model && edited.tier === job.tier) return;
    await tx.db
      .update(runs)
      .set(await modelOfNextRun(tx.db, edited))
      .where(and(eq(runs.jobId, job.id), eq(runs.state, 'queued'), eq(runs.engine, job.engine)));
  });
}

/** Its fields as an edit names them. A check that is the project's cannot have been changed by an edit of the job. */
async function valuesOf(tx: Tx, job: AgentJob, was: Record<string, unknown>) {
  const { budgetUsd, isPlanning, overrides } = job;
  const brief = 'brief' in was ? await briefOf(tx.db, job.id) : undefined;
  return {
    ...job,
    brief,
    host: hostOf(job),
    plan: isPlanning,
    budget: budgetUsd && Number(budgetUsd),
    check: overrides.check === undefined ? was.check : overrides.check || null,
  };
}

/** Stores a change, and gives the job's runs its place in the queue. */
export async function applyEdit<Own extends Job>(tx: Tx, job: Own, change: JobChange): Promise<Own> {
  const edited = await updateJob(tx, job, change);
  const { position, priority } = runOf(edited);
  await tx.db
    .update(runs)
    .set({ position, priority })
    .where(and(isUnended, eq(runs.jobId, job.id)));
  for (const member of hasCrew(edited) && edited.priority !== job.priority ? await membersOf(tx.db, job.id) : [])
    await applyEdit(tx, member, { priority: edited.priority });
  tx.emit({ jobId: job.id }, { type: 'job.edited' });
  return edited;
}

/** The change to a job's row, once it is known that the job could run with it. */
export async function validateChanges(
  context: AgentContext,
  job: AgentJob,
  changes: Changes,
  env: Environment,
): Promise<JobChange> {
  requireModelOrTier(changes);
  if (job.crew && [changes.engine, changes.model, changes.tier, changes.plan].some((one) => one !== undefined))
    throw new Refusal(
      'conflict',
      `Job ${job.id} has several agents, so change one of them. See: muxcrew team room ${job.id}`,
    );
  const { title, budget, plan: isPlanning = job.isPlanning } = changes;
  const { mode = job.overrides.mode, check = job.overrides.check } = changes;
  const change: JobChange = {
    overrides: { ...job.overrides, mode, check },
    isPlanning: changes.plan,
    ...plainFieldsOf(changes),
    mode: changes.mode,
  };
  if (title !== undefined && !title.trim())
    throw new Refusal('invalid', 'The title is empty. Give the job a name.', { title: 'Give the job a name.' });
  change.title = title;
  change.budgetUsd = budget === null ? null : budget?.toFixed(10);
  if (changes.mode) requireModeIn(await siteOf(context, { ...job, overrides: change.overrides ?? {} }));

  if (
    [changes.engine, changes.model, changes.tier, changes.plan, budget ?? undefined].some((one) => one !== undefined)
  ) {
    const { engine = job.engine } = changes;
    const isMoving = engine !== job.engine;
    // A model belongs to its engine, while a tier means something on each.
    const { model = isMoving || changes.tier ? null : job.model, tier = changes.model ? null : job.tier } = changes;
    const hasBudget = (budget === undefined ? job.budgetUsd : budget) !== null;
    const wishes = {
      engine,
      model: model ?? undefined,
      tier: tier ?? undefined,
      plans: isPlanning || isThread(job),
      hasImages: job.attachments.some(isImage),
      hasBudget,
    };
    const chosen = await chooseAgent(
      onHost(context, changes.host ?? (await hostOfOwner(context.store.db, job)), ownerOf(job)),
      wishes,
      env,
    );
    if (chosen.fault && isMoving) throw new Refusal('unavailable', chosen.fault);
    Object.assign(change, { engine, model: chosen.model, tier: chosen.tier }, isMoving && { sessionId: null });
  }
  return Object.fromEntries(Object.entries(change).filter(([, value]) => value !== undefined));
}

function requireChangeable(job: AgentJob, changes: Changes): void {
  const [{ id, state, engine, sessionId, runId }, startCommit] = [job, startOf(job)];
  if (['checking', 'review', 'merging'].includes(state) && changes.check !== undefined) {
    throw new Refusal(
      'conflict',
      `Job ${id} ${describeState(state)} under its present check. For another: muxcrew cancel ${id}, then muxcrew retry ${id} --check COMMAND`,
      { check: `The job ${describeState(state)} under its present check. Cancel it first.` },
    );
  }
  if (
    changes.host !== undefined &&
    changes.host !== hostOf(job) &&
    ((runId && state !== 'queued') || state === 'merging')
  )
    throw new Refusal(
      'conflict',
      `Job ${id} ${describeState(state)}. To move it with its work: muxcrew retry ${id} --host HOST`,
      {
        host: 'The job is at work. Only a retry can move it to another host.',
      },
    );
  if (changes.after?.length && (startCommit || sessionId))
    throw new Refusal('conflict', `Job ${id} has started, so it can no longer wait for another.`, {
      after: 'The job has started, so it can no longer wait for another.',
    });
  if (!startCommit && !sessionId && !runId && state !== 'done') return;
  const hasHadNoAgent = isOnlyAdopted(job) && (!runId || ['checking', 'merging'].includes(state));
  if (changes.engine !== undefined && changes.engine !== engine && !hasHadNoAgent)
    throw new Refusal(
      'conflict',
      `Job ${id} has started. To move it with its work: muxcrew retry ${id} --engine ENGINE`,
      { engine: 'The job has started. Only a retry can move it to another engine.' },
    );
  if (changes.brief !== undefined || changes.plan !== undefined)
    throw new Refusal(
      'conflict',
      `Job ${id} has started, so its brief stands. To tell its agent more: muxcrew say ${id} TEXT`,
      { [changes.brief === undefined ? 'plan' : 'brief']: 'The job has started. Send its agent a message instead.' },
    );
}
