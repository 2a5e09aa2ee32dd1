import { isDeepStrictEqual } from 'node:util';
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

  /** A card stays, with its scroll and its ticks, while it says and offers the same. A changed one starts at its top. */
  show(decision: Decision | undefined, open: Decision[] = []): DecisionCard | undefined {
    const last = this.card?.decision;
    if (decision === last) return this.card;
    if (this.card && decision && isDeepStrictEqual(contentOf(decision), contentOf(this.card.decision))) {
      this.card.decision = decision;
      return this.card;
    }
    const isGone = last && ![decision, ...open].some((one) => one?.id === last.id);
    const isRevised = decision?.isRevised && decision.id === last?.id && decision.digest !== last.digest;
    if (isRevised || (isGone && !answeredHere.has(last.id))) this.goneAt = performance.now();
    this.card = decision && new DecisionCard(this.ui, decision);
    if (this.card) this.card.isReplacement = performance.now() - this.goneAt < NOTICED_MS;
    return this.card;
  }
}

const contentOf = ({ id, digest, sections, options }: Decision) => ({ id, digest, sections, options });
