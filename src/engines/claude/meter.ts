import type { AgentEvent, ModelUsage } from '../contract.ts';
import type { ApiUsage, AssistantLine, ResultLine } from './protocol.ts';

type UsageEvent = Extract<AgentEvent, { type: 'usage' }>;

/**
 * Counts each token once. A result's `total_cost_usd` includes earlier turns and earlier processes, and its `usage`
 * leaves out sub-agents; only `model_usage_since_last_result` can be added up. Until a result comes, the messages seen
 * so far give a lower bound.
 */
export class Meter {
  /** By message id, because each block of a message repeats its usage. */
  private readonly inFlight = new Map<string, { model: string; usage: ApiUsage }>();
  private lastOwnMessage: { model: string; usage: ApiUsage } | undefined;
  /** The session's cost at the last result, and now. Null while unknown. */
  private settledUsd: number | null;
  private sessionUsd: number | null = null;

  constructor(isResumed: boolean) {
    this.settledUsd = isResumed ? null : 0;
  }

  startsAt(sessionUsd: number): void {
    this.settledUsd ??= sessionUsd;
  }

  countMessage({ message: { id, model, usage }, error, parent_tool_use_id }: AssistantLine): UsageEvent | undefined {
    if (!usage || error || this.inFlight.has(id)) return undefined;
    this.inFlight.set(id, { model, usage });
    if (!parent_tool_use_id) this.lastOwnMessage = { model, usage };
    return { type: 'usage', isFinal: false, models: this.estimate() };
  }

  countCost(sessionUsd: number): UsageEvent | undefined {
    if (this.inFlight.size === 0 || sessionUsd === this.sessionUsd) return undefined;
    this.sessionUsd = sessionUsd;
    return { type: 'usage', isFinal: false, models: this.estimate() };
  }

  /** The window's size is only told with a result. */
  contextFill({ model_usage_since_last_result: tally }: ResultLine): AgentEvent | undefined {
    const { model = '', usage } = this.lastOwnMessage ?? {};
    const size = tally?.[model]?.contextWindow;
    const used =
      (usage?.input_tokens ?? 0) + (usage?.cache_read_input_tokens ?? 0) + (usage?.cache_creation_input_tokens ?? 0);
    return size ? { type: 'context', used, size } : undefined;
  }

  settle({ model_usage_since_last_result: tally, total_cost_usd: sessionUsd }: ResultLine): UsageEvent | undefined {
    this.sessionUsd = sessionUsd ?? null;
    // An empty tally must not wipe out steps that were seen to be paid for.
    const models =
      tally && Object.keys(tally).length > 0
        ? Object.entries(tally).map(([model, entry]) => ({
            model,
            inputTokens: entry.inputTokens ?? 0,
            outputTokens: entry.outputTokens ?? 0,
            cacheReadTokens: entry.cacheReadInputTokens ?? 0,
            cacheWriteTokens: entry.cacheCreationInputTokens ?? 0,
            usd: entry.costUSD ?? null,
          }))
        : this.estimate();
    this.inFlight.clear();
    this.settledUsd = this.sessionUsd;
    this.sessionUsd = null;
    return tally || models.length > 0 || sessionUsd === 0
      ? { type: 'usage', isFinal: true, models, sessionUsd }
      : undefined;
  }

  private estimate(): ModelUsage[] {
    const isPriced = this.sessionUsd !== null && this.settledUsd !== null;
    const usd = isPriced ? Math.max(0, (this.sessionUsd ?? 0) - (this.settledUsd ?? 0)) : null;
    const messages = [...this.inFlight.values()];
    return [...new Set(messages.map(({ model }) => model))].map((model, index) => {
      const sum = (key: keyof ApiUsage) =>
        messages.reduce((total, one) => total + (one.model === model ? (one.usage[key] ?? 0) : 0), 0);
      return {
        model,
        inputTokens: sum('input_tokens'),
        outputTokens: sum('output_tokens'),
        cacheReadTokens: sum('cache_read_input_tokens'),
        cacheWriteTokens: sum('cache_creation_input_tokens'),
        // The running cost is one figure, so the main model carries it until the tally splits it.
        usd: index === 0 || usd === null ? usd : 0,
      };
    });
  }
}
