import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import type { Purpose } from '../../core/runs/purpose.ts';
import { Refusal } from '../../lib/refusal.ts';
import { DAY_MS } from '../../lib/time/periods.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import type { Environment } from '../../system/process/environment.ts';
import type { SandboxSpec, SandboxWorktree } from '../../system/sandbox/spec.ts';
import { requireHostOf } from '../hosts/require-host.ts';
import { isUnendedJob, selectJobs } from '../jobs/find.ts';
import { jobOperation } from '../jobs/operations.ts';
import { previewIdOf } from '../jobs/preview-of.ts';
import type { Site } from '../jobs/site.ts';
import { isolationOf, loadSite, siteOf } from '../jobs/site.ts';
import { describeState, ENDED_STATES } from '../jobs/states.ts';
import { jobs } from '../jobs/tables.ts';
import { type AgentJob, asAgentJob, worktreeOf } from '../jobs/types.ts';
import { freePort } from '../workspaces/port.ts';
import { sandboxOf } from '../workspaces/sandbox.ts';
import { type Recipe, recipeFor } from './serve-command.ts';
import { endService, getService, moveService, serviceVariables, startService, stopService } from './start.ts';

const MOST_PREVIEWS = 3;

export const isLivePreview = and(eq(jobs.kind, 'preview'), isUnendedJob);

async function startPreview(context: Context, job: AgentJob, env: Environment | undefined): Promise<void> {
  const { id: parentId, state, projectId } = job;
  const [port = null, worktree] = [job.workspace?.port, worktreeOf(job)];
  if (ENDED_STATES.includes(state) || port === null || (worktree && !findPrivateFolder(worktree)))
    throw new Refusal(
      'conflict',
      `Job ${parentId} ${describeState(state)}. A preview is for a job that has started and not ended.`,
    );
  await requireHostOf(context, job);
  const id = previewIdOf(parentId);
  await context.config.read();
  const site = await siteOf(context, job);
  const { environments } = context;
  const { path } = site.project;
  environments.forget(id);
  environments.remember(id, path, environments.accept(path, env) ?? environments.given(parentId));
  const recipe = recipeFor({
    id: parentId,
    dev: site.settings.dev,
    path: site.workplace.path,
    env: await environments.of(id, path),
    port,
  });

  // On a host it serves on the job's port, and is forwarded to one that is free here.
  const portHere = site.machine ? await freePort(context.store.db) : port;
  await context.store.transact(async (tx) => {
    const live = await selectJobs(tx.db, isLivePreview);
    if (live.some((one) => one.id === id)) return;
    if (live.length >= MOST_PREVIEWS)
      throw new Refusal(
        'conflict',
        `${MOST_PREVIEWS} previews are running, for ${live.map((one) => one.parentId).join(', ')}. End one: muxcrew preview JOB --stop`,
      );
    const title = `Preview: ${job.title}`;
    await startService(
      tx,
      { id, kind: 'preview', parentId, projectId, title, target: recipe.command, port: portHere },
      recipe,
    );
  });
}

export const preview: Purpose = {
  async prepare(context, run) {
    const { db } = context.store;
    const { title, port: portHere, parentId } = await getService(db, run.jobId);
    const site = await loadSite(context, parentId ?? '');
    const { job, workplace } = site;
    const port = site.port ?? portHere;
    const { ports = '', ...commands } = run.input as Recipe;
    const variables = serviceVariables(context.home, run.id, port, ports);
    return {
      title,
      cwd: workplace.path,
      ownsCwd: false,
      isolation: isolationOf(site, workplace.path),
      sandbox: await previewSandbox(site),
      variables: { MUXCREW_JOB: job.id, MUXCREW_PORT: String(port), ...variables },
      task: { kind: 'shell', name: 'preview', timeoutMs: DAY_MS, ...commands },
    };
  },

  async onProgress(tx, run) {
    const service = await getService(tx.db, run.jobId);
    if (service.runId === run.id && service.state === 'queued')
      await moveService(tx, service, 'running', { status: { kind: 'awaiting-port', port: service.port } });
  },

  onEnd: endService,
};

export const previewOperations = {
  'previews.start': jobOperation(
    "Serve a job's files on its port, in a tmux window of their own",
    z.strictObject({ id: inputs.id, env: inputs.env }),
    (context, job, { env }) => startPreview(context, asAgentJob(job), env),
  ),
  'previews.stop': jobOperation("End a job's preview", z.strictObject({ id: inputs.id }), ({ store }, { id }) =>
    store.transact((tx) => stopService(tx, previewIdOf(id), 'by you')),
  ),
};

async function previewSandbox(site: Site): Promise<SandboxSpec | undefined> {
  const spec = await sandboxOf(site, site.workplace.path);
  // It runs beside the agent, whose commits are not its to take in.
  const takingNothing = <One extends SandboxWorktree>(one: One) => ({
    ...one,
    git: one.git && { gitFolder: one.git.gitFolder },
  });
  return spec && { ...takingNothing(spec), others: spec.others?.map(takingNothing) };
}
