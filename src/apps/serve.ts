import { join } from 'node:path';
import { and, eq } from 'drizzle-orm';
import type { Callers } from '../core/api/operation.ts';
import type { Context } from '../core/context.ts';
import { surveyFolder } from '../core/projects/survey.ts';
import type { Purpose } from '../core/runs/purpose.ts';
import { digestOf } from '../lib/digest.ts';
import { Refusal } from '../lib/refusal.ts';
import type { Db, Tx } from '../system/db/store.ts';
import { newToken } from '../system/home/create.ts';
import { only } from '../system/process/environment.ts';
import { getJob } from '../work/jobs/find.ts';
import { moveJob } from '../work/jobs/write.ts';
import { recipeFor } from '../work/services/serve-command.ts';
import {
  endService,
  findService,
  getService,
  serviceVariables,
  startService,
  stopService,
} from '../work/services/start.ts';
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

/** The service that runs an app's code, if it was ever started. */
export const serverOf = (db: Db, app: App) => findService(db, serverIdOf(app));

export async function startServing(context: Context, app: App): Promise<void> {
  const { store } = context;
  if (app.manifest.runtime !== 'container')
    throw new Refusal('conflict', `${app.id} has runtime: module, so there is nothing to start. It is on the page.`);
  // It keeps its port, and with that its origin.
  const port = (await serverOf(store.db, app))?.port || (await freePort(store.db));
  const wanted = {
    id: serverIdOf(app),
    title: `App: ${app.manifest.name}`,
    target: app.id,
    projectId: app.projectId,
    port,
  };
  await store.transact(async (tx) => {
    if (!(await serverOf(tx.db, app))?.runId)
      await startService(tx, { ...wanted, kind: 'app', parentId: null }, { appId: app.id });
  });
}

export async function stopServing(tx: Tx, app: App, why: string): Promise<void> {
  await stopService(tx, serverIdOf(app), why);
  await updateApp(tx, app, { tokenDigest: null });
}

/** A preview of the version that is in force, in a copy of its own and with a token of its own. */
export const appServer: Purpose = {
  onEnd: endService,

  async prepare(context, run) {
    const { store, home, environments } = context;
    const app = await requireApp(store.db, (run.input as { appId: string }).appId);
    const env = only(await environments.ofCaller(undefined), INHERITED);
    environments.remember(run.jobId, home.apps, env);
    const { id, title, port } = await getService(store.db, run.jobId);
    const [cwd, token] = [join(home.apps, '.running', app.id), newToken()];
    await new Repository(context, app.id).checkOut(app.commit, cwd);
    const { ports = '', ...recipe } = recipeFor({ id, path: cwd, env, port }, FOR_DOCKER);
    const setup = recipe.finally ? undefined : (await surveyFolder(cwd)).detected.setup;
    const variables = serviceVariables(home, run.id, port, ports);
    await store.transact((tx) => updateApp(tx, app, { tokenDigest: digestOf(token) }));
    return {
      title,
      cwd,
      ownsCwd: false,
      variables: {
        ...variables,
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
    const service = await getJob(tx.db, run.jobId);
    if (service.runId === run.id && service.state === 'queued') await moveJob(tx, service, 'running');
  },
};

export async function appWithToken(db: Db, token: string): Promise<Callers['app'] | undefined> {
  const [app] = await db
    .select({ appId: apps.id })
    .from(apps)
    .where(and(eq(apps.tokenDigest, digestOf(token)), eq(apps.isOn, true)));
  return app && { kind: 'app', ...app };
}
