import type { Input, Name } from '../../src/clients/shared/client.ts';
import { type Change, LiveAnswer } from '../../src/clients/shared/live.ts';
import { isDisconnected } from '../../src/core/api/transport.ts';
import type { Follower, Ui } from './ui.ts';

/** A live answer that follows events for as long as frames ask for it. */
export class Live<Value> extends LiveAnswer<Value> implements Follower {
  private readonly ui: Ui;

  constructor(ui: Ui, load: () => Promise<Value>, isChangedBy?: Change) {
    super({ redraw: () => ui.redraw(), isAway: isDisconnected }, load, isChangedBy);
    this.ui = ui;
  }

  /** Undefined until the first answer. */
  get(): Value | undefined {
    this.ui.follow(this);
    return this.value;
  }
}

/** The live answer to one call whose input never changes. */
export function liveCall<Operation extends Name>(
  ui: Ui,
  name: Operation,
  input: Input<Operation>,
  isChangedBy?: Change,
) {
  return new Live(ui, () => ui.call(name, input), isChangedBy);
}
