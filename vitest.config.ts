import { defineConfig } from 'vitest/config';

// These limits only end a test that hangs. No test measures speed.
const limits = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 40_000, interval: 40 } } };
const REAL_CLIS = 'test/**/*.real.test.ts';

export default defineConfig({
  test: {
    // Scenarios mostly wait for other processes.
    maxWorkers: 3,
    projects: [
      { test: { ...limits, name: 'main', include: ['test/**/*.test.ts'], exclude: [REAL_CLIS, '**/node_modules/**'] } },
      { test: { ...limits, name: 'real-clis', include: [REAL_CLIS], exclude: ['**/node_modules/**'] } },
    ],
  },
});
