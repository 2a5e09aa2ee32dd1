import { MOST_CARDS_IN_A_CALL } from '../../../../src/clients/shared/board-cards.ts';
import { pickFrom } from '../../dialogs/picker.ts';
import { KEYS } from '../../keys.ts';
import { clamp, cycle, sideways } from '../../parts/navigation.ts';
import type { Pane } from '../../saved-state.ts';
import { beside, notice } from '../../text/layout.ts';
import { addTarget, type Line, override, type Size, slice, span, spread, type Target } from '../../text/line.ts';
import type { Action, Ui, View } from '../../ui.ts';
import { Layout } from './layout.ts';
import { WatchPane } from './pane.ts';
import { moveDivider, panesThatFit, widthsFor } from './widths.ts';

const STEP = 4;
const NOBODY = 'No job is at work or in review here. Press + to watch any job.';

/** Live transcripts side by side. Those that do not fit come into sight with the focus. */
export class WatchView implements View {
  private readonly ui: Ui;
  private readonly layout: Layout;
  private views = new Map<string, WatchPane>();
  private focusedId = '';
  private first = 0;
  private shown: Pane[] = [];
  private width = 0;

  constructor(ui: Ui) {
    this.ui = ui;
    this.layout = new Layout(ui);
  }

  add(jobId: string): void {
    this.layout.add(jobId);
    this.focusedId = jobId;
  }

  draw({ width, height }: Size): Line[] {
    const panes = this.layout.get();
    this.views = new Map(panes?.map(({ jobId }) => [jobId, this.views.get(jobId) ?? new WatchPane(this.ui, jobId)]));
    if (!panes?.length) return notice(panes ? NOBODY : '', { width, height });

    const focused = Math.max(0, panes.map(({ jobId }) => jobId).indexOf(this.focusedId));
    const count = Math.min(panes.length, panesThatFit(width));
    this.focusedId = panes[focused]?.jobId ?? '';
    this.first = clamp(clamp(this.first, focused - count + 1, focused), 0, panes.length - count);
    this.shown = panes.slice(this.first, this.first + count);
    this.width = width;

    const more = (arrow: string, hidden: number) => (hidden > 0 ? [span(` ${arrow} ${hidden} more `, 'faint')] : []);
    const below =
      count < panes.length ? [spread(more('←', this.first), more('→', panes.length - this.first - count), width)] : [];
    const widths = widthsFor(
      this.shown.map(({ weight }) => weight),
      width,
    );
    const blocks = this.shown.map((pane, index) =>
      this.drawPane(pane, index, { width: widths[index] ?? 0, height: height - below.length }),
    );
    return [...beside(...blocks), ...below];
  }

  actions(): Action[] {
    const { layout, focusedId } = this;
    const add = { keys: KEYS.add, label: 'Add a job', hint: 'add', run: () => this.chooseJob() };
    const view = this.views.get(focusedId);
    if (!view) return [add];
    const divider = Math.min(
      this.shown.findIndex(({ jobId }) => jobId === focusedId),
      this.shown.length - 2,
    );
    const resize = (columns: number) => () => {
      this.resize(this.weights, divider, columns);
      layout.save();
    };
    const even = () => {
      for (const pane of layout.panes) pane.weight = 1;
      layout.save();
    };
    return [
      ...sideways((step) => this.focus(cycle([...this.views.keys()], focusedId, step)), 'pane', 'next pane'),
      ...view.actions(),
      add,
      {
        keys: KEYS.takeAway,
        label: 'Take this pane away',
        run: () => layout.choose(layout.panes.filter(({ jobId }) => jobId !== focusedId)),
      },
      { keys: KEYS.dividerRight, label: 'Move the divider right', run: resize(STEP) },
      { keys: KEYS.dividerLeft, label: 'Move the divider left', run: resize(-STEP) },
      { keys: KEYS.evenPanes, label: 'Make the panes even', run: even },
      { keys: KEYS.automaticPanes, label: 'Show whichever jobs are at work', run: () => layout.choose([]) },
    ];
  }

  private get weights(): number[] {
    return this.shown.map(({ weight }) => weight);
  }

  private focus(jobId: string): void {
    this.focusedId = jobId;
  }

  private drawPane({ jobId }: Pane, index: number, size: Size): Line[] {
    const { weights } = this;
    // A held target is that of the frame in which it was pressed, so a drag counts from those weights.
    const divider = (at: number): Target => ({
      drag: (columns) => this.resize(weights, at, columns),
      release: () => this.layout.save(),
    });
    const isFocused = jobId === this.focusedId;
    const press = () => this.focus(jobId);
    return (this.views.get(jobId)?.draw(size, isFocused) ?? []).map((drawn) => {
      // The first click on a pane only gives it the focus.
      const line = isFocused ? drawn : override(drawn, { press });
      return [
        ...addTarget(slice(line, 0, 1), divider(index - 1)),
        ...slice(line, 1, size.width - 1),
        ...addTarget(slice(line, size.width - 1), divider(index)),
      ];
    });
  }

  private resize(from: number[], divider: number, columns: number): void {
    const weights = moveDivider(from, this.width, divider, columns);
    for (const [index, pane] of this.shown.entries()) pane.weight = weights[index] ?? pane.weight;
  }

  private async chooseJob(): Promise<void> {
    const lanes = await this.ui.call('jobs.board', { folder: this.ui.folder, limit: MOST_CARDS_IN_A_CALL });
    const rest = lanes.reduce((sum, { count, cards }) => sum + count - cards.length, 0);
    const heading = rest > 0 ? `Watch (${rest} more are on the board, where v adds one)` : 'Watch';
    const [backlog, ...started] = lanes;
    const cards = [...started, backlog].flatMap((lane) => lane?.cards ?? []).filter(({ id }) => !this.views.has(id));
    const add = (jobId: string) => {
      this.layout.choose(this.layout.panes);
      this.add(jobId);
    };
    pickFrom(this.ui, heading, cards, ({ id, title, state }) => ({ label: title, note: state, run: () => add(id) }));
  }
}
