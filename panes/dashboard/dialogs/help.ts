import { nameKey, reachable } from '../chrome/footer.ts';
import { KEYS } from '../keys.ts';
import { Pager } from '../parts/pager.ts';
import { beside, fill } from '../text/layout.ts';
import { type Line, span } from '../text/line.ts';
import type { Action, Ui, View } from '../ui.ts';
import { closeAction, dialogBox, roomIn } from './dialog.ts';
import { pickFrom } from './picker.ts';

const COLUMN_WIDTH = 58;

export function showHelp(ui: Ui, here: Action[], everywhere: Action[]): void {
  const all = reachable([...here, ...everywhere]);
  const sections = [section('Here', all.slice(0, here.length)), section('Everywhere', all.slice(here.length))];
  const pager = new Pager();
  const dialog: View = {
    draw(size) {
      const isWide = size.width > 2 * COLUMN_WIDTH + 6;
      const room = roomIn(size, isWide ? 2 * COLUMN_WIDTH : 72);
      const column = { width: COLUMN_WIDTH, height: Math.max(...sections.map(({ length }) => length)) };
      const lines = isWide
        ? beside(...sections.map((one) => fill(one, column)))
        : sections.flatMap((one) => [[], ...one]).slice(1);
      const shown = pager.draw(lines, { ...room, height: Math.min(room.height, lines.length) });
      return dialogBox('Keys', shown, room, pager.position());
    },
    actions: () => [
      ...pager.motions(),
      { ...closeAction(ui, dialog), keys: [...KEYS.back, ...KEYS.leave, ...KEYS.help, ...KEYS.abort] },
    ],
  };
  ui.show(dialog);
}

export function showPalette(ui: Ui, actions: Action[]): void {
  const commands = reachable(actions).filter(({ isMotion }) => !isMotion);
  pickFrom(ui, 'Commands', commands, ({ label, keys: [key], run }) => ({
    label,
    note: key && nameKey(key),
    run: () => run(),
  }));
}

function section(title: string, actions: Action[]): Line[] {
  const rows = actions
    .filter(({ keys }) => keys.length > 0)
    .map(({ keys, label }) => [span(keys.map(nameKey).join(' ').padEnd(16), 'accent'), span(label)]);
  return [[span(title, 'strong')], ...rows];
}
