import { afterAll, beforeAll, beforeEach } from 'vitest';
import { provideDatabase } from './ready-database.ts';
import { Sandbox } from './sandbox.ts';

/**
 * One sandbox for a whole test file, with its daemon up. Unless it `hasDefaults`, it is set up as `openToCommands` says.
 * Unless it `runsAhead`, each set-up runs once for each job, so that a test can count them.
 */
export function useSandbox({ hasDefaults = false, runsAhead = false, ...options } = {}) {
  const sandbox = new Sandbox(options);
  beforeAll(async () => {
    await provideDatabase(sandbox.home);
    if (!hasDefaults) sandbox.openToCommands();
    await sandbox.json(['config', 'set', 'max_concurrent', '20']);
    if (!runsAhead) await sandbox.api.call('config.set', { key: 'ready_worktrees', value: '0' });
  });
  // What the agents last did says more than a wait that timed out.
  beforeEach(({ onTestFailed }) => onTestFailed(() => console.error(sandbox.lastWords())));
  afterAll(() => sandbox.close());
  return sandbox;
}
