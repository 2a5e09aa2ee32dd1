import { isReached } from '../../src/core/spend/cap-usage.ts';
import type { AgentEvent, ModelUsage } from '../../src/engines/contract.ts';
import { costAt, countTokens, howToPrice, type Prices, priceOf } from '../../src/engines/price.ts';
import type { Recorder } from './journal.ts';

type Usage = Extract<AgentEvent, { type: 'usage' }>;

/** Puts a price on what a CLI uses, and knows when the run's budget is spent. */
export class RunBudget {
  private readonly prices: Prices;
  private readonly record: Recorder;
  private readonly unpriced = new Set<string>();
  private budgetUsd: number | null = null;
  private talliedUsd = 0;
  private runningUsd = 0;

  constructor(prices: Prices, record: Recorder) {
    this.prices = prices;
    this.record = record;
  }

  get isEmpty(): boolean {
    return (
      this.budgetUsd !== null && isReached({ limitUsd: this.budgetUsd, spentUsd: this.talliedUsd + this.runningUsd })
    );
  }

  allow(usd: number | null): void {
    if (usd !== this.budgetUsd) this.record({ type: 'runner.budget', usd });
    this.budgetUsd = usd;
  }

  /** The event, with an estimate wherever the CLI gave no figure. */
  count(event: Usage): Usage {
    const models = event.models.map((usage) => this.price(usage, event));
    const usd = models.reduce((sum, usage) => sum + (usage.usd ?? 0), 0);
    this.runningUsd = event.isFinal ? 0 : usd;
    if (event.isFinal) this.talliedUsd += usd;
    return { ...event, models };
  }

  private price(usage: ModelUsage, { isFinal, missesTokens }: Usage): ModelUsage {
    if (usage.usd !== null) return isFinal ? usage : { ...usage, isEstimate: true };
    // No tokens cost nothing only if the CLI says that there were none.
    if (countTokens(usage) === 0) return isFinal && !missesTokens ? { ...usage, usd: 0, isEstimate: true } : usage;
    const price = priceOf(this.prices, usage.model);
    if (price) return { ...usage, usd: costAt(price, usage), isEstimate: true };
    if (isFinal && !this.unpriced.has(usage.model)) {
      this.unpriced.add(usage.model);
      const text = `${usage.model} has no price, so its cost is unknown and no cap counts it. ${howToPrice(usage.model)}`;
      this.record({ type: 'notice', level: 'warning', text });
    }
    return usage;
  }
}
