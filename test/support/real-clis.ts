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

/** Puts the copy of a CLI that `test/engines/package.json` installs on a sandbox's PATH. */
export function provideCli(sandbox, name) {
  symlinkSync(installed('test', 'engines', 'node_modules', '.bin', name), join(sandbox.bin, name));
}

export const claudeEnv = (model) => ({ ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'dummy' });
