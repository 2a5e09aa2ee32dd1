import { narrow } from '../../../src/clients/shared/fuzzy.ts';
import { Draft } from '../../../src/clients/shared/line-editor.ts';
import { KEYS } from '../keys.ts';
import { drawDraft, typeInto } from '../parts/field.ts';
import { List } from '../parts/list.ts';
import { rule } from '../text/layout.ts';
import { clip, span, spread } from '../text/line.ts';
import type { Ui, View } from '../ui.ts';
import { closeAction, dialogBox, roomIn } from './dialog.ts';

export interface Choice {
  label: string;
  note?: string;
  isCurrent?: boolean;
  run(): unknown;
}

const MOST_ROWS = 16;

/** A list that narrows as the person types. */
export function pick(ui: Ui, title: string, choices: Choice[], onCancel?: () => void): void {
  const typed = new Draft();
  const list = new List<Choice>();
  list.select(choices, ({ isCurrent }) => isCurrent);

  function choose(choice = list.current): unknown {
    if (choice) ui.close(dialog);
    return choice?.run();
  }
  const dialog: View = {
    draw(size) {
      const room = roomIn(size);
      const { width } = room;
      const height = Math.max(1, Math.min(choices.length, MOST_ROWS, room.height - 2));
      const row = ({ label, note = '' }: Choice) =>
        spread([span(label)], clip([span(note, 'faint')], Math.floor(width * 0.6)), width);
      const rows = list.draw({ width, height }, row, choose);
      if (list.items.length === 0) rows[0] = [span('Nothing fits.', 'faint')];
      return dialogBox(
        title,
        [...drawDraft(typed, { width, height: 1 }, 'type to narrow'), rule(width), ...rows],
        room,
        list.items.length > height ? list.position() : undefined,
      );
    },
    actions: () => [
      { keys: KEYS.enter, label: 'Choose', hint: 'choose', run: () => choose() },
      ...list.motions(),
      closeAction(ui, dialog, undefined, onCancel),
    ],
    type(press) {
      typeInto(typed, press);
      list.items = narrow(choices, typed.text, ({ label }) => label);
      list.index = 0;
    },
  };
  ui.show(dialog);
}

/** The same, with a choice for each item. */
export function pickFrom<Item>(ui: Ui, title: string, items: readonly Item[], toChoice: (item: Item) => Choice): void {
  pick(ui, title, items.map(toChoice));
}

/** The same, where each choice is just a word. */
export function pickValue<Value extends string>(
  ui: Ui,
  title: string,
  values: readonly Value[],
  current: unknown,
  choose: (value: Value) => unknown,
): void {
  pickFrom(ui, title, values, (value) => ({ label: value, isCurrent: value === current, run: () => choose(value) }));
}
