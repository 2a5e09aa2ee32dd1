import { describeAnswer } from '../../../src/decisions/card.ts';
import { closeAction, dialogBox, roomIn } from '../dialogs/dialog.ts';
import { Live } from '../live.ts';
import { paragraphs } from '../text/wrap.ts';
import type { Decision, Ui, View } from '../ui.ts';
import { cardFor, type DecisionCard } from './card.ts';

/** Shows a job's oldest open decision, or that of one kind, over whatever is on screen. */
export async function showDecisionOf(ui: Ui, jobId: string, kind?: string): Promise<void> {
  const job = await ui.call('jobs.get', { id: jobId });
  const decision = job.decisions.find((one) => kind === undefined || one.kind === kind);
  if (decision) showDecision(ui, decision, job.title);
  else
    ui.fail(
      `Job ${job.id} has no ${kind ? `${kind} ` : ''}decision open.${kind === 'merge' ? ' To get one again, send it a message.' : ''}`,
    );
}

/** An answer from elsewhere leaves it on screen, so that a key meant for it falls on nothing else. */
export function showDecision(ui: Ui, first: Decision, title: string): void {
  const live = new Live(
    ui,
    () => ui.call('decisions.get', { id: first.id }),
    ({ jobId }) => jobId === first.jobId,
  );
  let card: DecisionCard | undefined;

  const dialog: View = {
    draw(size) {
      const room = roomIn(size, 100);
      const decision = live.get() ?? first;
      card = cardFor(ui, decision.state === 'open' ? decision : undefined, card);
      if (card) card.answers.onSent = () => ui.close(dialog);
      return dialogBox(title, card?.draw(room, true) ?? paragraphs(describeClosed(decision), room.width), room);
    },
    actions: () => [...(card?.actions() ?? []), ...(card?.pager.motions() ?? []), closeAction(ui, dialog)],
  };
  ui.show(dialog);
}

function describeClosed(decision: Decision): string {
  const { answer, answeredVia, voidReason } = decision;
  return answer
    ? `It was answered (${answeredVia}): ${describeAnswer(decision, answer)}`
    : `It is void: ${voidReason}.`;
}
