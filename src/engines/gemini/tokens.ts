import type { PromptResult } from '../acp/dialect.ts';
import type { ModelUsage } from '../contract.ts';

interface Share {
  model: string;
  token_count: { input_tokens: number; output_tokens: number };
}

/**
 * Its input count includes the cached tokens, and its output count leaves out thoughts. Those two are not told by
 * model, so they go to the model that read the most.
 */
export function tokensOf({ usage, _meta: meta }: PromptResult, fallback: string): Omit<ModelUsage, 'usd'>[] {
  const shares = (meta as { quota?: { model_usage?: Share[] } } | undefined)?.quota?.model_usage ?? [];
  const [main, ...minor] = shares.toSorted((a, b) => b.token_count.input_tokens - a.token_count.input_tokens);
  const others = minor.map(({ model, token_count: count }) => ({
    model,
    inputTokens: count.input_tokens,
    outputTokens: count.output_tokens,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
  }));
  const left = (key: 'inputTokens' | 'outputTokens') =>
    others.reduce((rest, one) => rest - one[key], usage?.[key] ?? 0);
  const cacheReadTokens = Math.min(usage?.cachedReadTokens ?? 0, left('inputTokens'));
  const own = {
    model: main?.model ?? fallback,
    inputTokens: left('inputTokens') - cacheReadTokens,
    outputTokens: left('outputTokens') + (usage?.thoughtTokens ?? 0),
    cacheReadTokens,
    cacheWriteTokens: 0,
  };
  return [own, ...others];
}
