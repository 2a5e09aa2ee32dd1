import type { Decision, Ui } from '../ui.ts';
import { answeredHere } from './answers.ts';
import { DecisionCard } from './card.ts';

/** After a gap this long, the person has seen that the last one went. */
const NOTICED_MS = 2000;

/** A place on screen where one decision after another is shown. */
export class CardSlot {
  card: DecisionCard | undefined;
  private readonly ui: Ui;
  private goneAt = Number.NEGATIVE_INFINITY;

  constructor(ui: Ui) {
    this.ui = ui;
  }

  /** A card stays, with its scroll and its ticks, for as long as its decision says the same. */
  show(decision: Decision | undefined, open: Decision[] = []): DecisionCard | undefined {
    const last = this.card?.decision;
    if (decision?.id === last?.id && decision?.body === last?.body) {
      // Its warnings can change.
      if (this.card && decision) this.card.decision = decision;
      return this.card;
    }
    if (last && !answeredHere.has(last.id) && !open.some(({ id }) => id === last.id)) this.goneAt = performance.now();
    this.card = decision && new DecisionCard(this.ui, decision);
    if (this.card) this.card.isReplacement = performance.now() - this.goneAt < NOTICED_MS;
    return this.card;
  }
}
