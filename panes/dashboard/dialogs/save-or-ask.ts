import type { Refusal } from '../../../src/lib/refusal.ts';
import type { Ui } from '../ui.ts';
import { confirm } from './prompt.ts';

/** What is added to an edit once the person has insisted on it. */
type Insistence = { force?: true; was?: undefined };

/** Saves an edit. If it would overwrite a newer one, or names an unknown model, the person is asked. `mine` is shown then. */
export async function saveOrAsk(
  ui: Ui,
  mine: string,
  save: (insistence: Insistence) => Promise<unknown>,
  insistence: Insistence = {},
): Promise<void> {
  try {
    await save(insistence);
  } catch (error) {
    // The client comes from the command line's bundle, which has a class of its own.
    const { code, fields } = error as Partial<Refusal>;
    if (!fields) throw error;
    const { force, ...faults } = fields;
    const words = Object.values(faults).join('\n');
    const again = (more: Insistence) => () => saveOrAsk(ui, mine, save, { ...insistence, ...more });
    if (force) confirm(ui, 'Save it anyway?', words, again({ force: true }));
    else if (code === 'conflict')
      confirm(ui, 'Save yours over it?', `${words}\n\nYours: ${mine || 'not set'}`, again({ was: undefined }));
    else throw error;
  }
}
