import type { Engine } from '../contract.ts';
import type { PluginEngine } from './api.ts';

const CAN_NOTHING = {
  ask: false,
  resume: false,
  steer: false,
  reportCost: false,
  editCommand: false,
  plan: false,
  images: false,
};

export function withDefaults(engine: PluginEngine): Engine {
  return {
    name: engine.id,
    isCandidate: false,
    installHint: 'See its plugin.',
    loginHint: 'See its plugin.',
    parentMarkers: [],
    testedVersion: null,
    probe: async () => ({ version: null, isLoggedIn: null, login: null }),
    models: async () => [],
    ...engine,
    can: { ...CAN_NOTHING, ...engine.can },
  };
}
