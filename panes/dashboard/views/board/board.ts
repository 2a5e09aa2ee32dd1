import { COLUMNS } from '../../../../src/work/board/columns.ts';
import { JOB_STATES } from '../../../../src/work/jobs/states.ts';
import { pick } from '../../dialogs/picker.ts';
import { jobActions } from '../../jobs/actions.ts';
import { KEYS } from '../../keys.ts';
import { enginesOf } from '../../parts/engines.ts';
import { cycle, motions, sideways } from '../../parts/navigation.ts';
import { Search } from '../../parts/search.ts';
import { beside, notice } from '../../text/layout.ts';
import { type Line, type Size, span } from '../../text/line.ts';
import { type Action, available, type Ui, type View } from '../../ui.ts';
import { Bases } from './bases.ts';
import { Drag } from './drag.ts';
import { LaneView } from './lane.ts';
import { type Filter, Lanes } from './lanes.ts';
import { Moves } from './moves.ts';
import { widthsOf } from './widths.ts';

const NO_JOBS = 'No jobs yet. Press c and say what an agent should do.';

export class BoardView implements View {
  private readonly ui: Ui;
  private readonly search = new Search(() => this.lanes.reload());
  private readonly lanes: Lanes;
  private readonly moves: Moves;
  private readonly drag: Drag;
  private readonly bases: Bases;
  private readonly laneViews = {
    backlog: new LaneView(),
    progress: new LaneView(),
    review: new LaneView(),
    done: new LaneView(),
  };
  private filter: { name: string; only: Filter } | undefined;
  private widths: number[] = [];

  constructor(ui: Ui) {
    this.ui = ui;
    this.lanes = new Lanes(ui, () => ({ ...this.filter?.only, search: this.search.text }));
    this.moves = new Moves(ui, this.lanes);
    this.bases = new Bases(ui);
    this.drag = new Drag(ui, this.lanes, this.moves);
  }

  select(id: string): Promise<void> {
    return this.lanes.reload(id);
  }

  get type() {
    return this.search.type;
  }

  draw({ width, height }: Size): Line[] {
    const lanes = this.lanes.get();
    const narrowing = [
      ...(this.filter ? [[span(` ${KEYS.filter} `, 'accent'), span(this.filter.name)]] : []),
      ...this.search.draw(width),
    ];
    const above = [...this.bases.draw(), ...narrowing];
    const room = { width, height: height - above.length };
    const { fault } = this.lanes.live;
    if (!lanes || fault) return [...above, ...notice(fault ?? '', room)];
    const counts = lanes.map(({ count }) => count);
    if (counts.every((count) => count === 0))
      return [...above, ...notice(narrowing.length > 0 ? 'No job fits.' : NO_JOBS, room)];

    // Columns that changed their width under a held card would send it elsewhere.
    if (!this.drag.held) this.widths = widthsOf(counts, COLUMNS.indexOf(this.lanes.column), width);
    const blocks = lanes.map((lane, index) =>
      this.laneViews[lane.column].draw(
        lane,
        { ...room, width: this.widths[index] ?? 0 },
        {
          row: this.lanes.rows[lane.column],
          isFocused: lane.column === this.lanes.column,
          selectedId: this.lanes.current?.id,
          showsProject: this.ui.folder === undefined,
          drag: this.drag,
        },
      ),
    );
    return [...above, ...beside(...blocks)];
  }

  actions(): Action[] {
    const { ui, lanes, search } = this;
    if (search.isTyping) return search.actions();
    const card = lanes.current;
    const ofCard = card && [
      ...jobActions(ui, card),
      {
        keys: [...KEYS.open, ...KEYS.enter],
        label: 'Open it',
        hint: 'open',
        run: () => ui.go.job(card.id, card.crew ? 'team' : undefined),
      },
      ...this.moves.actions(),
      { keys: KEYS.copy, label: 'Copy its id', run: () => ui.copy(card.id, 'its id') },
    ];
    return available([
      ...(ofCard ?? []),
      ...motions((steps) => lanes.scroll(lanes.column, steps), this.laneViews[lanes.column].shown),
      ...sideways((step) => lanes.select(cycle(COLUMNS, lanes.column, step)), 'column'),
      ...search.actions(),
      ...this.bases.actions(),
      { keys: KEYS.filter, label: 'Filter by state or engine', run: () => this.chooseFilter() },
      this.filter && { keys: KEYS.back, label: 'Clear the filter', hint: 'clear', run: () => this.narrow(undefined) },
    ]);
  }

  private chooseFilter(): void {
    const onBoard = this.lanes.live.value?.flatMap(({ cards }) => cards.map(({ engine }) => engine)) ?? [];
    const engines = new Set([...onBoard, ...(enginesOf(this.ui).value?.map(({ id }) => id) ?? [])]);
    const filters: { name: string; only: Filter }[] = [
      { name: 'needs you', only: { states: ['waiting', 'review', 'failed'] } },
      ...JOB_STATES.map((state) => ({ name: `state ${state}`, only: { states: [state] } })),
      ...[...engines].map((engine) => ({ name: `engine ${engine}`, only: { engine } })),
    ];
    pick(this.ui, 'Show only', [
      { label: 'everything', run: () => this.narrow(undefined) },
      ...filters.map((filter) => ({
        label: filter.name,
        isCurrent: filter.name === this.filter?.name,
        run: () => this.narrow(filter),
      })),
    ]);
  }

  private narrow(filter: BoardView['filter']): Promise<void> {
    this.filter = filter;
    return this.lanes.reload();
  }
}
