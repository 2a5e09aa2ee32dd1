import type { StreamedEvent } from '../../../../src/clients/shared/client.ts';
import type { Action, Ui } from '../../ui.ts';

export interface Detail {
  facts?: [name: string, value: string | null | undefined][];
  /** Markdown. */
  text?: string;
}

/** A row of a list, and what is shown beside it. */
export interface Item extends Detail {
  id: string;
  name: string;
  gist: string;
  isBroken?: boolean;
  /** For what is too much to load with the list. */
  more?(): Promise<Detail>;
  edit?(): unknown;
  remove?(): unknown;
  actions?: Action[];
}

export interface Section {
  whenEmpty: string;
  /** The width of the names' column. */
  nameWidth?: number;
  /** It is not loaded while all projects are shown. */
  needsProject?: boolean;
  isSearchable?: boolean;
  /** `open` shows another section of the same view. */
  load(ui: Ui, query: string, open: (section: string) => void): Promise<Item[]>;
  actions?(ui: Ui, reload: () => void): Action[];
}

/** A view of several lists. */
export interface SectionGroup {
  sections: Record<string, Section>;
  isChangedBy(event: StreamedEvent): boolean;
}

/** Texts that were refused, so that the next edit starts from them. */
const refused = new Map<string, string>();

export async function editAndSave(
  ui: Ui,
  key: string,
  before: string,
  save: (text: string) => Promise<unknown>,
): Promise<void> {
  const text = await ui.lendTerminal(() => ui.host.editText(refused.get(key) ?? before, 'draft.md'));
  refused.set(key, text);
  await save(text);
  refused.delete(key);
  ui.say('Saved.');
}

export const startNextEditFrom = (key: string, text: string) => refused.set(key, text);

/** A text that is shown as it is. */
export function fenced(text: string): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}\n${text}\n${fence}`;
}
