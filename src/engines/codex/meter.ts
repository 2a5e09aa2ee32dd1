import type { AgentEvent } from '../contract.ts';
import type { Tokens } from './protocol.ts';

const NONE: Tokens = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };

/** Counts by differences of the thread's total, because a step's own count is repeated on resume and on failure. */
export class Meter {
  model = 'unknown';
  private counted = NONE;
  private total = NONE;

  /** Outside a turn, a total is the replay of what earlier runs used. */
  note(total: Tokens, isInTurn: boolean): void {
    this.total = total;
    if (!isInTurn) this.counted = total;
  }

  /** A step that was cut short is paid for, and never reported. */
  report(isFinal: boolean, wasCutShort = false): AgentEvent {
    const since = (key: keyof Tokens) => (this.total[key] ?? 0) - (this.counted[key] ?? 0);
    const [cacheReadTokens, cacheWriteTokens] = [since('cachedInputTokens'), since('cacheWriteInputTokens')];
    const inputTokens = since('inputTokens') - cacheReadTokens - cacheWriteTokens;
    const usage = {
      model: this.model,
      inputTokens,
      outputTokens: since('outputTokens'),
      cacheReadTokens,
      cacheWriteTokens,
      usd: null,
    };
    if (isFinal) this.counted = this.total;
    return { type: 'usage', isFinal, models: [usage], ...(wasCutShort && { missesTokens: true }) };
  }
}
