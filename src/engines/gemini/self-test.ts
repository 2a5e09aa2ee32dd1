import type { SelfTest } from '../contract.ts';

export const selfTest: SelfTest = {
  setUp: (url) => ({
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
        privacy: { usageStatisticsEnabled: false },
        model: { name: 'gemini-2.5-pro' },
      }),
    },
    env: { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: url },
  }),
  run: (command) => ({ name: 'run_shell_command', input: { command } }),
};
