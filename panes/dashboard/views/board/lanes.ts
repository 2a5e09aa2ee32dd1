import type { Input, Output } from '../../../../src/clients/shared/client.ts';
import type { Column } from '../../../../src/work/board/columns.ts';
import { Live } from '../../live.ts';
import { clamp } from '../../parts/navigation.ts';
import type { Card, Ui } from '../../ui.ts';

export type Lane = Output<'jobs.board'>[number];
export type Filter = Pick<Input<'jobs.board'>, 'search' | 'states' | 'engine'>;

/** Of each column, only this many cards around its cursor are held. */
const HELD = 60;
const MARGIN = 20;
const COLUMN_PREFERENCE: Column[] = ['progress', 'review', 'backlog', 'done'];

export function cardAt({ cards, from }: Lane, row: number): Card | undefined {
  return cards[row - from];
}

/** The board's cards, and a cursor that stays on its job when that moves. */
export class Lanes {
  column: Column = 'progress';
  readonly rows: Record<Column, number> = { backlog: 0, progress: 0, review: 0, done: 0 };
  /** Its job has left the board. It selects no other by itself, since a key may be on its way. */
  hasLostJob = false;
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
    return this.lane && !this.hasLostJob ? cardAt(this.lane, this.rows[this.column]) : undefined;
  }

  find(id: string | undefined): { lane: Lane; row: number; card: Card } | undefined {
    const found = this.lanes?.flatMap((lane) =>
      lane.cards.flatMap((card, index) => (card.id === id ? { lane, row: lane.from + index, card } : [])),
    );
    return found?.[0];
  }

  /** Call this while drawing, so that the lanes follow events. */
  get(): Lane[] | undefined {
    this.live.get();
    return this.settle();
  }

  /** For a change that the person has made, so the cursor may end up on another job. */
  async reload(pinnedId = this.pinnedId): Promise<void> {
    await this.live.reload();
    this.pinnedId = pinnedId;
    this.settle(true);
    this.hasLostJob = false;
    this.pin();
  }

  select(column: Column, row = this.rows[column]): void {
    this.column = column;
    this.hasLostJob = false;
    this.scroll(column, row - this.rows[column]);
  }

  scroll(column: Column, steps: number): void {
    this.rows[column] += this.hasLostJob ? 0 : steps;
    this.hasLostJob = false;
    for (const lane of this.lanes ?? []) this.keepAround(lane);
    this.pin();
  }

  private pin(): void {
    this.pinnedId = this.current?.id;
  }

  /** Keeps a column's cursor within it, and the cards that are held around the cursor. */
  private keepAround({ column, count }: Lane): void {
    const row = clamp(this.rows[column], 0, count - 1);
    this.rows[column] = row;
    const from = this.from[column] ?? 0;
    const isNearEdge = (from > 0 && row < from + MARGIN) || (from + HELD < count && row >= from + HELD - MARGIN);
    if (!isNearEdge) return;
    this.from[column] = clamp(row - HELD / 2, 0, count - HELD);
    void this.live.reload();
  }

  private settle(isForced = false): Lane[] | undefined {
    const lanes = this.live.value;
    if (!lanes || (lanes === this.lanes && !isForced)) return lanes;
    const isFilled = (column: Column) => lanes.some((lane) => lane.column === column && lane.count > 0);
    const wasEmpty = !this.lanes?.some(({ count }) => count > 0);
    this.lanes = lanes;

    const pinned = this.find(this.pinnedId);
    const isLost = this.pinnedId !== undefined && !pinned;
    if (pinned) {
      this.column = pinned.lane.column;
      this.rows[this.column] = pinned.row;
    } else if ((isLost || wasEmpty) && !isFilled(this.column))
      this.column = COLUMN_PREFERENCE.find(isFilled) ?? this.column;
    this.hasLostJob = isLost || (this.hasLostJob && !wasEmpty);
    for (const lane of lanes) this.keepAround(lane);
    this.pin();
    return lanes;
  }
}
