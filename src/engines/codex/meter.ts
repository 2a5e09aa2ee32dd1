import type { AgentEvent, ModelUsage } from '../contract.ts';
import { NO_TOKENS } from '../events.ts';
import type { Tokens } from './protocol.ts';

/** Counts a step when its thread's total has grown, because its own count is repeated on resume and on failure. */
export class Meter {
  model = 'unknown';
  /** Those of sub-agents, by thread. */
  readonly models = new Map<string, string>();
  private readonly totals = new Map<string, Tokens>();
  private readonly unsettled = new Map<string, ModelUsage>();

  /** Outside a turn, a total is the replay of what earlier runs used. */
  note(threadId: string, { total, last }: { total: Tokens; last: Tokens }, isInTurn: boolean): void {
    const before = this.totals.get(threadId);
    this.totals.set(threadId, total);
    if (!isInTurn) return;
    // A sub-agent's first total can include what its parent had used.
    const grown = (key: keyof Tokens) => (before ? (total[key] ?? 0) - (before[key] ?? 0) : (last[key] ?? 0));
    const usage = this.usageOf(this.models.get(threadId) ?? this.model);
    usage.cacheReadTokens += grown('cachedInputTokens');
    usage.cacheWriteTokens += grown('cacheWriteInputTokens');
    usage.inputTokens += grown('inputTokens') - grown('cachedInputTokens') - grown('cacheWriteInputTokens');
    usage.outputTokens += grown('outputTokens');
  }

  /** A step that was cut short is paid for, and never reported. */
  report(isFinal: boolean, wasCutShort = false): AgentEvent {
    this.usageOf(this.model);
    const models = structuredClone([...this.unsettled.values()]);
    if (isFinal) this.unsettled.clear();
    return { type: 'usage', isFinal, models, ...(wasCutShort && { missesTokens: true }) };
  }

  private usageOf(model: string): ModelUsage {
    const usage = this.unsettled.get(model) ?? { model, ...NO_TOKENS, usd: null };
    this.unsettled.set(model, usage);
    return usage;
  }
}
