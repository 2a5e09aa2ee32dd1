import type { Input } from '../../../../src/clients/shared/client.ts';
import { COLUMNS, type Column, columnOf } from '../../../../src/work/board/columns.ts';
import { showDecisionOf } from '../../decisions/dialog.ts';
import { composeMessage } from '../../dialogs/compose.ts';
import { KEYS } from '../../keys.ts';
import type { Action, Card, Ui } from '../../ui.ts';
import { cardAt, type Lanes } from './lanes.ts';

export type Destination = Pick<Input<'jobs.move'>, 'column' | 'place' | 'other'>;

/** Moves cards, one move after the other, each from where the last one left the board. */
export class Moves {
  private readonly ui: Ui;
  private readonly lanes: Lanes;
  private last: Promise<unknown> = Promise.resolve();

  constructor(ui: Ui, lanes: Lanes) {
    this.ui = ui;
    this.lanes = lanes;
  }

  actions(): Action[] {
    const inTurn = (where: (card: Card) => Destination | undefined) => () => {
      const id = this.lanes.current?.id;
      const move = this.last.then(() => {
        const card = this.lanes.find(id)?.card;
        const destination = card && where(card);
        return destination && this.move(card, destination);
      });
      this.last = move.catch(() => {});
      return move;
    };
    return [
      { keys: KEYS.moveRight, label: 'Move the card right', run: inTurn((card) => across(card, 1)) },
      { keys: KEYS.moveLeft, label: 'Move the card left', run: inTurn((card) => across(card, -1)) },
      { keys: KEYS.moveUp, label: 'Move the card up', run: inTurn((card) => this.past(card, -1)) },
      { keys: KEYS.moveDown, label: 'Move the card down', run: inTurn((card) => this.past(card, 1)) },
    ];
  }

  async move(card: Card, { column, ...place }: Destination): Promise<void> {
    const { ui } = this;
    const from = columnOf(card.state);
    if (from === 'progress' && column !== from && card.state !== 'queued')
      return ui.fail('It stays in progress until it ends, or you cancel it with C.');
    if (from === 'review' && column === 'done') return showDecisionOf(ui, card.id, 'merge');
    if (from === 'review' && column === 'progress') return composeMessage(ui, card);
    // What has ended is in the order of its end, so a drop there names no place.
    const { priority } = await ui.call('jobs.move', {
      id: card.id,
      column,
      ...((column !== 'done' || from === 'done') && place),
      env: ui.host.env,
    });
    if (priority !== card.priority) ui.say(`Its priority is now ${priority}, like its neighbour's.`);
    await this.lanes.reload();
  }

  private past({ id, state }: Card, step: number): Destination | undefined {
    const found = this.lanes.find(id);
    const other = found && cardAt(found.lane, found.row + step);
    return other && { column: columnOf(state), place: step < 0 ? 'before' : 'after', other: other.id };
  }
}

function across({ state }: Card, step: number): Destination | undefined {
  const from = columnOf(state);
  const column: Column | undefined = from === 'done' && step < 0 ? 'backlog' : COLUMNS[COLUMNS.indexOf(from) + step];
  return column && { column };
}
