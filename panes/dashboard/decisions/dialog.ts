import { describeAnswer } from '../../../src/core/decisions/card.ts';
import { closeAction, dialogBox, roomIn } from '../dialogs/dialog.ts';
import { liveCall } from '../live.ts';
import { paragraphs } from '../text/wrap.ts';
import type { Decision, Ui, View } from '../ui.ts';
import { nameOfOwner } from './names.ts';
import { CardSlot } from './slot.ts';

/** Shows a job's first open decision, or that of one kind, over whatever is on screen. */
export async function showDecisionOf(ui: Ui, jobId: string, kind?: string): Promise<void> {
  const job = await ui.call('jobs.get', { id: jobId });
  // If the daemon was slow, the person may be typing by now.
  if (ui.isTyping) return;
  const decision = job.decisions.find((one) => kind === undefined || one.kind === kind);
  if (decision) showDecision(ui, decision, job.title);
  else if (kind === 'merge') ui.fail('It is not offered for merging. To have it offered again, send it a message.');
  else ui.fail('It has nothing for you to answer.');
}

/** An answer from elsewhere leaves it on screen, so that a key meant for it falls on nothing else. */
export function showDecision(ui: Ui, first: Decision, title: string): void {
  const live = liveCall(ui, 'decisions.get', { id: first.id }, ({ jobId }) => jobId === first.jobId);
  const slot = new CardSlot(ui);

  const dialog: View = {
    draw(size) {
      const room = roomIn(size, 100);
      const decision = live.get() ?? first;
      const card = slot.show(decision.state === 'open' ? decision : undefined);
      if (card) card.answers.onSent = () => ui.close(dialog);
      return dialogBox(
        nameOfOwner(decision) || title,
        card?.draw(room, true) ?? paragraphs(describeClosed(decision), room.width),
        room,
      );
    },
    actions: () => [...(slot.card?.actions() ?? []), ...(slot.card?.pager.motions() ?? []), closeAction(ui, dialog)],
  };
  ui.show(dialog);
}

function describeClosed(decision: Decision): string {
  const { answer, answeredVia, voidReason } = decision;
  return answer
    ? `It was answered (${answeredVia}): ${describeAnswer(decision, answer)}`
    : `It needs no answer any more: ${voidReason}.`;
}
