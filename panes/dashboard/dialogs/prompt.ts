import { drawHint } from '../chrome/footer.ts';
import { KEYS } from '../keys.ts';
import { drawDraft, typeInto } from '../parts/field.ts';
import { memoizeLast } from '../parts/memoize.ts';
import { Pager } from '../parts/pager.ts';
import { join } from '../text/line.ts';
import { paragraphs } from '../text/wrap.ts';
import { available, type Ui, type View } from '../ui.ts';
import { closeAction, dialogBox, roomIn, submitter } from './dialog.ts';
import { keepForRecall, Recall, Unsent, unsentFor } from './unsent.ts';

interface Prompt {
  title: string;
  help?: string;
  text?: string;
  /** Names what the text is about. A prompt with the same purpose starts with what was left unsent. */
  purpose?: string;
  submit(text: string): unknown;
  onCancel?(): void;
}

/** Asks for a short text. */
export function prompt(ui: Ui, { title, help, text = '', purpose, submit, onCancel }: Prompt): void {
  const draft = purpose ? unsentFor(purpose).draft : new Unsent();
  if (!draft.text) draft.set(text);
  const recall = new Recall(draft);
  async function deliver(): Promise<void> {
    await submit(draft.text);
    draft.set('');
  }
  function cancel(): void {
    if (draft.text !== text) keepForRecall(draft.text);
    onCancel?.();
  }
  const send = submitter(ui, () => dialog, deliver, draft.tries);
  const dialog: View = {
    draw(size) {
      const room = roomIn(size);
      const helpLines = help ? paragraphs(help, room.width, 'faint') : [];
      return dialogBox(title, [...drawDraft(draft, { width: room.width, height: 5 }), ...helpLines], room);
    },
    actions: () =>
      available([
        { keys: KEYS.enter, label: 'Send', hint: 'done', run: send },
        recall.hasAny && {
          keys: KEYS.up,
          label: 'A text that was not sent',
          hint: 'unsent text',
          run: () => draft.changeLine(-1) || recall.step(1),
        },
        recall.hasAny && { keys: KEYS.down, label: 'A later text', run: () => draft.changeLine(1) || recall.step(-1) },
        closeAction(ui, dialog, 'cancel', cancel),
      ]),
    type: (press) => typeInto(draft, press),
  };
  ui.show(dialog);
}

/** Asks before something that is hard to take back. Enter agrees, so that no letter of a word can. */
export function confirm(ui: Ui, title: string, text: string, proceed: () => unknown): void {
  const send = submitter(ui, () => dialog, proceed);
  const dialog: View = {
    draw: (size) =>
      dialogBox(
        title,
        paragraphs(text, roomIn(size).width),
        roomIn(size),
        join(dialog.actions().map((action) => drawHint(action))),
      ),
    actions: () => [
      { keys: KEYS.enter, label: 'Go on', hint: 'yes', run: (press) => press?.isBurst || send() },
      { ...closeAction(ui, dialog, 'no'), keys: [...KEYS.no, ...KEYS.back, ...KEYS.abort, ...KEYS.leave] },
    ],
  };
  ui.show(dialog);
}

/** Something to read. It opens at `text`, and `above` is reached by scrolling up. */
export function showText(ui: Ui, title: string, text: string, above = ''): void {
  const pager = new Pager();
  const linesOf = memoizeLast((width: number) => {
    const earlier = above ? paragraphs(above, width) : [];
    pager.openAt(earlier.length);
    return [...earlier, ...paragraphs(text, width)];
  });
  const dialog: View = {
    draw(size) {
      const room = roomIn(size);
      const lines = linesOf(room.width);
      return dialogBox(
        title,
        pager.draw(lines, { ...room, height: Math.min(lines.length, room.height) }),
        room,
        pager.position(),
      );
    },
    actions: () => [...pager.motions(), closeAction(ui, dialog)],
  };
  ui.show(dialog);
}
