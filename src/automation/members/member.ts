import type { Context } from '../../core/context.ts';
import type { Assignment } from '../../core/runs/protocol.ts';
import type { Purpose } from '../../core/runs/purpose.ts';
import type { Run } from '../../core/runs/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { agentTask, checkpointTargetOf } from '../../work/conversations/agent-task.ts';
import { describeFailure } from '../../work/conversations/end-work.ts';
import { work } from '../../work/conversations/work.ts';
import { briefOf, getAgentJob, membersOf } from '../../work/jobs/find.ts';
import { loadSite, requireModeIn, type Site } from '../../work/jobs/site.ts';
import { type AgentJob, worktreeOf } from '../../work/jobs/types.ts';
import { failJob, moveJob } from '../../work/jobs/write.ts';
import { assign, withoutSetups } from '../../work/workspaces/run-spec.ts';
import { prepareAttemptWorktree } from './attempts.ts';
import { memberPrompt } from './prompt.ts';
import { setMidTurn } from './snapshots.ts';
import { stepOf, variablesFor } from './steps.ts';
import { endTurn } from './team-turns.ts';
import { WorkflowRunner } from './workflow-runner.ts';

async function siteFor(context: Context, run: Run): Promise<{ site: Site; job: AgentJob }> {
  const site = await loadSite(context, run.jobId);
  const job = await getAgentJob(context.store.db, run.ownerId ?? '');
  if (!job.runId) throw new Refusal('conflict', 'its job has stopped');
  if (worktreeOf(site.job)) await prepareAttemptWorktree(context, site, job);
  return { site, job };
}

async function assignAs(site: Site, job: AgentJob, task: Assignment['task']): Promise<Assignment> {
  const assignment = await assign(site, site.workplace.path, task);
  const isShared = !worktreeOf(site.job);
  // The job's own first run has done the set-up, and a second one would pull it from under the others.
  return {
    ...assignment,
    ...(isShared && { ...withoutSetups(assignment), ownsCwd: false }),
    variables: { ...assignment.variables, ...(isShared && { MUXCREW_JOB: job.id }) },
  };
}

/** A turn of a teammate, or a workflow's prompt. */
export const member: Purpose = {
  ...work,
  async prepare(context, run) {
    const { site, job } = await siteFor(context, run);
    requireModeIn(site);
    return assignAs(site, job, await agentTask(context, site, run, await memberPrompt(context, site, job)));
  },

  async onEnd(tx, run, exit, unsaid) {
    const wasCurrent = (await getAgentJob(tx.db, run.jobId)).runId === run.id;
    await work.onEnd(tx, run, exit, unsaid);
    const own = await getAgentJob(tx.db, run.jobId);
    if (!wasCurrent || own.state !== 'done') return;
    const job = await setMidTurn(tx, await getAgentJob(tx.db, run.ownerId ?? ''), own.id, false);
    if (!job.crew?.steps) await endTurn(tx, job, own, run);
    // `startCrews` would do the same, a few transactions later.
    else if (job.runId) await new WorkflowRunner(tx, job, await membersOf(tx.db, job.id)).advance();
  },
};

/** A workflow's command. */
export const command: Purpose = {
  onProgress: work.onProgress,
  async prepare(context, run) {
    const { db } = context.store;
    const { site, job } = await siteFor(context, run);
    const step = stepOf(job, site.job);
    const timeoutMs = site.settings.check_timeout_seconds * 1000;
    const assignment = await assignAs(site, job, {
      kind: 'shell',
      name: `step ${step?.id}`,
      command: await briefOf(db, run.jobId),
      timeoutMs,
      keepsOutput: true,
      trail: checkpointTargetOf(site),
    });
    return { ...assignment, variables: { ...(step && (await variablesFor(db, job, step))), ...assignment.variables } };
  },

  async onEnd(tx, run, exit) {
    const own = await getAgentJob(tx.db, run.jobId);
    if (own.runId !== run.id) return;
    await setMidTurn(tx, await getAgentJob(tx.db, run.ownerId ?? ''), own.id, false);
    await (exit.outcome === 'succeeded'
      ? moveJob(tx, own, 'done', { runId: null, summary: exit.text })
      : failJob(tx, own, describeFailure(exit)));
  },
};
