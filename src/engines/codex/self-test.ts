import type { SelfTest } from '../contract.ts';

export const selfTest: SelfTest = {
  setUp: (url) => ({
    files: {
      '.codex/config.toml': `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", env_key = "SCRIPTED_KEY" }`,
    },
    env: { SCRIPTED_KEY: 'dummy' },
  }),
  run: (cmd) => ({
    name: 'exec',
    input: `text(await tools.exec_command(${JSON.stringify({ cmd, yield_time_ms: 30_000 })}))`,
  }),
};
