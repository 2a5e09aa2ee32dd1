import { listIn } from '../../../../src/lib/text/clip.ts';
import { pick } from '../../dialogs/picker.ts';
import { prompt, showText } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import { available } from '../../ui.ts';
import type { Item, Section, SectionGroup } from '../library/section.ts';
import { appsSection } from './apps.ts';
import { rowsSection } from './rows.ts';

/** Each plugin, followed by its panels. */
const plugins: Section = {
  whenEmpty: "No plugins. Put a TypeScript file in the home's plugins folder, and it loads by itself.",
  async load(ui) {
    const { folder } = ui;
    const run = (command: string) => async (typed: string) =>
      showText(ui, command, (await ui.call('plugins.run', { folder, command, args: listIn(typed) })).text || 'Done.');
    return (await ui.call('plugins.list', { folder })).flatMap(
      ({ name, path, state, fault, adds, panels, commands }): Item[] => {
        const choices = Object.entries(commands).map(([label, note]) => ({
          label,
          note,
          run: () =>
            prompt(ui, { title: label, help: 'Its arguments, if it takes any.', submit: run(`${name}:${label}`) }),
        }));
        const actions = available([
          choices.length > 0 && {
            keys: KEYS.enter,
            label: 'Run one of its commands',
            hint: 'commands',
            run: () => pick(ui, name, choices),
          },
          {
            keys: KEYS.again,
            label: 'Load it afresh',
            hint: 'reload',
            run: () => ui.call('plugins.check', { folder, name }),
          },
        ]);
        const drawn = (state === 'on' ? panels : []).map((panel) => ({
          id: `${path} ${panel}`,
          name: `  ${panel}`,
          gist: 'a panel',
          actions,
          more: () => ui.call('plugins.panel', { folder, name, panel }),
        }));
        return [
          {
            id: path,
            name,
            gist: fault ?? state,
            isBroken: fault !== null,
            facts: [
              ['file', path],
              ['adds', adds.join(', ')],
              ['fault', fault],
            ],
            actions,
          },
          ...drawn,
        ];
      },
    );
  },
};

export function extensions(): SectionGroup {
  const rows = rowsSection();
  return {
    sections: { apps: appsSection(rows.showTable), rows, plugins },
    isChangedBy: ({ type }) => /^(app|plugin)\.|^job\.state$/.test(type),
  };
}
