import { can, type JobAction, PERFORM } from '../../../src/clients/shared/actions.ts';
import { showDecisionOf } from '../decisions/dialog.ts';
import { composeComment, composeMessage } from '../dialogs/compose.ts';
import { confirm } from '../dialogs/prompt.ts';
import { KEYS } from '../keys.ts';
import type { Action, Card, Job, Ui } from '../ui.ts';
import { attach } from './attach.ts';
import { editJob } from './edit.ts';
import { offerExtras } from './extras.ts';

interface Binding extends Pick<Action, 'keys' | 'hint'> {
  /** In place of the API's own. */
  label?: string;
  /** Of the dialog that asks first. */
  title?: string;
  open?(ui: Ui, job: Card | Job): unknown;
}

/** The keys are the same wherever a job is shown. Actions with none are in the menu behind the full stop. */
const BINDINGS: Partial<Record<JobAction['id'], Binding>> = {
  answer: {
    keys: KEYS.answer,
    label: 'Answer what it asks',
    hint: 'answer',
    open: (ui, { id }) => showDecisionOf(ui, id),
  },
  merge: {
    keys: [...KEYS.merge, ...KEYS.answer],
    label: 'Merge it',
    hint: 'merge',
    open: (ui, { id }) => showDecisionOf(ui, id, 'merge'),
  },
  start: { keys: KEYS.start, hint: 'start' },
  retry: { keys: KEYS.again, hint: 'retry' },
  attach: {
    keys: KEYS.enter,
    label: 'Attach to its window; Ctrl-Q comes back',
    hint: 'attach',
    open: (ui, { id }) => attach(ui, id),
  },
  say: { keys: KEYS.message, hint: 'message', open: composeMessage },
  diff: { keys: KEYS.diff, open: (ui, { id }) => ui.go.job(id, 'diff') },
  comment: { keys: KEYS.comment, label: 'Comment, or mention an agent', open: composeComment },
  edit: { keys: KEYS.edit, label: 'Edit its title, brief, agent or budget', open: (ui, { id }) => editJob(ui, id) },
  shell: { keys: KEYS.shell, open: (ui, { id }) => ui.lendTerminal(() => ui.host.openShell(id)) },
  interrupt: { keys: KEYS.interrupt },
  takeover: {
    keys: KEYS.takeOver,
    title: 'Take this job over?',
    async open(ui, { id }) {
      await ui.call('jobs.takeover', { id, env: ui.host.env });
      ui.say('Its window is opening. Enter attaches to it.');
    },
  },
  cancel: { keys: KEYS.cancel, title: 'Cancel this job?' },
  discard: { keys: KEYS.remove, title: 'Discard this job?' },
};

export function jobActions(ui: Ui, job: Card | Job): Action[] {
  const { id, title, actions } = job;
  const bound = actions.flatMap(({ id: name, label, question }): Action[] => {
    const binding = BINDINGS[name];
    if (!binding) return [];
    const proceed = () => (binding.open ? binding.open(ui, job) : PERFORM[name]?.(ui.call, { id, env: ui.host.env }));
    const hint = name === 'diff' && can(job, 'merge') ? 'diff' : binding.hint;
    const run = question ? () => confirm(ui, binding.title ?? label, `${title}\n\n${question}`, proceed) : proceed;
    return [{ label, ...binding, hint, run }];
  });
  return [
    ...bound,
    {
      keys: KEYS.more,
      label: 'Undo, rewind, fork, preview, revert, restore and more',
      run: () => offerExtras(ui, id, (name) => name in BINDINGS),
    },
    { keys: KEYS.addToWatch, label: 'Watch it beside others', run: () => ui.go.watch(id) },
  ];
}
