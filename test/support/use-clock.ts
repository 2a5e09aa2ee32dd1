import { join } from 'node:path';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { replaceFile } from '../../src/system/home/durable.ts';
import { Sandbox } from './sandbox.ts';

/** A sandbox whose daemon lives in `zone`, and whose clock stands wherever `setClock` puts it. */
export function useSandboxWithClock(zone) {
  const box = new Sandbox({ env: { TZ: zone } }).openToCommands();
  const file = box.path('clock');
  const setClock = (time = '') => replaceFile(file, time);
  const env = { TEST_CLOCK: file, NODE_OPTIONS: `--require ${join(import.meta.dirname, 'clock.cjs')}` };
  const startDaemon = () => box.json(['up'], { env });
  setClock();
  beforeAll(startDaemon);
  afterEach(() => setClock());
  afterAll(() => box.close());
  return { box, setClock, startDaemon };
}
