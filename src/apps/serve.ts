import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { and, eq } from 'drizzle-orm';
import type { Callers } from '../core/api/operation.ts';
import type { Context } from '../core/context.ts';
import { getProject } from '../core/projects/find.ts';
import { surveyForReading } from '../core/projects/survey.ts';
import { folderOf } from '../core/runs/folder.ts';
import type { Purpose } from '../core/runs/purpose.ts';
import { enqueueRun } from '../core/runs/queue.ts';
import { digestOf } from '../lib/digest.ts';
import { Refusal } from '../lib/refusal.ts';
import type { Db, Tx } from '../system/db/store.ts';
import { newToken } from '../system/home/create.ts';
import { only } from '../system/process/environment.ts';
import { getJob, isUnendedJob, moveJob, runOf, selectJobs } from '../work/jobs/rows.ts';
import { siteOf } from '../work/jobs/site.ts';
import { cancelJob } from '../work/jobs/stop.ts';
import { type Job, jobs } from '../work/jobs/tables.ts';
import { preview } from '../work/services/preview.ts';
import { recipeFor } from '../work/services/recipe.ts';
import { freePort } from '../work/workspaces/port.ts';
import { requireApp, updateApp } from './find.ts';
import { Repository } from './repository.ts';
import { type App, apps } from './tables.ts';

/** The longest that a timer can be. */
const LONGEST_MS = 2 ** 31 - 1;
/** An app gets none of the person's keys. */
const INHERITED = ['PATH', 'HOME', 'USER', 'LANG', 'TZ', 'TMPDIR', 'DOCKER_HOST', 'DOCKER_CONTEXT'];
const FOR_DOCKER =
  '-e MUXCREW_APP -e MUXCREW_APP_TOKEN -e MUXCREW_SOCKET=/run/muxcrew.sock -v "$MUXCREW_SOCKET":/run/muxcrew.sock ';

const serverIdOf = ({ id }: Pick<App, 'id'>) => `a${digestOf(id).slice(0, 7)}`;

/** The thread that runs an app's code, if it was ever started. */
export async function serverOf(db: Db, app: App): Promise<Job | undefined> {
  return (await selectJobs(db, eq(jobs.id, serverIdOf(app))))[0];
}

export async function startServing(context: Context, app: App): Promise<void> {
  const { store } = context;
  if (app.manifest.runtime !== 'container')
    throw new Refusal('conflict', `${app.id} has runtime: module, so there is nothing to start. It is on the page.`);
  const [id, before] = [serverIdOf(app), await serverOf(store.db, app)];
  const survey = await surveyForReading((await getProject(store.db, app.projectId)).path);
  // It keeps its port, and with that its origin.
  const row = {
    id,
    kind: 'app' as const,
    title: `App: ${app.manifest.name}`,
    brief: app.id,
    projectId: app.projectId,
    engine: 'demo',
    mode: 'reviewed' as const,
    survey,
    port: before?.port ?? (await freePort(store.db)),
  };
  await store.transact(async (tx) => {
    if ((await serverOf(tx.db, app))?.runId) return;
    await tx.db
      .insert(jobs)
      .values({ ...row, state: 'backlog', attachments: [], overrides: {}, unsaid: [] })
      .onConflictDoUpdate({ target: jobs.id, set: row });
    const thread = await getJob(tx.db, id);
    await moveJob(tx, thread, 'queued', {
      runId: await enqueueRun(tx, { ...runOf(thread), purpose: 'app', input: { appId: app.id } }),
    });
  });
}

export async function stopServing(tx: Tx, app: App, why: string): Promise<void> {
  for (const thread of await selectJobs(tx.db, and(eq(jobs.id, serverIdOf(app)), isUnendedJob)))
    await cancelJob(tx, thread, { status: { kind: 'stopped', why } });
  await updateApp(tx, app, { tokenDigest: null });
}

/** A preview of the version that is in force, in a copy of its own and with a token of its own. */
export const appServer: Purpose = {
  ...preview,
  async prepare(context, run) {
    const { store, home, environments } = context;
    const app = await requireApp(store.db, (run.input as { appId: string }).appId);
    environments.remember(run.jobId, home.apps, only(await environments.ofCaller(undefined), INHERITED));
    const site = await siteOf(context, await getJob(store.db, run.jobId));
    const [cwd, port, token] = [join(home.apps, '.running', app.id), site.job.port ?? 0, newToken()];
    await new Repository(context, app.id).checkOut(app.commit, cwd);
    const { ports = '', ...recipe } = recipeFor(
      { ...site, settings: { ...site.settings, dev: undefined }, workplace: { ...site.workplace, path: cwd } },
      port,
      FOR_DOCKER,
    );
    const [file, setup] = [
      join(folderOf(home, run.id), 'ports.yaml'),
      recipe.finally ? undefined : site.job.survey.detected.setup,
    ];
    mkdirSync(folderOf(home, run.id), { recursive: true, mode: 0o700 });
    writeFileSync(file, ports);
    await store.transact((tx) => updateApp(tx, app, { tokenDigest: digestOf(token) }));
    return {
      title: site.job.title,
      cwd,
      ownsCwd: false,
      variables: {
        PORT: String(port),
        HOST: '127.0.0.1',
        MUXCREW_PORTS: file,
        MUXCREW_APP: app.id,
        MUXCREW_APP_TOKEN: token,
        MUXCREW_SOCKET: home.apiSocket,
      },
      task: {
        kind: 'shell',
        name: 'app',
        timeoutMs: LONGEST_MS,
        ...recipe,
        command: [setup, recipe.command].filter(Boolean).join(' && '),
      },
    };
  },
  async onProgress(tx, run) {
    const thread = await getJob(tx.db, run.jobId);
    if (thread.runId === run.id && thread.state === 'queued') await moveJob(tx, thread, 'running');
  },
};

export async function appWithToken(db: Db, token: string): Promise<Callers['app'] | undefined> {
  const [app] = await db
    .select({ appId: apps.id })
    .from(apps)
    .where(and(eq(apps.tokenDigest, digestOf(token)), eq(apps.isOn, true)));
  return app && { kind: 'app', ...app };
}
