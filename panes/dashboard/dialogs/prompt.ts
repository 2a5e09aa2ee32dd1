import { Draft } from '../../../src/clients/shared/line-editor.ts';
import { drawHint } from '../chrome/footer.ts';
import { KEYS } from '../keys.ts';
import { drawDraft, typeInto } from '../parts/field.ts';
import { memoizeLast } from '../parts/memoize.ts';
import { Pager } from '../parts/pager.ts';
import { join } from '../text/line.ts';
import { paragraphs } from '../text/wrap.ts';
import type { Ui, View } from '../ui.ts';
import { closeAction, dialogBox, roomIn, submitter } from './dialog.ts';

interface Prompt {
  title: string;
  help?: string;
  text?: string;
  submit(text: string): unknown;
}

/** Asks for a short text. */
export function prompt(ui: Ui, { title, help, text = '', submit }: Prompt): void {
  const draft = new Draft();
  draft.set(text);
  const send = submitter(
    ui,
    () => dialog,
    () => submit(draft.text),
  );
  const dialog: View = {
    draw(size) {
      const room = roomIn(size);
      const helpLines = help ? paragraphs(help, room.width, 'faint') : [];
      return dialogBox(title, [...drawDraft(draft, { width: room.width, height: 5 }), ...helpLines], room);
    },
    actions: () => [{ keys: KEYS.enter, label: 'Send', hint: 'done', run: send }, closeAction(ui, dialog, 'cancel')],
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

/** Something to read, and no more. */
/** It opens at `text`, and `above` is reached by scrolling up. */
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
