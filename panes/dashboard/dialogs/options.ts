import { placesAmong } from '../../../src/clients/shared/hosts.ts';
import { changesHostNames } from '../../../src/clients/shared/live.ts';
import { MODES } from '../../../src/engines/policy/types.ts';
import { TIER_CHOICES } from '../../../src/engines/tiers.ts';
import { Live, liveCall } from '../live.ts';
import { enginesOf } from '../parts/engines.ts';
import type { Card, Ui } from '../ui.ts';
import type { Setting } from './composer.ts';

export const DEFAULT = 'default';

export function agentSettings(ui: Ui, { engine, tier, mode }: Partial<Pick<Card, 'engine' | 'tier' | 'mode'>>) {
  const usable = () =>
    enginesOf(ui)
      .get()
      ?.flatMap(({ id, usable }) => (usable ? id : [])) ?? [];
  return {
    engine: { name: 'engine', value: engine ?? DEFAULT, choices: () => [...new Set([engine ?? DEFAULT, ...usable()])] },
    tier: setting('tier', [DEFAULT, ...TIER_CHOICES], tier),
    mode: setting('mode', mode ? MODES : [DEFAULT, ...MODES], mode),
  };
}

export function setting(name: string, choices: readonly string[], value?: string | null): Setting {
  return { name, value: value ?? choices[0] ?? '', choices: () => choices };
}

export function chosen({ value }: Setting): string | undefined {
  return value === DEFAULT ? undefined : value;
}

export function hostSetting(ui: Ui): Setting {
  const added = liveCall(ui, 'config.hosts', {}, changesHostNames);
  const host: Setting = {
    name: 'host',
    value: DEFAULT,
    choices: () => [DEFAULT, ...placesAmong(added.get() ?? [])],
    isHidden: () => host.value === DEFAULT && !added.get()?.length,
  };
  return host;
}

export function personaSetting(ui: Ui, folder: string | undefined): Setting {
  const agents = liveCall(ui, 'agents.list', { folder }, () => false);
  return {
    name: 'agent',
    value: DEFAULT,
    choices: () => [DEFAULT, ...(agents.get()?.items.map(({ name }) => name) ?? [])],
  };
}

/** After the agents come the project's teams and workflows. */
export function withTeamsAndWorkflows(ui: Ui, persona: Setting, folder: string): Setting {
  const load = async () =>
    folder ? Promise.all([ui.call('teams.list', { folder }), ui.call('workflows.list', { folder })]) : undefined;
  const crews = new Live(ui, load, () => false);
  function choices(): string[] {
    const [teams = [], workflows = []] = crews.get() ?? [];
    return [
      ...persona.choices(),
      ...teams.map(({ name }) => `team ${name}`),
      ...workflows.map(({ name }) => `workflow ${name}`),
    ];
  }
  return { ...persona, choices };
}
