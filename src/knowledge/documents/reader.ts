import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { installed } from '../../install.ts';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { errorCode, messageOf, Refusal } from '../../lib/refusal.ts';
import type { Part } from './formats.ts';

const LONGEST_READ_MS = 120_000;
const MOST_MEMORY_MB = 2000;

const inTurn = createKeyedLock();
let worker: Worker | undefined;

/** Reads in a thread that can be ended, so that no file can hang the index or use up its memory. */
export function readDocument(name: string, bytes: Buffer, plugin?: string): Promise<Part[]> {
  return inTurn('read', async () => {
    worker ??= new Worker(installed('dist', 'documents.js'), {
      resourceLimits: { maxOldGenerationSizeMb: MOST_MEMORY_MB },
    });
    worker.postMessage({ name, bytes, plugin });
    const [reply] = await once(worker, 'message', { signal: AbortSignal.timeout(LONGEST_READ_MS) }).catch((error) => {
      void worker?.terminate();
      worker = undefined;
      return [
        `${name} could not be read ${errorCode(error) === 'ABORT_ERR' ? 'in two minutes' : `(${messageOf(error)})`}. Split it.`,
      ];
    });
    if (typeof reply === 'string') throw new Refusal('invalid', reply);
    return reply;
  });
}
