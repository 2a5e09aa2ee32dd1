import { can, describeMove, moveToHost, PERFORM } from '../../../src/clients/shared/actions.ts';
import { describePlace, placesAmong } from '../../../src/clients/shared/hosts.ts';
import { describeContender } from '../../../src/work/bakeoff/describe.ts';
import { type Choice, pick, pickFrom } from '../dialogs/picker.ts';
import { confirm } from '../dialogs/prompt.ts';
import { ageOf } from '../parts/states.ts';
import type { Job, Ui } from '../ui.ts';
import { composeFork } from './fork.ts';

/** Undo, previews and the like, as far as they apply to the job right now. */
export async function offerExtras(ui: Ui, id: string, hasKey: (action: string) => boolean): Promise<void> {
  const job = await ui.call('jobs.get', { id });
  const extras = job.actions.flatMap(({ id: name, label, question }): Choice[] => {
    const perform = PERFORM[name];
    if (!perform || hasKey(name)) return [];
    const tab = name.endsWith('preview') || name === 'refresh-pull' ? 'runs' : undefined;
    const proceed = async () => ui.go.job((await perform(ui.call, { id, env: ui.host.env })).id, tab);
    return [{ label, run: question ? () => confirm(ui, label, `${job.title}\n\n${question}`, proceed) : proceed }];
  });
  pick(ui, job.title, [
    ...extras,
    ...(can(job, 'fork') ? [{ label: 'Fork it', run: () => composeFork(ui, job) }] : []),
    ...(can(job, 'move-host') ? [{ label: 'Move to another host', run: () => chooseHost(ui, job) }] : []),
    ...(can(job, 'undo') ? [{ label: 'Rewind to a checkpoint', run: () => chooseCheckpoint(ui, job) }] : []),
    ...(job.bakeoff ? [{ label: 'Compare its bake-off', run: () => compare(ui, id) }] : []),
    ...(job.preview
      ? [{ label: "Read its preview's output", run: () => ui.go.job(job.preview?.id ?? id, 'check') }]
      : []),
  ]);
}

async function chooseHost(ui: Ui, job: Job): Promise<void> {
  const places = placesAmong(await ui.call('config.hosts', {})).filter((host) => host !== job.host);
  pickFrom(ui, `Move it from ${job.host} to`, places, (host) => ({
    label: host,
    run: () =>
      confirm(ui, `Move it to ${host}?`, `${job.title}\n\n${describeMove(job)}`, async () => {
        const moved = await moveToHost(ui.call, job, host, ui.host.env);
        ui.say(`It is ${describePlace(moved.host) ?? 'on this machine'} now.`);
      }),
  }));
}

async function chooseCheckpoint(ui: Ui, { id }: Job): Promise<void> {
  async function rewind(to: number): Promise<void> {
    const { rewound } = await ui.call('jobs.rewind', { id, to, env: ui.host.env });
    ui.say(rewound.warning ?? `Its files are as at checkpoint ${to}. Checkpoint ${rewound.from} takes that back.`);
  }
  const all = (await ui.call('jobs.checkpoints', { id })).toReversed();
  pickFrom(ui, 'Stop its agent, and put its files as they were', all, ({ number, label, at }) => ({
    label: `${number} ${label}`,
    note: ageOf(at),
    run: () => rewind(number),
  }));
}

async function compare(ui: Ui, id: string): Promise<void> {
  const all = await ui.call('bakeoff.compare', { id });
  pickFrom(ui, 'Read the diff of', all, (one) => ({
    label: describeContender(one),
    run: () => ui.go.job(one.id, 'diff'),
  }));
}
