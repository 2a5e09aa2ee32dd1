import { asText, type Field, isStored, labelOf, type Model } from '../../../../src/apps/manifest.ts';
import { pick, pickFrom } from '../../dialogs/picker.ts';
import { confirm, prompt } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import type { Ui } from '../../ui.ts';
import type { Item, Section } from '../library/section.ts';

type Table = { app: string; model: Model; sort?: string };

const MOST_ROWS = 500;
const helpFor = ({ type, required, default: usual }: Field) =>
  [type, required && 'required', usual && 'empty for its default'].filter(Boolean).join(', ');

async function tablesOf(ui: Ui): Promise<Table[]> {
  const { apps } = await ui.call('apps.list', { folder: ui.folder });
  return apps
    .filter(({ isOn }) => isOn)
    .flatMap(({ id, manifest: { models, views } }) =>
      models.map((model) => ({
        app: id,
        model,
        sort: views.filter((view) => view.kind === 'list').find((view) => view.model === model.name)?.sort,
      })),
    );
}

/** All fields at once, so that one that is refused can be mended while the rest stay. */
function fillIn(ui: Ui, { app, model }: Table, values: Record<string, string>): void {
  const again = () => fillIn(ui, { app, model }, values);
  const save = () =>
    ui.call('rows.add', { app, model: model.name, values }).catch((error) => {
      again();
      throw error;
    });
  const ask = (field: Field) => (text: string) => {
    if (text) values[field.name] = text;
    else delete values[field.name];
    again();
  };
  const typedFor = ({ name }: Field) => (Object.hasOwn(values, name) ? values[name] : undefined);
  const fields = model.fields.filter(isStored);
  const next = fields[fields.findLastIndex(({ name }) => Object.hasOwn(values, name)) + 1];
  pick(ui, `A new ${model.name}`, [
    { label: 'Add the row', run: save },
    ...fields.map((field) => ({
      label: field.name,
      isCurrent: field === next,
      note: typedFor(field) ?? helpFor(field),
      run: () => prompt(ui, { title: field.name, help: helpFor(field), text: typedFor(field), submit: ask(field) }),
    })),
  ]);
}

/** The rows of one table at a time. What is searched for is a filter, or words of a row's label. */
export function rowsSection(): Section & { showTable(app: string, model: Model): void } {
  let table: Table | undefined;
  return {
    showTable(app, model) {
      table = { app, model };
    },
    whenEmpty: 'No rows. Press + to add one, or F to choose a table.',
    nameWidth: 24,
    isSearchable: true,
    async load(ui, query) {
      const all = await tablesOf(ui);
      table = all.find(({ app, model }) => app === table?.app && model.name === table.model.name) ?? all[0];
      if (!table) return [];
      const { app, model, sort } = table;
      const [which, label] = [{ app, model: model.name }, labelOf(model)];
      const where = query ? [query.includes(':') ? query : `${label}:contains:${query}`] : [];
      return (await ui.call('rows.list', { ...which, where, sort, limit: MOST_ROWS })).rows.map((row): Item => {
        const [id, textOf] = [Number(row.id), (field: Field) => asText(field, row[field.name])];
        const change = (field: Field) => () =>
          prompt(ui, {
            title: field.name,
            help: field.type,
            text: textOf(field),
            submit: (text) => ui.call('rows.update', { ...which, id, values: { [field.name]: text } }),
          });
        const toChoice = (field: Field) => ({ label: field.name, note: textOf(field), run: change(field) });
        return {
          id: `${app} ${model.name} ${id}`,
          name: String(row[label] ?? id),
          gist: model.fields
            .filter(({ name }) => name !== label)
            .map(textOf)
            .filter(Boolean)
            .join(' · '),
          facts: [
            [model.name, `${id}, in ${app}`],
            ...model.fields.map((field): [string, string] => [field.name, textOf(field)]),
          ],
          actions: [
            {
              keys: [...KEYS.edit, ...KEYS.enter],
              label: 'Change a field',
              hint: 'edit',
              run: () => pickFrom(ui, 'Change which field?', model.fields.filter(isStored), toChoice),
            },
          ],
          remove: () =>
            confirm(ui, `Delete row ${id}?`, String(row[label] ?? ''), () => ui.call('rows.remove', { ...which, id })),
        };
      });
    },
    actions(ui, reload) {
      const choose = (one: Table) => () => {
        table = one;
        reload();
      };
      return [
        { keys: KEYS.add, label: 'Add a row', hint: 'new', run: () => table && fillIn(ui, table, {}) },
        {
          keys: KEYS.filter,
          label: 'Choose a table',
          hint: 'table',
          run: async () =>
            pickFrom(ui, 'Show the rows of', await tablesOf(ui), (one) => ({
              label: `${one.app} ${one.model.name}`,
              run: choose(one),
            })),
        },
      ];
    },
  };
}
