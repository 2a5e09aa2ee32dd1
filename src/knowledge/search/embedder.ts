import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { ModelFiles } from './model-files.ts';

/** The length that the model was trained on. */
const MOST_TOKENS = 256;
const MOST_THREADS = 4;

export interface Embedder {
  /** Vectors of two models cannot be compared. */
  id: string;
  /** Of length 1. */
  embed(text: string): Promise<Float32Array>;
}

export function loadRuntime(): typeof import('onnxruntime-node') {
  try {
    return createRequire(import.meta.url)('onnxruntime-node');
  } catch (error) {
    throw new Refusal('unavailable', `onnxruntime-node cannot load here (${messageOf(error).split('\n')[0]}).`);
  }
}

export async function loadEmbedder(files: ModelFiles): Promise<Embedder> {
  const { InferenceSession, Tensor } = loadRuntime();
  const { Tokenizer } = await import('@huggingface/tokenizers');
  const tokenizer = new Tokenizer(JSON.parse(readFileSync(files.tokenizer, 'utf8')), {});
  const weights = readFileSync(files.weights);
  const session = await InferenceSession.create(weights, {
    intraOpNumThreads: Math.min(MOST_THREADS, availableParallelism()),
  });
  return {
    id: createHash('sha256').update(weights).digest('hex').slice(0, 12),
    // One text at a time: padding a batch costs more on a CPU than the batch saves.
    async embed(text) {
      const all: number[] = tokenizer.encode(text).ids;
      const ids = all.length > MOST_TOKENS ? [...all.slice(0, MOST_TOKENS - 1), ...all.slice(-1)] : all;
      const values = { input_ids: ids, attention_mask: ids.map(() => 1), token_type_ids: ids.map(() => 0) };
      const feeds = Object.entries(values)
        .filter(([name]) => session.inputNames.includes(name))
        .map(([name, numbers]) => [name, new Tensor('int64', BigInt64Array.from(numbers, BigInt), [1, ids.length])]);
      const [output] = Object.values(await session.run(Object.fromEntries(feeds)));
      return meanOf(output?.data as Float32Array, ids.length);
    },
  };
}

function meanOf(states: Float32Array, count: number): Float32Array {
  const sum = new Float32Array(states.length / count);
  for (let start = 0; start < states.length; start += sum.length)
    for (let at = 0; at < sum.length; at++) sum[at] = (sum[at] as number) + (states[start + at] as number);
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}
