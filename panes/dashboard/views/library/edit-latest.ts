import { errorCode, messageOf, Refusal } from '../../../../src/lib/refusal.ts';
import { UNSETTLED, withBothVersions } from '../../../../src/lib/text/two-versions.ts';
import type { Ui } from '../../ui.ts';
import { editAndSave, startNextEditFrom } from './section.ts';

interface Stored {
  read(): Promise<string>;
  /** Refuses with `conflict` if the stored text is no longer `was`. */
  save(text: string, was: string): Promise<unknown>;
}

/** For each text that is not saved yet, the stored text that it began from. */
const bases = new Map<string, string>();

/** Edits a text in $EDITOR. If it has changed meanwhile, the next edit has both versions. */
export async function editLatest(ui: Ui, key: string, { read, save }: Stored): Promise<void> {
  const before = await read();
  await editAndSave(ui, key, before, async (text) => {
    const was = bases.get(key) ?? before;
    bases.set(key, was);
    if (UNSETTLED.test(text))
      throw new Refusal('invalid', 'It still has both versions, marked by <<<<<<<. Press e to go on.');
    try {
      await save(text, was);
      bases.delete(key);
    } catch (error) {
      const now = errorCode(error) === 'conflict' ? await read() : was;
      if (now === was) throw error;
      bases.set(key, now);
      startNextEditFrom(key, withBothVersions(text, now));
      throw new Refusal('conflict', `${messageOf(error)} Press e to settle the two versions.`);
    }
  });
}
