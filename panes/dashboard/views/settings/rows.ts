import type { Output } from '../../../../src/api/client.ts';
import { pickValue } from '../../dialogs/picker.ts';
import { confirm, prompt } from '../../dialogs/prompt.ts';
import { drawStatus, type Engine } from '../../parts/engines.ts';
import { type Span, span } from '../../text/line.ts';
import type { Ui } from '../../ui.ts';
import type { Key } from './keys.ts';

export interface Row {
  name: string;
  value: Span;
  help: string;
  change(): unknown;
  reset?(): unknown;
}

/** `folder` is given for a project's own section. */
export function keyRow(
  ui: Ui,
  { key, help, choices, unset = '', widens }: Key,
  config: Record<string, unknown>,
  folder?: string,
): Row {
  const text = String(config[key] ?? '');
  const save = (value: string | null) => ui.call('config.set', { key, value, folder });
  const choose = (value: string) =>
    widens && value === 'true' ? confirm(ui, `Turn on ${key}?`, help, () => save(value)) : save(value);
  return {
    name: key,
    value: config[key] === null ? span(unset, 'faint') : span(text || 'none'),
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
  const can = Object.keys(engine.can).filter((ability) => engine.can[ability]);
  return {
    name: id,
    value: drawStatus(engine),
    help: fault ?? warning ?? `${name}. Enter makes it the default. It can: ${can.join(', ')}.`,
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
