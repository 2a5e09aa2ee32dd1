import { DEFAULT_STARTS, ROUTINE_KINDS } from '../../../../src/automation/routines/kinds.ts';
import type { Input, Output } from '../../../../src/clients/shared/client.ts';
import { describeRoutine } from '../../../../src/clients/shared/phrases.ts';
import { Refusal } from '../../../../src/lib/refusal.ts';
import { timeZones } from '../../../../src/lib/time/zones.ts';
import { showComposer } from '../../dialogs/composer.ts';
import { agentSettings, chosen, personaSetting, setting } from '../../dialogs/options.ts';
import { pickName } from '../../dialogs/pick-name.ts';
import { pick, pickFrom, pickValue } from '../../dialogs/picker.ts';
import { prompt } from '../../dialogs/prompt.ts';
import { saveOrAsk } from '../../dialogs/save-or-ask.ts';
import { unsentFor } from '../../dialogs/unsent.ts';
import type { Ui } from '../../ui.ts';

export type Routine = Output<'routines.add'>;
type Kind = (typeof ROUTINE_KINDS)[number];

const CRON_HELP = 'Minute, hour, day, month and weekday: 0 9 * * 1-5 is nine on weekdays.';
const NO_OR_YES = ['no', 'yes'];
const ASK_MINUTES = ['0', '5', '15', '60', '240'];
const STARTS = Array.from({ length: 11 }, (_, count) => String(count));
const PURPOSES: Record<Kind, string> = {
  chat: 'a turn in a standing conversation',
  research: 'a report',
  task: 'creates and starts a job',
  watch: 'reports how a page has changed',
  manager: 'reads the board, starts jobs and reports',
};
const PLACEHOLDERS: Partial<Record<Kind, string>> = {
  watch: "The page's address, and what to look out for.",
  manager: 'What matters most. It can be left empty.',
};

/** Asks for its kind, its name and its schedule, and then for its prompt. */
export function addRoutine(ui: Ui, onAdded: (routine: Routine) => unknown): void {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const askSchedule = (kind: Kind, name: string) =>
    prompt(ui, {
      title: `When, in ${zone}?`,
      help: CRON_HELP,
      async submit(cron) {
        await ui.call('routines.next', { cron, zone });
        composeRoutine(ui, { kind, name, cron, zone }, onAdded);
      },
    });
  const askName = (kind: Kind) =>
    prompt(ui, {
      title: 'Its name',
      // The last dialog cannot change the name, so one that is taken is refused here.
      async submit(typed) {
        const name = typed.trim().replace(/\s+/g, '-');
        if ((await ui.call('routines.list', { folder: ui.folder })).some((one) => one.name === name))
          throw new Refusal('conflict', `There is a routine ${name} already. Choose another name.`);
        askSchedule(kind, name);
      },
    });
  pickFrom(ui, 'A new routine', ROUTINE_KINDS, (kind) => ({
    label: kind,
    note: PURPOSES[kind],
    run: () => askName(kind),
  }));
}

function composeRoutine(
  ui: Ui,
  known: { kind: Kind; name: string; cron: string; zone: string },
  onAdded: (routine: Routine) => unknown,
): void {
  const { kind, name } = known;
  const { folder } = ui;
  const { engine, tier } = agentSettings(ui, {});
  const agent = personaSetting(ui, folder);
  const [catchUp, asks, starts] = [
    setting('catch up', NO_OR_YES),
    setting('minutes to ask', ASK_MINUTES),
    setting('starts', STARTS, String(DEFAULT_STARTS)),
  ];

  async function send(text: string): Promise<void> {
    const routine = await ui.call('routines.add', {
      ...known,
      folder,
      prompt: text.trim() ? text : undefined,
      engine: chosen(engine),
      tier: chosen(tier) as Input<'routines.add'>['tier'],
      agent: chosen(agent),
      catchUp: catchUp.value === 'yes',
      askMinutes: Number(asks.value),
      maxStarts: kind === 'manager' ? Number(starts.value) : undefined,
    });
    await onAdded(routine);
    ui.say(`${name}: ${describeRoutine(routine)}.`);
  }
  const settings = [engine, tier, agent, catchUp, asks, ...(kind === 'manager' ? [starts] : [])];
  const placeholder = PLACEHOLDERS[kind] ?? 'What should it do each time?';
  showComposer(ui, {
    title: `${name}, a ${kind}`,
    placeholder,
    settings,
    draft: unsentFor(`new routine ${folder} ${name}`).draft,
    folder: () => folder,
    send,
  });
}

export function editRoutine(ui: Ui, routine: Routine): void {
  const { name, project: folder, cron, zone, url, catchUp, askMinutes, maxStarts } = routine;
  // As JSON, a field that is not set would be left out, and so not be compared.
  const was = { agent: null, engine: null, model: null, ...routine };
  const save = (change: Partial<Input<'routines.edit'>>) =>
    saveOrAsk(ui, Object.values(change).join(), (insistence) =>
      ui.call('routines.edit', { folder, name, was, ...change, ...insistence }),
    );
  const typed = (label: string, key: 'cron' | 'url', text: string, help?: string) => ({
    label,
    note: text,
    run: () => prompt(ui, { title: label, text, help, submit: (value) => save({ [key]: value.trim() }) }),
  });
  const named = (label: string, names: 'agent' | 'engine' | 'model') => {
    const now = routine[names] ?? '';
    const choose = (value: string) => save({ [names]: value || null });
    const { engine, agent } = routine;
    return {
      label,
      note: now,
      run: () => pickName(ui, { title: label, names, engine, agent, folder, now, none: 'default', choose }),
    };
  };
  async function editPrompt(): Promise<void> {
    // A prompt that is refused comes back at the next try.
    const { draft } = unsentFor(`prompt of ${folder} ${name}`);
    draft.set(await ui.lendTerminal(() => ui.host.editText(draft.text || routine.prompt, 'prompt.md')));
    await save({ prompt: draft.text });
    draft.set('');
  }
  const picked = (label: string, values: string[], now: string, choose: (value: string) => unknown) => ({
    label,
    note: now,
    run: () => pickValue(ui, label, values, now, choose),
  });
  pick(ui, `Edit ${name}`, [
    { label: 'Prompt', note: 'in $EDITOR', run: editPrompt },
    typed('Schedule', 'cron', cron, CRON_HELP),
    picked('Time zone', timeZones(zone), zone, (value) => save({ zone: value })),
    named('Agent', 'agent'),
    named('Engine', 'engine'),
    named('Model', 'model'),
    ...(url === null ? [] : [typed('Page', 'url', url)]),
    picked('Catch up after sleep', NO_OR_YES, catchUp ? 'yes' : 'no', (value) => save({ catchUp: value === 'yes' })),
    picked('Minutes that a request may wait', ASK_MINUTES, String(askMinutes), (value) =>
      save({ askMinutes: Number(value) }),
    ),
    ...(maxStarts === null
      ? []
      : [picked('Starts in a pass', STARTS, String(maxStarts), (value) => save({ maxStarts: Number(value) }))]),
  ]);
}
