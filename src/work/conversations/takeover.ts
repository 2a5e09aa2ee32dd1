import type { AgentContext } from '../../core/agent-context.ts';
import { voidDecisions } from '../../core/decisions/lifecycle.ts';
import type { Purpose } from '../../core/runs/purpose.ts';
import { enqueueRun, stopRuns } from '../../core/runs/queue.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Environment } from '../../system/process/environment.ts';
import { requireHostOf } from '../hosts/require-host.ts';
import { getAgentJob } from '../jobs/find.ts';
import { loadSite, siteOf } from '../jobs/site.ts';
import { type AgentJob, isThread } from '../jobs/types.ts';
import { addWarning, failJob, moveJob, runOf } from '../jobs/write.ts';
import { requireOwnCliSettings } from '../starting/cli-plugins.ts';
import { giveEnvironment } from '../workspaces/environment.ts';
import { saveBeforeTakeover } from '../workspaces/folder-history.ts';
import { assign } from '../workspaces/run-spec.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { describeFailure } from './end-work.ts';
import { engineById } from './engine-choice.ts';
import { launchFor } from './launch.ts';
import { planDecisionOf } from './plan-versions.ts';
import { instructionsFor } from './prompts.ts';
import { requireResumable } from './resume.ts';
import { listeningRun } from './start-work.ts';

/** Stops the headless agent, and opens the CLI's own interface on the same conversation once it has gone. */
export async function takeOverJob(context: AgentContext, found: AgentJob, env: Environment | undefined): Promise<void> {
  if (found.crew || found.kind === 'member')
    throw new Refusal('conflict', `A team or a workflow cannot be taken over. To watch it: muxcrew attach ${found.id}`);
  if (isThread(found))
    throw new Refusal(
      'conflict',
      `${found.id} is a ${found.kind} that only reads, and the CLI's own interface would not keep to that.`,
    );
  const engine = await engineById(context, found.engine);
  if (!engine.takeOver)
    throw new Refusal('conflict', `${engine.name} has no interface of its own to take over in. See: muxcrew engines`);
  await requireOwnCliSettings(await siteOf(context, found), engine);
  await requireHostOf(context, found);
  await giveEnvironment(context, found, env);
  await context.store.transact(async (tx) => {
    const job = await getAgentJob(tx.db, found.id);
    if (job.statusKind === 'taken-over') return;
    requireResumable(job);
    if (!job.sessionId && !(await listeningRun(tx.db, job))?.sessionId) {
      throw new Refusal('conflict', `Job ${job.id} has no conversation yet. Take it over once its agent has started.`);
    }
    await stopRuns(tx, job.id);
    await voidDecisions(tx, planDecisionOf(job.id), 'the job was taken over');
    // With no engine named it takes no slot: a person is waiting for it.
    const runId = await enqueueRun(tx, { ...runOf(job), purpose: 'takeover', feature: 'takeover', input: {} });
    const queued = await moveJob(tx, job, 'queued', {
      runId,
      commit: null,
      landing: null,
      cleanup: null,
      fixRounds: 0,
      retryFrom: job.isPlanning ? 'work' : 'check',
    });
    await moveJob(tx, queued, 'waiting', { status: { kind: 'taken-over' } });
  });
}

export const takeover: Purpose = {
  async prepare(context, run) {
    const site = await loadSite(context, run.jobId);
    await (site.project.inPlace ? saveBeforeTakeover(context, site) : ensureWorktree(context, site));
    return assign(site, site.workplace.path, {
      kind: 'takeover',
      engine: site.job.engine,
      launch: { ...(await launchFor(context, site, run)), instructions: instructionsFor(site), isReadOnly: false },
    });
  },

  async onEnd(tx, run, exit) {
    const job = await getAgentJob(tx.db, run.jobId);
    if (job.runId !== run.id) return;
    if (exit.outcome !== 'succeeded') return failJob(tx, job, describeFailure(exit));
    for (const text of job.unsaid) addWarning(tx, job.id, `You took over before the agent had read this: ${text}`);
    await moveJob(tx, job, 'checking', { runId: null, summary: null, check: null, isPlanning: false, unsaid: [] });
  },
};
