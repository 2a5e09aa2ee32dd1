import { Draft } from '../../../src/clients/shared/line-editor.ts';
import { KEYS } from '../keys.ts';
import type { Press } from '../terminal/input.ts';
import { type Line, span } from '../text/line.ts';
import type { Action } from '../ui.ts';
import { drawDraft, typeInto } from './field.ts';

/** A line in a view that narrows it with every key. */
export class Search {
  isTyping = false;
  private readonly draft = new Draft();
  private readonly onChange: () => unknown;

  constructor(onChange: () => unknown) {
    this.onChange = onChange;
  }

  get text(): string {
    return this.draft.text;
  }

  /** For the view's own `type`: there only while the search has the keys. */
  get type() {
    return this.isTyping ? this.take : undefined;
  }

  private readonly take = (press: Press): void => {
    typeInto(this.draft, press);
    this.onChange();
  };

  draw(width: number): Line[] {
    if (!this.isTyping) return this.text ? [[span(' / ', 'accent'), span(this.text)]] : [];
    return drawDraft(this.draft, { width: width - 3, height: 1 }).map((line) => [span(' / ', 'accent'), ...line]);
  }

  actions(): Action[] {
    const clear = { keys: KEYS.back, label: 'Clear the search', hint: 'clear', run: () => this.clear() };
    if (this.isTyping)
      return [
        { keys: KEYS.enter, label: 'Keep it', hint: 'done', run: () => (this.isTyping = false) },
        { ...clear, keys: [...KEYS.back, ...KEYS.abort] },
      ];
    return [
      ...(this.text ? [clear] : []),
      { keys: KEYS.search, label: 'Search', hint: 'search', run: () => (this.isTyping = true) },
    ];
  }

  private clear(): void {
    this.isTyping = false;
    this.draft.set('');
    this.onChange();
  }
}
