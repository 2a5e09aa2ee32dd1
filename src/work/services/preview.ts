import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { and, eq } from 'drizzle-orm';
import { z } from 'zod';
import { inputs } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { folderOf } from '../../core/runs/folder.ts';
import type { Purpose } from '../../core/runs/purpose.ts';
import { enqueueRun } from '../../core/runs/queue.ts';
import { Refusal } from '../../lib/refusal.ts';
import { DAY_MS } from '../../lib/time/periods.ts';
import type { Tx } from '../../system/db/store.ts';
import { findPrivateFolder } from '../../system/git/worktree.ts';
import type { Environment } from '../../system/process/environment.ts';
import { describeFailure } from '../conversations/end-work.ts';
import { jobOperation } from '../jobs/operations.ts';
import { previewIdOf } from '../jobs/preview-of.ts';
import { getJob, isUnendedJob, moveJob, runOf, selectJobs } from '../jobs/rows.ts';
import { isolationOf, siteOf } from '../jobs/site.ts';
import { describeState, ENDED_STATES } from '../jobs/states.ts';
import { errorStatus } from '../jobs/status.ts';
import { cancelJob } from '../jobs/stop.ts';
import { type Job, jobs } from '../jobs/tables.ts';
import { type Recipe, recipeFor } from './recipe.ts';

const MOST_PREVIEWS = 3;

export const isLivePreview = and(eq(jobs.kind, 'preview'), isUnendedJob);

async function startPreview(context: Context, job: Job, env: Environment | undefined): Promise<void> {
  const { id: parentId, port, state, worktree } = job;
  if (ENDED_STATES.includes(state) || port === null || (worktree && !findPrivateFolder(worktree)))
    throw new Refusal(
      'conflict',
      `Job ${parentId} ${describeState(state)}. A preview is for a job that has started and not ended.`,
    );
  const id = previewIdOf(parentId);
  await context.config.read();
  const site = await siteOf(context, job);
  const { environments } = context;
  const { path } = site.project;
  environments.forget(id);
  environments.remember(id, path, environments.accept(path, env) ?? environments.given(parentId));
  const recipe = recipeFor({ ...site, workplace: { ...site.workplace, env: await environments.of(id, path) } }, port);

  await context.store.transact(async (tx) => {
    const live = await selectJobs(tx.db, isLivePreview);
    if (live.some((one) => one.id === id)) return;
    if (live.length >= MOST_PREVIEWS)
      throw new Refusal(
        'conflict',
        `${MOST_PREVIEWS} previews are running, for ${live.map((one) => one.parentId).join(', ')}. End one: muxcrew preview JOB --stop`,
      );
    const { projectId, engine, mode, survey } = job;
    const row = {
      id,
      kind: 'preview' as const,
      parentId,
      title: `Preview: ${job.title}`,
      brief: recipe.command,
      projectId,
      engine,
      mode,
      survey,
      port,
    };
    await tx.db
      .insert(jobs)
      .values({ ...row, state: 'backlog', attachments: [], overrides: {}, unsaid: [] })
      .onConflictDoUpdate({ target: jobs.id, set: row });
    const thread = await getJob(tx.db, id);
    const runId = await enqueueRun(tx, { ...runOf(thread), purpose: 'preview', input: recipe });
    await movePreview(tx, thread, 'queued', { runId });
  });
}

/** Its job is told too, since that is where surfaces show it. */
export async function movePreview(...[tx, thread, ...move]: Parameters<typeof moveJob>): Promise<void> {
  await moveJob(tx, thread, ...move);
  tx.emit({ jobId: thread.parentId }, { type: 'job.preview' });
}

export async function stopPreview(tx: Tx, id: string, why: string): Promise<void> {
  for (const thread of await selectJobs(tx.db, and(isLivePreview, eq(jobs.id, id)))) {
    await cancelJob(tx, thread, { status: { kind: 'stopped', why } });
    tx.emit({ jobId: thread.parentId }, { type: 'job.preview' });
  }
}

export const preview: Purpose = {
  async prepare(context, run) {
    const { db } = context.store;
    const { title, port, parentId } = await getJob(db, run.jobId);
    const site = await siteOf(context, await getJob(db, parentId ?? ''));
    const { job, workplace } = site;
    const { ports = '', ...commands } = run.input as Recipe;
    const file = join(folderOf(context.home, run.id), 'ports.yaml');
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, ports);
    return {
      title,
      cwd: workplace.path,
      ownsCwd: false,
      isolation: isolationOf(site, workplace.path),
      variables: {
        MUXCREW_JOB: job.id,
        MUXCREW_PORT: String(port),
        MUXCREW_PORTS: file,
        PORT: String(port),
        HOST: '127.0.0.1',
      },
      task: { kind: 'shell', name: 'preview', timeoutMs: DAY_MS, ...commands },
    };
  },

  async onProgress(tx, run) {
    const thread = await getJob(tx.db, run.jobId);
    if (thread.runId === run.id && thread.state === 'queued')
      await movePreview(tx, thread, 'running', { status: { kind: 'awaiting-port', port: thread.port ?? 0 } });
  },

  async onEnd(tx, run, exit) {
    const thread = await getJob(tx.db, run.jobId);
    if (thread.runId !== run.id) return;
    const reason =
      exit.outcome === 'succeeded'
        ? 'its command ended, and a preview must stay in the foreground'
        : describeFailure(exit);
    await movePreview(tx, thread, 'failed', { runId: null, status: errorStatus(reason) });
  },
};

export const previewOperations = {
  'previews.start': jobOperation(
    "Serve a job's files on its port, in a tmux window of their own",
    z.strictObject({ id: inputs.id, env: inputs.env }),
    (context, job, { env }) => startPreview(context, job, env),
  ),
  'previews.stop': jobOperation("End a job's preview", z.strictObject({ id: inputs.id }), ({ store }, { id }) =>
    store.transact((tx) => stopPreview(tx, previewIdOf(id), 'by you')),
  ),
};
