import type { SelfTest } from '../contract.ts';

export const selfTest: SelfTest = {
  setUp: (url) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
    },
  }),
  run: (command) => ({ name: 'Bash', input: { command } }),
};
