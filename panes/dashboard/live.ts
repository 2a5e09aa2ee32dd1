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
