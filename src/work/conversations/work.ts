import { isDeepStrictEqual } from 'node:util';
import type { Context } from '../../core/context.ts';
import type { Purpose } from '../../core/runs/purpose.ts';
import { getAgentJob } from '../jobs/find.ts';
import { loadTaskSite, requireModeIn, type Site } from '../jobs/site.ts';
import { moveJob, noteOnJob, updateJob, warnOnJob } from '../jobs/write.ts';
import { takeReadyWorktree } from '../ready/take.ts';
import { bringBasesIn, RESOLVE } from '../workspaces/bring-base.ts';
import { freePort } from '../workspaces/port.ts';
import { assign } from '../workspaces/run-spec.ts';
import { ensureWorktree } from '../workspaces/worktree.ts';
import { agentTask } from './agent-task.ts';
import { askForTexts } from './commit-and-pull-texts.ts';
import { endWork } from './end-work.ts';
import { instructionsFor, PLAN_REQUEST } from './prompts.ts';
import type { WorkInput } from './start-work.ts';

/** An agent doing its job, or planning it. */
export const work: Purpose = {
  async prepare(context, run) {
    const site = await loadTaskSite(context, run.jobId);
    const [texts] = await Promise.all([!site.project.inPlace && askForTexts(site, site.job), makeReady(context, site)]);
    const { job, workplace } = site;
    const references = (run.input as WorkInput).messages.includes(RESOLVE) ? await bringBasesIn(context, site) : [];
    const part = {
      references,
      instructions: [instructionsFor(site), texts].filter(Boolean).join('\n'),
      request: job.isPlanning ? PLAN_REQUEST : undefined,
    };
    return assign(site, workplace.path, await agentTask(context, site, run, part));
  },

  async onProgress(tx, run, waitsFor) {
    const job = await getAgentJob(tx.db, run.jobId);
    const state = waitsFor === null ? 'running' : 'waiting';
    if (job.runId === run.id && (job.state !== state || !isDeepStrictEqual(job.status, waitsFor)))
      await moveJob(tx, job, state, { status: waitsFor });
  },

  async onHold(tx, run, hold) {
    const job = await getAgentJob(tx.db, run.jobId);
    if (job.runId === run.id)
      await moveJob(tx, job, hold?.ask ? 'waiting' : 'queued', {
        status: hold && { kind: 'held', cause: hold.reason },
      });
  },

  onEnd: endWork,
};

/** Gives the job its worktree and its port. */
export async function makeReady(context: Context, site: Site): Promise<void> {
  const { db } = context.store;
  const { project } = site;
  requireModeIn(site);
  const taken = (await takeReadyWorktree(context, site)) ?? site.port;
  const [port] = await Promise.all([taken ?? freePort(db), project.inPlace || ensureWorktree(context, site)]);
  await storePortAndMode(context, site, port);
  for (const text of site.sharing) await warnOnJob(context, site.job.id, text);
}

/** Settles what the job runs with, and says so once. */
async function storePortAndMode({ store }: Context, site: Site, port: number): Promise<void> {
  const { job, settings } = site;
  if (site.port === port && job.mode === settings.mode) return;
  site.port = port;
  site.job = await store.transact((tx) => {
    const setup = settings.setup ? `Set-up: ${settings.setup}. ` : '';
    noteOnJob(tx, job.id, `${setup}Check: ${settings.check || 'none'}. Mode: ${settings.mode}. Port: ${port}.`);
    return updateJob(tx, job, { port, mode: settings.mode });
  });
}
