import type { Column } from '../../../../src/work/board/columns.ts';
import type { Target } from '../../text/line.ts';
import type { Card, Ui } from '../../ui.ts';
import type { Lanes } from './lanes.ts';
import type { Destination, Moves } from './moves.ts';

/** The mouse on the board: a click selects a card, a second opens it, and a drag moves it. */
export class Drag {
  held: { card: Card; column: Column; row: number; wasSelected: boolean } | undefined;
  destination: Destination | undefined;
  private readonly ui: Ui;
  private readonly lanes: Lanes;
  private readonly moves: Moves;

  constructor(ui: Ui, lanes: Lanes, moves: Moves) {
    this.ui = ui;
    this.lanes = lanes;
    this.moves = moves;
  }

  onCard(card: Card, column: Column, row: number): Target {
    return {
      press: () => {
        this.held = { card, column, row, wasSelected: this.lanes.current?.id === card.id };
        this.destination = undefined;
        this.lanes.select(column, row);
      },
      over: () => {
        const { held } = this;
        const place = held?.column === column && held.row < row ? 'after' : 'before';
        this.aimAt(held?.card.id === card.id ? undefined : { column, place, other: card.id });
      },
      release: () => this.drop(),
    };
  }

  onLane(column: Column, place: 'first' | 'last' = 'last'): Target {
    return {
      press: () => this.lanes.select(column),
      over: () => this.aimAt({ column, place }),
      wheel: (lines) => this.lanes.scroll(column, Math.sign(lines)),
    };
  }

  private aimAt(destination: Destination | undefined): void {
    if (!this.held) return;
    if (destination) this.held.wasSelected = false;
    this.destination = destination;
  }

  private drop(): unknown {
    const { held, destination } = this;
    Object.assign(this, { held: undefined, destination: undefined });
    if (held && destination) return this.moves.move(held.card, destination);
    return held?.wasSelected && this.ui.go.job(held.card.id);
  }
}
