import { describeState } from '../../../src/work/jobs/states.ts';
import type { Ui } from '../ui.ts';

/** Lends the terminal to a job's tmux window. With no window, there is still its transcript. */
export async function attach(ui: Ui, id: string): Promise<void> {
  const window = await ui.call('jobs.window', { id });
  if (window) return ui.lendTerminal(() => ui.host.view(window));
  const { state } = await ui.call('jobs.get', { id });
  ui.go.job(id);
  ui.say(`It ${describeState(state)} and has no window to attach to.`);
}
