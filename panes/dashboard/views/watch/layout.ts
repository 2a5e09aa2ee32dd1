import { readAllCards } from '../../../../src/clients/shared/board-cards.ts';
import { Live } from '../../live.ts';
import type { Pane } from '../../saved-state.ts';
import type { Card, Ui } from '../../ui.ts';

/** Which jobs are side by side, and how wide. Until the person chooses, they are the ones at work or in review. */
export class Layout {
  panes: Pane[];
  private readonly ui: Ui;
  private readonly atWork: Live<Card[]>;
  private isChosen: boolean;
  /** The widths that were remembered, for places that are empty now. */
  private places: Pane[];

  constructor(ui: Ui) {
    this.ui = ui;
    const stored = ui.savedState.read().panes[ui.folder ?? ''] ?? [];
    this.isChosen = stored.some(({ jobId }) => jobId);
    this.panes = stored;
    this.places = this.isChosen ? [] : stored;
    const load = () =>
      readAllCards(ui.call, { folder: ui.folder, states: ['running', 'waiting', 'checking', 'review', 'merging'] });
    this.atWork = new Live(ui, load, ({ type }) => type === 'job.state');
  }

  /** Call this while drawing. Undefined until the jobs are loaded. */
  get(): Pane[] | undefined {
    if (this.isChosen) return this.panes;
    const ids = this.atWork.get()?.map(({ id }) => id);
    if (!ids) return undefined;
    // Those that are here already keep their places, and each place keeps its width.
    const staying = this.panes.map(({ jobId }) => jobId).filter((id) => ids.includes(id));
    const weights = [...this.panes, ...this.places.slice(this.panes.length)].map(({ weight }) => weight);
    this.panes = [...new Set([...staying, ...ids])].map((jobId, index) => ({ jobId, weight: weights[index] ?? 1 }));
    return this.panes;
  }

  add(jobId: string): void {
    const others = this.isChosen ? this.panes : [];
    this.choose(others.some((pane) => pane.jobId === jobId) ? others : [...others, { jobId, weight: 1 }]);
  }

  /** With none, it goes back to the jobs at work. */
  choose(panes: Pane[]): void {
    this.panes = panes;
    this.isChosen = panes.length > 0;
    this.save();
  }

  /** Panes that were not chosen are kept as widths with no job. */
  save(): void {
    const kept = this.isChosen ? this.panes : this.panes.map(({ weight }) => ({ jobId: '', weight }));
    this.places = this.isChosen ? [] : kept;
    this.ui.savedState.change(({ panes }) => ({ panes: { ...panes, [this.ui.folder ?? '']: kept } }));
  }
}
