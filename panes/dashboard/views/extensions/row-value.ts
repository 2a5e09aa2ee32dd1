import type { Field } from '../../../../src/apps/manifest.ts';
import { pick } from '../../dialogs/picker.ts';
import { prompt } from '../../dialogs/prompt.ts';
import type { Ui } from '../../ui.ts';

export const helpFor = ({ type, target, required, default: usual }: Field) =>
  [target ?? type, required && 'required', usual && 'empty for its default'].filter(Boolean).join(', ');

/** Asks for one field of a row, as text. A `ref` or a `bool` is picked. */
export async function askForValue(
  ui: Ui,
  app: string,
  field: Field,
  text: string,
  submit: (text: string) => unknown,
): Promise<void> {
  const { name: title, type, target, required } = field;
  const toChoice = (value: string, label = value) => ({ label, isCurrent: value === text, run: () => submit(value) });
  const none = required ? [] : [toChoice('', 'none')];
  async function pickRow(model: string, search?: string): Promise<void> {
    const { choices, count } = await ui.call('rows.choices', { app, model, search, chosen: Number(text) || undefined });
    const find = {
      label: `Search all ${model} rows`,
      note: `${choices.length} of ${count} are listed`,
      run: () => prompt(ui, { title, help: 'Words of its name, or its id.', submit: (words) => pickRow(model, words) }),
    };
    const rows = choices.map(({ id, label }) => toChoice(String(id), label));
    pick(
      ui,
      title,
      count > choices.length || search ? [{ ...find, isCurrent: !search }, ...rows, ...none] : [...rows, ...none],
    );
  }
  if (target) return pickRow(target);
  if (type === 'bool') return pick(ui, title, [toChoice('true'), toChoice('false'), ...none]);
  prompt(ui, { title, help: helpFor(field), text, submit });
}
