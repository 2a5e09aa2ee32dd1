import type { SelfTest } from '../contract.ts';

export const selfTest: SelfTest = {
  setUp(url) {
    const scripted = { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1` }, models: { one: {} } };
    const settings = { model: 'scripted/one', enabled_providers: ['scripted'], provider: { scripted } };
    const off = ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'].map((name) => [
      `OPENCODE_DISABLE_${name}`,
      '1',
    ]);
    return {
      env: {
        ...Object.fromEntries(off),
        npm_config_offline: 'true',
        OPENCODE_CONFIG_CONTENT: JSON.stringify(settings),
      },
    };
  },
  run: (command) => ({ name: 'bash', input: { command, description: 'A test' } }),
};
