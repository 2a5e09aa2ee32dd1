import type { Output } from '../../../../src/clients/shared/client.ts';
import { BOT_KEYS, type Key, settingAt } from '../../../../src/clients/shared/setting-keys.ts';
import type { Capabilities } from '../../../../src/engines/contract.ts';
import { pickValue } from '../../dialogs/picker.ts';
import { confirm, prompt, showText } from '../../dialogs/prompt.ts';
import { drawStatus, type Engine } from '../../parts/engines.ts';
import { type Span, span } from '../../text/line.ts';
import type { Ui } from '../../ui.ts';

export interface Row {
  name: string;
  value: Span;
  help: string;
  change(): unknown;
  reset?(): unknown;
}

const ABILITIES: Record<keyof Capabilities, string> = {
  ask: 'ask first',
  resume: 'resume',
  steer: 'take a message while it works',
  reportCost: 'report its cost',
  editCommand: 'run an edited command',
  plan: 'plan',
  images: 'read images',
};

/** `folder` is given for a project's own section. */
export function keyRow(
  ui: Ui,
  { key, help, choices, unset = '', widens }: Key,
  config: Record<string, unknown>,
  folder?: string,
): Row {
  const value = settingAt(config, key);
  const text = Array.isArray(value) ? JSON.stringify(value) : String(value ?? '');
  const save = (value: string | null) => ui.call('config.set', { key, value, folder });
  const choose = (value: string) =>
    widens && value === 'true' ? confirm(ui, `Turn on ${key}?`, help, () => save(value)) : save(value);
  return {
    name: key,
    value: value === null ? span(unset, 'faint') : span(text || 'none'),
    help,
    change: () =>
      choices
        ? pickValue(ui, key, choices, text, choose)
        : prompt(ui, { title: key, help, text, submit: (typed) => save(typed.trim() || null) }),
    reset: () => save(null),
  };
}

export function engineRow(ui: Ui, engine: Engine): Row {
  const { id, name, fault, warning } = engine;
  const can = Object.entries(ABILITIES).flatMap(([ability, words]) => (engine.can[ability] ? words : []));
  return {
    name: id,
    value: drawStatus(engine),
    help:
      fault ?? warning ?? `${name}. Enter makes it the default. ${can.length > 0 ? `It can ${can.join(', ')}.` : ''}`,
    change: () => (fault ? ui.fail(fault) : ui.call('config.set', { key: 'engine', value: id })),
  };
}

export function tierRow(ui: Ui, { engine, tier, model, isConfigured }: Output<'engines.tiers'>[number]): Row {
  const save = (value: string | null) => ui.call('config.set', { key: `tiers.${engine}.${tier}`, value });
  const title = `${engine} ${tier}`;
  async function change(): Promise<void> {
    const models = (await ui.call('engines.models', { engine, env: ui.host.env })).map((one) => one.model);
    if (models.length > 0) pickValue(ui, title, models, model, save);
    else prompt(ui, { title, text: model ?? '', submit: save });
  }
  return {
    name: title,
    value: span(model ?? 'none', isConfigured ? 'plain' : 'faint'),
    help: `The model that ${tier} jobs get on ${engine}. ${isConfigured ? 'You chose it.' : 'You have not chosen one.'}`,
    change,
    reset: () => save(null),
  };
}

/** Tokens are never typed here: the set-up asks for them unseen. */
export function botRows(
  ui: Ui,
  { platform, state, faults, warning }: Output<'bots.tokens'>,
  config: Record<string, unknown>,
): Row[] {
  const setup = `To set it up, run: muxcrew bot setup ${platform}`;
  const pair = async () =>
    showText(
      ui,
      'Add an approver',
      `Have them send this to the bot within ten minutes:\n\n@muxcrew pair ${(await ui.call('bots.offer', { platform })).code}`,
    );
  const head: Row = {
    name: platform,
    value: span(state, faults.length > 0 ? 'bad' : state === 'connected' ? 'good' : 'faint'),
    help: faults[0] ?? warning ?? (state === 'off' ? setup : 'Enter makes a code that adds an approver.'),
    change: () => (state === 'connected' ? pair() : ui.fail(faults[0] ?? setup)),
  };
  const rows = BOT_KEYS.map((one) => ({
    ...keyRow(ui, { ...one, key: `bots.${platform}.${one.key}` }, config),
    name: `  ${one.key}`,
  }));
  return state === 'off' ? [head] : [head, ...rows];
}
