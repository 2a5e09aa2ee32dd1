// What was typed and not sent, kept until the dashboard is closed.
import { Draft } from '../../../src/clients/shared/line-editor.ts';
import type { Tries } from './sending.ts';

const MOST_LEFT = 100;

export class Unsent extends Draft {
  readonly tries: Tries = new Map();
  /** What the person chose in the composer's pickers, by their names. */
  readonly choices = new Map<string, string>();
}

const byPurpose = new Map<string, { draft: Unsent; attached: string[] }>();
let left: string[] = [];

/** `purpose` names all that the text is about, such as its project or its job. */
export function unsentFor(purpose: string): { draft: Unsent; attached: string[] } {
  const kept = byPurpose.get(purpose) ?? { draft: new Unsent(), attached: [] };
  byPurpose.set(purpose, kept);
  return kept;
}

/** Has ↑ recall a text in any dialog, since the card or line that it was for may go. */
export function keepForRecall(text: string): void {
  if (text.trim()) left = [...new Set([text, ...left])].slice(0, MOST_LEFT);
}

/** Steps through earlier texts in a draft. */
export class Recall {
  private readonly draft: Draft;
  /** What was being typed, then the earlier ones. */
  private readonly texts: string[];
  private index = 0;

  constructor(draft: Draft, sent: string[] = []) {
    this.draft = draft;
    this.texts = [...new Set([draft.text, ...left, ...sent])];
  }

  get hasAny(): boolean {
    return this.texts.length > 1;
  }

  step(by: 1 | -1): void {
    const text = this.texts[this.index + by];
    if (text === undefined) return;
    if (this.index === 0) keepForRecall(this.draft.text);
    this.texts[this.index] = this.draft.text;
    this.index += by;
    this.draft.set(text);
  }
}
