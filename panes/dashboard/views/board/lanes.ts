import type { Input, Output } from '../../../../src/api/client.ts';
import type { Column } from '../../../../src/jobs/columns.ts';
import { Live } from '../../live.ts';
import { clamp } from '../../parts/motion.ts';
import type { Card, Ui } from '../../ui.ts';

export type Lane = Output<'jobs.board'>[number];
export type Filter = Pick<Input<'jobs.board'>, 'search' | 'states' | 'engine'>;

/** Of each column, only this many cards around its cursor are held. */
const HELD = 60;
const MARGIN = 20;
const FIRST_LOOK: Column[] = ['progress', 'review', 'backlog', 'done'];

export function cardAt({ cards, from }: Lane, row: number): Card | undefined {
  return cards[row - from];
}

/** The board's cards, and a cursor that stays on its job when that moves. */
export class Lanes {
  column: Column = 'progress';
  readonly rows: Record<Column, number> = { backlog: 0, progress: 0, review: 0, done: 0 };
  readonly live: Live<Lane[]>;
  private readonly from: Partial<Record<Column, number>> = {};
  private lanes: Lane[] | undefined;
  private pinnedId: string | undefined;

  constructor(ui: Ui, filter: () => Filter) {
    this.live = new Live(ui, () =>
      ui.call('jobs.board', { folder: ui.folder, ...filter(), from: this.from, limit: HELD }),
    );
  }

  get lane(): Lane | undefined {
    return this.lanes?.find(({ column }) => column === this.column);
  }

  get current(): Card | undefined {
    return this.neighbour(0);
  }

  neighbour(step: number): Card | undefined {
    return this.lane && cardAt(this.lane, this.rows[this.column] + step);
  }

  /** For a frame. */
  get(): Lane[] | undefined {
    this.live.get();
    return this.settle();
  }

  async reload(): Promise<void> {
    await this.live.reload();
    this.settle();
  }

  select(column: Column, row = this.rows[column]): void {
    this.column = column;
    this.scroll(column, row - this.rows[column]);
  }

  scroll(column: Column, steps: number): void {
    const lane = this.lanes?.find((one) => one.column === column);
    if (!lane) return;
    const row = clamp(this.rows[column] + steps, 0, lane.count - 1);
    this.rows[column] = row;
    this.pinnedId = this.current?.id;

    const from = this.from[column] ?? 0;
    const isNearEdge = (from > 0 && row < from + MARGIN) || (from + HELD < lane.count && row >= from + HELD - MARGIN);
    if (!isNearEdge) return;
    this.from[column] = clamp(row - HELD / 2, 0, lane.count - HELD);
    void this.live.reload();
  }

  private settle(): Lane[] | undefined {
    const lanes = this.live.value;
    if (!lanes || lanes === this.lanes) return lanes;
    const isFilled = (column: Column, among = lanes) => among.some((lane) => lane.column === column && lane.count > 0);
    // A column that the person went to while it was empty is theirs to leave.
    const isLost =
      !isFilled(this.column) &&
      (this.pinnedId !== undefined || !FIRST_LOOK.some((column) => isFilled(column, this.lanes ?? [])));
    if (isLost) this.column = FIRST_LOOK.find((column) => isFilled(column)) ?? this.column;
    this.lanes = lanes;
    for (const { column, cards, from } of lanes) {
      const index = cards.findIndex(({ id }) => id === this.pinnedId);
      if (index === -1) continue;
      this.column = column;
      this.rows[column] = from + index;
    }
    for (const { column } of lanes) this.scroll(column, 0);
    return lanes;
  }
}
