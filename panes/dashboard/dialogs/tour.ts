import { KEYS } from '../keys.ts';
import { fill } from '../text/layout.ts';
import { span } from '../text/line.ts';
import { markdown } from '../text/markdown.ts';
import { TOUR } from '../tour-pages.ts';
import type { Ui, View } from '../ui.ts';
import { closeAction, dialogBox, roomIn } from './dialog.ts';

export function showTour(ui: Ui): void {
  let page = 0;
  const dialog: View = {
    draw(size) {
      const room = roomIn(size, 64);
      const pages = TOUR.map(({ text }) => markdown(text, room.width));
      const height = Math.max(...pages.map(({ length }) => length));
      const lines = fill(pages[page] ?? [], { width: room.width, height });
      return dialogBox(TOUR[page]?.title ?? '', lines, room, [span(`${page + 1} of ${TOUR.length}`, 'faint')]);
    },
    actions: () => [
      {
        keys: [...KEYS.enter, ...KEYS.right],
        label: 'Next',
        hint: 'next',
        run: () => (page + 1 < TOUR.length ? page++ : ui.close(dialog)),
      },
      { keys: KEYS.left, label: 'Back', hint: 'back', run: () => (page = Math.max(0, page - 1)) },
      closeAction(ui, dialog, 'skip the tour'),
    ],
  };
  ui.show(dialog);
}
