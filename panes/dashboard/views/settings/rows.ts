import type { Output } from '../../../../src/clients/shared/client.ts';
import {
  BOT_KEYS,
  fromTyped,
  type Key,
  readSetting,
  tierKey,
  wasOf,
} from '../../../../src/clients/shared/setting-keys.ts';
import type { Capabilities } from '../../../../src/engines/contract.ts';
import { pickName } from '../../dialogs/pick-name.ts';
import { pickValue } from '../../dialogs/picker.ts';
import { confirm, prompt, showText } from '../../dialogs/prompt.ts';
import { saveOrAsk } from '../../dialogs/save-or-ask.ts';
import { drawStatus, type Engine } from '../../parts/engines.ts';
import { type Span, span } from '../../text/line.ts';
import type { Ui } from '../../ui.ts';

type Layers = Output<'config.layers'>;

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
export function keyRow(ui: Ui, setting: Key, layers: Layers, folder?: string): Row {
  const { key, choices, names, engine, widens } = setting;
  const { own, inherited, from } = readSetting(layers, setting);
  const usual = from ? `${inherited} (${from})` : inherited;
  const help = setting.isList ? `${setting.help} Put commas between them.` : setting.help;
  const save = (typed: string) =>
    saveOrAsk(ui, typed, async (insistence) => {
      const edit = { key, value: fromTyped(setting, typed), was: wasOf(layers, setting), folder, env: ui.host.env };
      const { warning } = await ui.call('config.set', { ...edit, ...insistence });
      if (warning) ui.fail(warning);
    });
  const choose = (value: string) =>
    widens && value === 'true' ? confirm(ui, `Turn on ${key}?`, help, () => save(value)) : save(value);
  function change(): unknown {
    if (names) return pickName(ui, { title: key, names, engine, folder, now: own, none: usual, choose });
    if (choices) return pickValue(ui, key, choices, own || inherited, choose);
    return prompt(ui, { title: key, help: `${help}\nLeft empty: ${usual}.`, text: own, submit: save });
  }
  return {
    name: key,
    value: own ? span(own) : span(usual, 'faint'),
    help: own ? `${help} ${setting.isList ? 'They are added to' : 'Without it'}: ${usual}.` : help,
    change,
    reset: () => save(''),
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
    async change() {
      const doubt = fault ?? (await ui.call('config.set', { key: 'engine', value: id, env: ui.host.env })).warning;
      if (doubt) ui.fail(doubt);
    },
  };
}

export function tierRow(ui: Ui, tier: Output<'engines.tiers'>[number], layers: Layers): Row {
  return { ...keyRow(ui, tierKey(tier), layers), name: `${tier.engine} ${tier.tier}` };
}

/** Tokens are never typed here: the set-up asks for them unseen. */
export function botRows(ui: Ui, { platform, state, faults, warning }: Output<'bots.tokens'>, layers: Layers): Row[] {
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
    ...keyRow(ui, { ...one, key: `bots.${platform}.${one.key}` }, layers),
    name: `  ${one.key}`,
  }));
  return state === 'off' ? [head] : [head, ...rows];
}
