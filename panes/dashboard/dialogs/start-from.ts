import type { Input } from '../../../src/clients/shared/client.ts';
import { BASES, inputOfStart, type Picker, STARTS, startNamed } from '../../../src/clients/shared/start-from.ts';
import { Refusal } from '../../../src/lib/refusal.ts';
import type { Ui } from '../ui.ts';
import { chosen, DEFAULT, setting } from './options.ts';
import { pick } from './picker.ts';

type Where = Parameters<Picker['list']>[1];

/** The composer's options for where a job starts and lands. Which branch it is to be is asked when the job is sent. */
export function startSettings(ui: Ui) {
  const from = setting('from', ['the base', ...STARTS.map(({ name }) => name)]);
  const into = setting('into', [DEFAULT, 'another branch or job']);

  async function ask(where: Where): Promise<Partial<Input<'jobs.create'>>> {
    const start = startNamed(from.value);
    const picked = start?.picker && (await askWith(ui, start.picker, where));
    return { ...inputOfStart(start, picked), base: chosen(into) && (await askWith(ui, BASES, where)) };
  }
  return { settings: [from, into], ask };
}

/** It fails if the person backs out, so that the composer stays as it was. */
async function askWith(ui: Ui, { title, none, list }: Picker, where: Where): Promise<string> {
  const options = await list(ui.call, { ...where, env: ui.host.env });
  if (options.length === 0) throw new Refusal('missing', none);
  return new Promise((resolve, reject) =>
    pick(
      ui,
      title,
      options.map(({ value, label, note }) => ({ label, note, run: () => resolve(value) })),
      () => reject(new Refusal('invalid', 'Nothing was chosen, so no job was made.')),
    ),
  );
}
