import { z } from 'zod';
import { yamlText } from '../core/api/bounded.ts';
import { defineOperation, inputs } from '../core/api/operation.ts';
import type { Context } from '../core/context.ts';
import { realFolder } from '../core/projects/find.ts';
import { projectOrGeneral } from '../core/projects/general.ts';
import { projects } from '../core/projects/tables.ts';
import { Refusal } from '../lib/refusal.ts';
import { describeJob } from '../work/jobs/describe.ts';
import { jobDetails } from '../work/jobs/view.ts';
import { AGENT_FIELDS, message, newJob } from '../work/tasks/create.ts';
import { fileJob } from '../work/tasks/create-with-defaults.ts';
import { fileChange, noteInstalled } from './agents.ts';
import { exportApp, importApp, LARGEST_BUNDLE } from './bundle.ts';
import { requireApp, requireOn, updateApp } from './find.ts';
import { install, syncApp, undo } from './lifecycle.ts';
import { SCOPES } from './manifest.ts';
import { requestChange } from './schema-decision.ts';
import { startServing, stopServing } from './serve.ts';
import { manifestAlone, readSource, sourceFrom } from './source.ts';
import { type App, apps } from './tables.ts';
import { appView, offersIn, offerView, viewApp } from './view.ts';

const oneApp = z.strictObject({ app: z.string().min(1).max(100) });
const who = newJob.pick(AGENT_FIELDS);

function onApp<Input extends typeof oneApp>(
  summary: string,
  input: Input,
  act: (context: Context, app: App, input: z.output<Input>) => Promise<unknown>,
) {
  return defineOperation({
    summary,
    input,
    output: appView,
    async handle(context, given) {
      const app = await requireApp(context.store.db, given.app);
      await act(context, app, given);
      return viewApp(context, app.id);
    },
  });
}

async function installFolder(context: Context, typed: string): Promise<string> {
  const folder = realFolder(typed);
  return install(context, await readSource({ path: folder, env: context.environments.plain }), { folder });
}

export const appOperations = {
  'apps.list': defineOperation({
    summary: 'List the installed apps, and those that one project or all offer',
    input: z.strictObject({ folder: inputs.folder.optional() }),
    output: z.object({ apps: z.array(appView), offers: z.array(offerView) }),
    async handle(context, { folder }) {
      const { db } = context.store;
      const all = await db.select({ id: apps.id, source: apps.source }).from(apps).orderBy(apps.id);
      const folders = folder ? [folder] : (await db.select().from(projects)).map(({ path }) => path);
      const offers = (await Promise.all(folders.map((one) => offersIn(context, one).catch(() => [])))).flat();
      return {
        apps: await Promise.all(all.map(({ id }) => viewApp(context, id))),
        offers: offers.filter((offer) => all.every(({ source }) => source !== offer.folder)),
      };
    },
  }),

  'apps.get': onApp('Read an app', oneApp, (context, { id }) => syncApp(context, id)),

  'apps.install': defineOperation({
    summary: "Install the app in a folder, or update it from there; or install a new one from its manifest's text",
    input: z.union(
      [z.strictObject({ folder: inputs.folder }), z.strictObject({ manifest: yamlText })],
      'give either a folder or a manifest',
    ),
    output: appView,
    async handle(context, input) {
      if ('folder' in input) return viewApp(context, await installFolder(context, input.folder));
      const id = await install(context, sourceFrom(manifestAlone(input.manifest)), { isNew: true });
      await noteInstalled(context, input.manifest, id);
      return viewApp(context, id);
    },
  }),

  'apps.sync': defineOperation({
    summary: "Update the apps that were installed from a project's .muxcrew/apps",
    input: z.strictObject({ folder: inputs.folder }),
    output: z.array(appView),
    async handle(context, { folder }) {
      const all = await context.store.db.select({ source: apps.source }).from(apps);
      const due = (await offersIn(context, folder)).filter((offer) =>
        all.some(({ source }) => source === offer.folder),
      );
      return Promise.all(due.map(async (offer) => viewApp(context, await installFolder(context, offer.folder))));
    },
  }),

  'apps.switch': onApp(
    'Switch an app on or off. Its rows stay',
    oneApp.extend({ isOn: z.boolean() }),
    ({ store }, app, { isOn }) =>
      store.transact(async (tx) => {
        await updateApp(tx, app, { isOn });
        if (!isOn) await stopServing(tx, app, 'as the app was switched off');
      }),
  ),

  'apps.uninstall': onApp('Open the decision that uninstalls an app and drops its rows', oneApp, ({ store }, app) =>
    store.transact((tx) => requestChange(tx, app)),
  ),

  'apps.undo': onApp("Take back an app's newest change", oneApp, (context, { id }) => undo(context, id)),

  'apps.grant': onApp(
    'Grant an app one of the scopes that it asks for, or take that back',
    oneApp.extend({ scope: z.enum(SCOPES), isGranted: z.boolean() }),
    ({ store }, { id }, { scope, isGranted }) =>
      store.transact(async (tx) => {
        const app = await requireApp(tx.db, id);
        if (isGranted && !app.manifest.scopes.includes(scope))
          throw new Refusal(
            'conflict',
            `${id} does not ask for ${scope}. Its manifest has: ${app.manifest.scopes.join(', ') || 'no scopes'}`,
          );
        await updateApp(tx, app, {
          grants: app.manifest.scopes.filter((one) => (one === scope ? isGranted : app.grants.includes(one))),
        });
      }),
  ),

  'apps.start': onApp("Run a container app's code, on a port of its own", oneApp, (context, app) =>
    startServing(context, requireOn(app)),
  ),

  'apps.stop': onApp("Stop a container app's code", oneApp, ({ store }, app) =>
    store.transact((tx) => stopServing(tx, app, 'by you')),
  ),

  'apps.describe': defineOperation({
    summary: "Have an agent write a manifest. It becomes the thread's summary, and is not installed",
    input: who.extend({ text: message('description', 'Say what the app is for.') }),
    output: jobDetails,
    async handle(context, { text, ...wishes }) {
      const general = await projectOrGeneral(context, undefined);
      return describeJob(context, await fileJob(context, general, { ...wishes, brief: text }, { kind: 'design' }));
    },
  }),

  'apps.change': defineOperation({
    summary: 'Have an agent change an app, in a job that lands by itself',
    input: who.extend({ ...oneApp.shape, text: message('change', 'Say what should change.') }),
    output: jobDetails,
    async handle(context, { app, text, ...wishes }) {
      const { id, decision } = await viewApp(context, app);
      if (decision)
        throw new Refusal('conflict', `A change of ${id} waits for you as decision ${decision.id}. Answer that first.`);
      return describeJob(context, await fileChange(context, await requireApp(context.store.db, id), text, wishes));
    },
  }),

  'apps.export': defineOperation({
    summary: 'Give an app as one JSON text, with or without its rows',
    input: oneApp.extend({ withData: z.boolean().default(false) }),
    output: z.object({ name: z.string(), text: z.string() }),
    handle: (context, { app, withData }) => exportApp(context, app, withData),
  }),

  'apps.import': defineOperation({
    summary: 'Install an exported app. Only its manifest decides its tables',
    input: z.strictObject({ text: z.string().max(LARGEST_BUNDLE, 'It is over the limit of 22 MB.') }),
    output: appView,
    handle: async (context, { text }) => viewApp(context, await importApp(context, text)),
  }),
};
