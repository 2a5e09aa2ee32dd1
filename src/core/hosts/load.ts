import { statfsSync } from 'node:fs';
import { availableParallelism, freemem, loadavg, totalmem } from 'node:os';
import type { Home } from '../../system/home/paths.ts';
import type { Findings } from './protocol.ts';

/** Of the machine that this code runs on. */
export function loadOf(home: Pick<Home, 'root'>): Findings['load'] {
  const { bavail, bsize } = statfsSync(home.root);
  const [memoryBytes, freeMemoryBytes] = [totalmem(), freemem()];
  return {
    cores: availableParallelism(),
    load: loadavg()[0] ?? 0,
    memoryBytes,
    freeMemoryBytes,
    freeDiskBytes: bavail * bsize,
  };
}
