import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from '../../src/install.ts';

/** Keeps Claude Code off the network. Every sandbox that has the CLI has these. */
export const CLAUDE_OFFLINE = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_AUTOUPDATER: '1',
  DISABLE_TELEMETRY: '1',
  // Where nothing listens, in case a test names no model.
  ANTHROPIC_BASE_URL: 'http://127.0.0.1:9',
};

/** The copy that `test/engines/package.json` installs, or the one of `npm run test:newest`. */
export const cliPath = (name) =>
  join(process.env.MUXCREW_TEST_CLIS ?? installed('test', 'engines'), 'node_modules', '.bin', name);

/** Puts a CLI on a sandbox's PATH. */
export function provideCli(sandbox, name) {
  symlinkSync(cliPath(name), join(sandbox.bin, name));
}

export const claudeEnv = (model) => ({ ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'dummy' });
