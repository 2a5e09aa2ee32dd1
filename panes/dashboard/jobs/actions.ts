import { columnOf } from '../../../src/work/board/columns.ts';
import { ACTIVE_STATES } from '../../../src/work/jobs/states.ts';
import { showDecisionOf } from '../decisions/dialog.ts';
import { composeComment, composeMessage } from '../dialogs/compose.ts';
import { confirm } from '../dialogs/prompt.ts';
import type { Action, Card, Job, Ui } from '../ui.ts';
import { attach } from './attach.ts';
import { editJob } from './edit.ts';
import { offerExtras } from './extras.ts';

const CANCEL = 'Its agent stops. Its work is kept, and it can be started again.';
const DISCARD = 'Its worktree and branch are removed. All that they hold is kept under a recovery ref.';
const TAKE_OVER = "You go on in the CLI's own interface, outside muxcrew's guards. Exit it to hand the job in.";

/** What can be done to a job as it stands. The keys are the same wherever the job is shown. */
export function jobActions(ui: Ui, job: Card | Job): Action[] {
  const { id, state, title } = job;
  const { env } = ui.host;
  const hasWindow = ACTIVE_STATES.includes(state) && state !== 'queued';
  const canStart = ['backlog', 'failed', 'cancelled'].includes(state);
  const isCard = !('kind' in job) || job.kind === 'job';
  const verb = state === 'backlog' ? 'start' : 'retry';
  const asking = (question: string, text: string, proceed: () => unknown) => () =>
    confirm(ui, question, `${title}\n\n${text}`, proceed);

  async function takeOver(): Promise<void> {
    await ui.call('jobs.takeover', { id, env });
    ui.say('Its window is opening. Enter attaches to it.');
  }

  const offers: (Action | false)[] = [
    state === 'waiting' &&
      job.status?.kind !== 'interrupted' && {
        keys: ['r'],
        label: 'Answer its request',
        hint: 'answer',
        run: () => showDecisionOf(ui, id),
      },
    state === 'review' && {
      keys: ['M', 'r'],
      label: 'Merge it',
      hint: 'merge',
      run: () => showDecisionOf(ui, id, 'merge'),
    },
    canStart && {
      keys: ['s'],
      label: state === 'backlog' ? 'Start it' : 'Try it again',
      hint: verb,
      run: () => ui.call('jobs.retry', { id, env }),
    },
    hasWindow && {
      keys: ['enter'],
      label: 'Attach to its window; Ctrl-Q comes back',
      hint: 'attach',
      run: () => attach(ui, id),
    },
    { keys: ['m'], label: 'Send its agent a message', hint: 'message', run: () => composeMessage(ui, job) },
    isCard && {
      keys: ['D'],
      label: 'Read its diff',
      hint: state === 'review' ? 'diff' : undefined,
      run: () => ui.go.job(id, 'diff'),
    },
    isCard && { keys: ['#'], label: 'Comment, or mention an agent', run: () => composeComment(ui, job) },
    isCard && { keys: ['.'], label: 'Undo, rewind, preview, revert, restore and more', run: () => offerExtras(ui, id) },
    { keys: ['v'], label: 'Watch it beside others', run: () => ui.go.watch(id) },
    { keys: ['E'], label: 'Edit its title, brief, agent or budget', run: () => editJob(ui, id) },
    hasWindow && { keys: ['I'], label: "Interrupt its agent's turn", run: () => ui.call('jobs.interrupt', { id }) },
    isCard &&
      state !== 'backlog' && {
        keys: ['T'],
        label: 'Take it over',
        run: asking('Take this job over?', TAKE_OVER, takeOver),
      },
    columnOf(state) !== 'done' && {
      keys: ['C'],
      label: 'Cancel it',
      run: asking('Cancel this job?', CANCEL, () => ui.call('jobs.cancel', { id })),
    },
    isCard &&
      state !== 'done' && {
        keys: ['X'],
        label: 'Discard it',
        run: asking('Discard this job?', DISCARD, () => ui.call('jobs.discard', { id })),
      },
  ];
  return offers.filter((offer) => !!offer);
}
