import { asText, type Field, isStored, labelOf, type Model } from '../../../../src/apps/manifest.ts';
import { errorCode, messageOf, Refusal } from '../../../../src/lib/refusal.ts';
import { pick, pickFrom } from '../../dialogs/picker.ts';
import { confirm } from '../../dialogs/prompt.ts';
import { KEYS } from '../../keys.ts';
import type { Ui } from '../../ui.ts';
import type { Item, Section } from '../library/section.ts';
import { askForValue, helpFor } from './row-value.ts';

type Table = { app: string; model: Model; sort?: string };

const MOST_ROWS = 500;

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
      run: () => askForValue(ui, app, field, typedFor(field) ?? '', ask(field)),
    })),
  ]);
}

/** After a conflict has shown the newer value, sending again replaces that value and no later one. */
function changeField(ui: Ui, which: { app: string; model: string; id: number }, field: Field, first: string) {
  const { app, model, id } = which;
  let was = first;
  return askForValue(ui, app, field, first, async (text) => {
    try {
      await ui.call('rows.update', { ...which, values: { [field.name]: text }, was: { [field.name]: was } });
    } catch (error) {
      if (errorCode(error) !== 'conflict') throw error;
      const { rows } = await ui.call('rows.list', { app, model, where: [`id:eq:${id}`] });
      const now = asText(field, rows[0]?.[field.name]);
      if (now === was) throw error;
      was = now;
      throw new Refusal('conflict', `${messageOf(error)} Send yours again to replace it.`);
    }
  });
}

/** The rows of one table at a time. What is searched for is a filter, or words of any field. */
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
      const { rows, count, labels } = await ui.call('rows.list', { ...which, search: query, sort, limit: MOST_ROWS });
      const items = rows.map((row): Item => {
        const id = Number(row.id);
        const textOf = (field: Field) =>
          labels[field.name]?.[String(row[field.name])] ?? asText(field, row[field.name]);
        const change = (field: Field) => () => changeField(ui, { ...which, id }, field, asText(field, row[field.name]));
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
      const rest = { id: 'rest', name: `${count - rows.length} more`, gist: 'Press / to filter the rows.' };
      return count > rows.length ? [...items, rest] : items;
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
