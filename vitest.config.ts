import { defineConfig } from 'vitest/config';

// These limits only end a test that hangs. No test measures speed.
const limits = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 40_000, interval: 40 } } };
/** Those that need other people's programs, and those that would take `npm test` past five minutes. */
const FULL = 'test/**/*.{real,long}.test.ts';

export default defineConfig({
  test: {
    // Scenarios mostly wait for other processes.
    maxWorkers: 3,
    projects: [
      { test: { ...limits, name: 'main', include: ['test/**/*.test.ts'], exclude: [FULL, '**/node_modules/**'] } },
      { test: { ...limits, name: 'full', include: [FULL], exclude: ['**/node_modules/**'] } },
    ],
  },
});
