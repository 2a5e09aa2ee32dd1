import { type Key, namesFor } from '../../../src/clients/shared/setting-keys.ts';
import type { Ui } from '../ui.ts';
import { pick } from './picker.ts';
import { prompt } from './prompt.ts';

interface Asked extends Pick<Key, 'names' | 'engine'> {
  title: string;
  agent?: string;
  folder: string | undefined;
  now: string;
  /** What it means to name none. */
  none: string;
  choose(name: string): unknown;
}

/** Offers the engines, the agents, the hosts or an engine's models. `choose` gets an empty name for none. */
export async function pickName(ui: Ui, { title, folder, now, none, choose, ...wanted }: Asked): Promise<void> {
  const known = namesFor(await ui.call('config.choices', { folder, env: ui.host.env }), wanted);
  const another = {
    label: 'Another model',
    run: () => prompt(ui, { title, text: now, submit: (typed) => choose(typed.trim()) }),
  };
  pick(ui, title, [
    ...[...new Set([...known, now])].flatMap((name) =>
      name ? { label: name, isCurrent: name === now, run: () => choose(name) } : [],
    ),
    ...(wanted.names === 'model' ? [another] : []),
    { label: 'Not set', note: none, run: () => choose('') },
  ]);
}
