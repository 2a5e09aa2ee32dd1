import { resolve } from 'node:path';
import type { Model } from '../../../../src/apps/manifest.ts';
import type { Output } from '../../../../src/clients/shared/client.ts';
import { barsFromZero } from '../../../../src/lib/markdown/charts.ts';
import { showDecision } from '../../decisions/dialog.ts';
import { pick } from '../../dialogs/picker.ts';
import { confirm, prompt } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import type { Action, Ui } from '../../ui.ts';
import { type Detail, fenced, type Item, type Section } from '../library/section.ts';

type App = Output<'apps.get'>;

const showPending =
  (ui: Ui) =>
  ({ decision, name }: App) =>
    decision ? showDecision(ui, decision, name) : ui.say('Done.');

async function describe(ui: Ui, { id, isOn, manifest, grants, fault, server, decision }: App): Promise<Detail> {
  const charts = manifest.views
    .filter(({ kind }) => kind === 'chart' && isOn)
    .map(async ({ name }) => {
      const points = await ui.call('rows.chart', { app: id, view: name });
      const bars = barsFromZero(
        points.map(({ value }) => Number(value)),
        20,
      );
      const lines = points.map(
        ({ label, value }, index) =>
          `${label.slice(0, 16).padEnd(16)} ${(value || 'none').padStart(12)} ${bars[index]}`,
      );
      return `## ${name}\n${fenced(lines.join('\n') || 'No rows yet.')}`;
    });
  return {
    facts: [
      ['models', manifest.models.map(({ name }) => name).join(', ')],
      [
        'scopes',
        manifest.scopes.map((scope) => `${scope}${grants.includes(scope) ? '' : ' (not granted)'}`).join(', '),
      ],
      ['served', server?.url ?? server?.reason],
      ['fault', fault],
      ['waits', decision?.title],
    ],
    text: (await Promise.all(charts)).join('\n\n'),
  };
}

function manage(ui: Ui, { id: app, isOn, manifest, grants, server }: App): void {
  const toggle = (scope: (typeof grants)[number]) => ({
    label: `${grants.includes(scope) ? 'Revoke' : 'Grant'} ${scope}`,
    run: () => ui.call('apps.grant', { app, scope, isGranted: !grants.includes(scope) }),
  });
  const startOrStop = {
    label: server?.url ? 'Stop its code' : 'Start its code',
    run: () => ui.call(server?.url ? 'apps.stop' : 'apps.start', { app }),
  };
  pick(ui, manifest.name, [
    { label: 'Undo its newest change', run: () => ui.call('apps.undo', { app }).then(showPending(ui)) },
    { label: `Switch it ${isOn ? 'off' : 'on'}`, run: () => ui.call('apps.switch', { app, isOn: !isOn }) },
    ...(manifest.runtime === 'container' ? [startOrStop] : []),
    ...manifest.scopes.map(toggle),
  ]);
}

/** `showTable` chooses the table of the section of rows. */
export const appsSection = (showTable: (app: string, model: Model) => void): Section => ({
  whenEmpty: 'No apps yet. Press + to install a folder, or @ to have an agent design one.',
  async load(ui, _query, open) {
    const { apps: all, offers } = await ui.call('apps.list', { folder: ui.folder });
    const change = (app: string) => async (text: string) =>
      ui.go.job((await ui.call('apps.change', { app, text, env: ui.host.env })).id);
    const showRows = ({ id, isOn, manifest }: (typeof all)[number]): Action[] => {
      const [model] = manifest.models;
      if (!isOn || !model) return [];
      const run = () => {
        showTable(id, model);
        open('rows');
      };
      return [{ keys: KEYS.enter, label: 'Show its rows', hint: 'rows', run }];
    };
    const installed = all.map(
      (app): Item => ({
        id: app.id,
        name: app.name,
        gist: app.isOn ? app.manifest.description : 'off',
        isBroken: app.fault !== null,
        more: async () => describe(ui, await ui.call('apps.get', { app: app.id })),
        remove: () => ui.call('apps.uninstall', { app: app.id }).then(showPending(ui)),
        actions: [
          ...showRows(app),
          {
            keys: KEYS.message,
            label: 'Have an agent change it',
            hint: 'change',
            run: () => prompt(ui, { title: `What should change in ${app.name}?`, submit: change(app.id) }),
          },
          { keys: KEYS.more, label: 'Undo, switch off, start or grant', hint: 'more', run: () => manage(ui, app) },
        ],
      }),
    );
    const offered = offers.map(
      ({ id, folder, description, fault }): Item => ({
        id: folder,
        name: id,
        gist: 'offered, and not installed',
        facts: [['folder', folder]],
        text: fault ?? description,
        isBroken: fault !== null,
        actions: [
          {
            keys: KEYS.enter,
            label: 'Install it',
            hint: 'install',
            run: () =>
              confirm(ui, `Install ${id}?`, folder, () => ui.call('apps.install', { folder }).then(showPending(ui))),
          },
        ],
      }),
    );
    return [...installed, ...offered];
  },
  actions: (ui) => [
    {
      keys: KEYS.add,
      label: 'Install an app',
      hint: 'install',
      run: () =>
        prompt(ui, {
          title: 'Install an app',
          help: 'Its folder.',
          submit: (typed) => ui.call('apps.install', { folder: resolve(typed.trim()) }).then(showPending(ui)),
        }),
    },
    {
      keys: KEYS.askAgent,
      label: 'Have an agent design one',
      run: () =>
        prompt(ui, {
          title: 'What is the app for?',
          submit: async (text) => ui.go.job((await ui.call('apps.describe', { text, env: ui.host.env })).id),
        }),
    },
  ],
});
