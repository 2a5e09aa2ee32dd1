import type { Engine } from '../contract.ts';
import { withDefaults } from '../plugin-api/engine-defaults.ts';
import { connectAcp } from './connect.ts';
import { ACP_HELLO } from './dialect.ts';

/** Any agent that speaks the Agent Client Protocol. Nothing makes it ask, or keeps it from writing, so it cannot plan. */
export function customEngine(id: string, [program = '', ...args]: string[]): Engine {
  const command = { args, env: {} };
  return withDefaults({
    id,
    program,
    can: { ask: true, resume: true, steer: false, reportCost: false, editCommand: false, plan: false, images: true },
    installHint: `Install it, or correct engines.${id}.command in the config.`,
    loginHint: `Log in with ${program} itself.`,
    async probe({ call }) {
      const result = (await call(command, [{ method: 'initialize', params: ACP_HELLO }]))?.result as
        | { agentInfo?: { version?: string } }
        | undefined;
      const fault = result
        ? undefined
        : `${program} does not answer in the Agent Client Protocol. Correct engines.${id}.command in the config.`;
      return { fault, version: result?.agentInfo?.version ?? null, isLoggedIn: null, login: null };
    },
    command: () => command,
    connect: (host, launch, env) => connectAcp(host, launch, env, {}),
  });
}
