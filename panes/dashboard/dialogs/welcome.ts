import { KEYS } from '../keys.ts';
import { drawStatus, type Engine, enginesOf } from '../parts/engines.ts';
import { List } from '../parts/list.ts';
import { fill } from '../text/layout.ts';
import { fit, span } from '../text/line.ts';
import { paragraphs } from '../text/wrap.ts';
import { available, type Ui, type View } from '../ui.ts';
import { dialogBox, roomIn } from './dialog.ts';
import { showTour } from './tour.ts';

const INTRO = 'muxcrew runs the agent CLIs that you have, with your own logins. This is what it finds here:';

/** The first run: finds the engines, lets the person choose a default, and goes on to the tour. */
export function showWelcome(ui: Ui): void {
  const engines = enginesOf(ui);
  const list = new List<Engine>();

  function finish(): void {
    ui.savedState.change(() => ({ isWelcomed: true }));
    ui.close(dialog);
    showTour(ui);
  }
  async function makeDefault({ id, name }: Engine): Promise<void> {
    await ui.call('config.set', { key: 'engine', value: id });
    ui.say(`New jobs use ${name}.`);
  }
  const dialog: View = {
    draw(size) {
      const room = roomIn(size);
      const { width } = room;
      list.items = engines.get() ?? [];
      const { current } = list;
      const intro = paragraphs(INTRO, width);
      const height = Math.max(1, Math.min(list.items.length, room.height - intro.length - 5));
      const rows = list.draw({ width, height }, (engine) => [...fit([span(engine.name)], 22), drawStatus(engine)]);
      const about =
        current?.fault ?? current?.warning ?? 'With no default, a job takes the first CLI that is logged in.';
      const note = paragraphs(engines.fault ?? (current ? about : 'Running each CLI…'), width, 'faint');
      return dialogBox('Welcome', [...intro, [], ...rows, [], ...fill(note, { width, height: 3 })], room);
    },
    actions() {
      const { current } = list;
      return available([
        { keys: [...KEYS.enter, ...KEYS.back], label: 'Go on', hint: 'go on', run: finish },
        current?.usable && {
          keys: KEYS.yes,
          label: 'Make it the default',
          hint: 'make it the default',
          run: () => makeDefault(current),
        },
        { keys: KEYS.again, label: 'Look again', hint: 'look again', run: () => engines.reload() },
        ...list.motions(),
        { keys: [...KEYS.leave, ...KEYS.abort], label: 'Quit', hint: 'quit', run: () => process.exit() },
      ]);
    },
  };
  ui.show(dialog);
}
