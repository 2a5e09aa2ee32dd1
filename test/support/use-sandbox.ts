import { afterAll, beforeAll, beforeEach } from 'vitest';
import { provideDatabase } from './ready-database.ts';
import { Sandbox } from './sandbox.ts';

/** One sandbox for a whole test file, with its daemon up. Unless it `hasDefaults`, it is set up as `openToCommands` says. */
export function useSandbox({ hasDefaults = false, ...options } = {}) {
  const sandbox = new Sandbox(options);
  beforeAll(async () => {
    await provideDatabase(sandbox.home);
    if (!hasDefaults) sandbox.openToCommands();
    await sandbox.json(['config', 'set', 'max_concurrent', '20']);
  });
  // What the agents last did says more than a wait that timed out.
  beforeEach(({ onTestFailed }) => onTestFailed(() => console.error(sandbox.lastWords())));
  afterAll(() => sandbox.close());
  return sandbox;
}
