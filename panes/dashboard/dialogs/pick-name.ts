import type { Key } from '../../../src/clients/shared/setting-keys.ts';
import { enginesOf } from '../parts/engines.ts';
import type { Ui } from '../ui.ts';
import { pick } from './picker.ts';
import { prompt } from './prompt.ts';

interface Asked extends Pick<Key, 'names' | 'engine'> {
  title: string;
  folder: string | undefined;
  now: string;
  /** What it means to name none. */
  none: string;
  choose(name: string): unknown;
}

/** Offers the engines, the agents or an engine's models. `choose` gets an empty name for none. */
export async function pickName(ui: Ui, { title, names, engine, folder, now, none, choose }: Asked): Promise<void> {
  const { env } = ui.host;
  const known =
    names === 'model'
      ? await ui.call('config.models', { folder, engine, env })
      : names === 'agent'
        ? (await ui.call('agents.list', { folder })).items.map(({ name }) => name)
        : (enginesOf(ui).get() ?? (await ui.call('engines.list', { env }))).flatMap(({ id, usable }) =>
            usable ? id : [],
          );
  const another = {
    label: 'Another model',
    run: () => prompt(ui, { title, text: now, submit: (typed) => choose(typed.trim()) }),
  };
  pick(ui, title, [
    ...[...new Set([...known, now])].flatMap((name) =>
      name ? { label: name, isCurrent: name === now, run: () => choose(name) } : [],
    ),
    ...(names === 'model' ? [another] : []),
    { label: 'Not set', note: none, run: () => choose('') },
  ]);
}
