import { dirname, resolve } from 'node:path';
import { errorCode, Refusal } from '../../../lib/refusal.ts';
import { readText } from '../../../lib/text/file.ts';
import { printable } from '../../../lib/text/printable.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { saveFile } from '../../../system/home/durable.ts';
import type { Input, Output } from '../../shared/client.ts';
import { announceJob } from '../announce-job.ts';
import { askLine } from '../ask.ts';
import { followJob } from '../follow.ts';
import { Session } from '../session.ts';
import { reportFailure } from '../threads.ts';
import { renderDecision } from '../views/decision.ts';

type App = Output<'apps.get'>;

function describe({ paint }: Session, { id, isOn, manifest, grants, fault, decision, server }: App): string {
  const scopes = manifest.scopes.map((scope) => `${scope}${grants.includes(scope) ? '' : ' (not granted)'}`);
  const facts = [
    isOn ? 'on' : 'off',
    manifest.runtime,
    manifest.models.map(({ name }) => name).join(', '),
    scopes.join(', '),
    server?.url ?? server?.reason,
  ];
  return [
    `${paint.bold(id)}  ${oneLine(facts.filter(Boolean).join(' · '))}`,
    fault && paint.red(printable(fault)),
    decision && `This waits for you, as decision ${decision.id}:\n${renderDecision(decision, paint)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function printApp(session: Session, app: App): Promise<void> {
  if (app.fault) process.exitCode = 1;
  return session.print(app, () => describe(session, app));
}

export async function listApps(session: Session): Promise<void> {
  const all = await session.call('apps.list', { folder: process.cwd() });
  const offers = all.offers.map(({ id, folder, fault }) =>
    fault ? session.paint.red(printable(fault)) : `${oneLine(id)}  offered: muxcrew app install ${oneLine(folder)}`,
  );
  await session.print(
    all,
    () =>
      [...all.apps.map((app) => describe(session, app)), ...offers].join('\n') ||
      'No app yet. Run: muxcrew app describe TEXT, or muxcrew app install FOLDER',
  );
}

const folderOf = (typed: string) => resolve(/(^|\/)app\.yaml$/.test(typed) ? dirname(typed) : typed);

export async function installApp(session: Session, typed: string): Promise<void> {
  await printApp(session, await session.call('apps.install', { folder: folderOf(typed) }));
}

export async function checkApp(session: Session, typed = '.'): Promise<void> {
  const { manifest } = await (await import('../local/manifest.ts')).readManifest(folderOf(typed));
  await session.print(manifest, () => `${oneLine(manifest.name)} has no faults.`);
}

export async function syncApps(session: Session): Promise<void> {
  const all = await session.call('apps.sync', { folder: process.cwd() });
  await session.printList(
    all,
    (app) => describe(session, app),
    "None is installed from this project's .muxcrew/apps. See: muxcrew app ls",
  );
}

export async function uninstallApp(session: Session, name: string, { yes }: { yes?: boolean }): Promise<void> {
  const app = await session.call('apps.uninstall', { app: name });
  const { id = '', title, body } = app.decision ?? {};
  if (!yes && !session.isInteractive) {
    process.exitCode = 1;
    return printApp(session, app);
  }
  if (!yes) session.tell(printable(body ?? ''));
  const isSure = yes || /^y/i.test((await askLine(session, `${oneLine(title ?? '')} [y/N] `)) ?? '');
  const decision = await session.call('decisions.answer', { id, role: isSure ? 'approve' : 'deny' });
  await session.print(decision, () => (isSure ? `${app.id} is uninstalled.` : 'It stays.'));
}

export async function describeApp(
  given: Session,
  text: string,
  options: Partial<Input<'apps.describe'>>,
): Promise<void> {
  // Progress goes to stderr, so that stdout is the manifest alone.
  const progress = new Session(true, given.env);
  const thread = await followJob(progress, await given.call('apps.describe', { ...options, text, env: given.env }), {
    isShown: ({ type }) => type === 'notice',
  });
  reportFailure(progress, thread);
  await given.print(thread, () => (thread.state === 'done' ? printable(thread.summary ?? '').trimEnd() : ''));
  if (thread.state !== 'done') return;
  given.warn(`This is ${thread.reason}. Save it as FOLDER/app.yaml, then run: muxcrew app install FOLDER`);
  if (thread.status?.kind === 'faulty-manifest') process.exitCode = 1;
}

export async function changeApp(
  session: Session,
  app: string,
  text: string,
  { wait, ...options }: Partial<Input<'apps.change'>> & { wait?: boolean },
): Promise<void> {
  await announceJob(session, await session.call('apps.change', { ...options, app, text, env: session.env }), wait);
}

export async function exportApp(
  session: Session,
  app: string,
  { data, out }: { data?: boolean; out?: string },
): Promise<void> {
  const { name, text } = await session.call('apps.export', { app, withData: data });
  const file = resolve(out ?? name);
  try {
    saveFile(file, text, 'wx');
  } catch (error) {
    throw errorCode(error) === 'EEXIST'
      ? new Refusal('conflict', `${file} is there already. Name another with --out.`)
      : error;
  }
  await session.print({ file }, () => `Wrote ${oneLine(file)}, ${data ? 'with' : 'without'} its rows.`);
}

export async function importApp(session: Session, file: string): Promise<void> {
  await printApp(session, await session.call('apps.import', { text: await readText(file, 22_000_000) }));
}
