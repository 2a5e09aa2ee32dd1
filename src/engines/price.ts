import type { ModelUsage } from './contract.ts';

/** US dollars per million tokens. Cached tokens with no price of their own cost as much as other input. */
export interface Price {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
}

export type Prices = Record<string, Price>;
export type Tokens = Omit<ModelUsage, 'model' | 'usd' | 'isEstimate'>;

export const withoutDateOrNote = (model: string) => model.replace(/(-\d{8}|-\d{4}-\d\d-\d\d)?(\[\w+\])?$/, '');

/** A name is also tried without its provider, and then without a date or a note in brackets at its end. */
export function priceOf(prices: Prices, model: string): Price | undefined {
  const bare = model.slice(model.lastIndexOf('/') + 1);
  const name = [model, bare, withoutDateOrNote(bare)].find((one) => Object.hasOwn(prices, one));
  return name === undefined ? undefined : prices[name];
}

export function costAt({ input, output, cache_read = input, cache_write = input }: Price, tokens: Tokens): number {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = tokens;
  return (
    (inputTokens * input + outputTokens * output + cacheReadTokens * cache_read + cacheWriteTokens * cache_write) / 1e6
  );
}

export function countTokens({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Tokens): number {
  return inputTokens + outputTokens + cacheReadTokens + cacheWriteTokens;
}

export function howToPrice(model: string): string {
  const name = /^[\w./:@-]+$/.test(model) ? model : 'MODEL';
  return `To give it one, per million tokens: muxcrew config set 'prices."${name}"' '{"input": 2, "output": 10}'`;
}
