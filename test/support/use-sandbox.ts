import { afterAll, beforeAll } from 'vitest';
import { Sandbox } from './sandbox.ts';

/** One sandbox for a whole test file, with its daemon up. */
export function useSandbox(options) {
  const sandbox = new Sandbox(options);
  beforeAll(() => sandbox.json(['config', 'set', 'max_concurrent', '20']));
  afterAll(() => sandbox.close());
  return sandbox;
}
