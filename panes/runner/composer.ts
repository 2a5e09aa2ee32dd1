import type { Key } from 'node:readline';
import { Draft } from '../../src/clients/shared/line-editor.ts';
import type { Answer, Card, Option } from '../../src/core/decisions/card.ts';
import type { CommandBody } from '../../src/core/runs/protocol.ts';

export interface Request {
  requestId: string;
  card: Card;
}

/** What Enter does with the draft. */
export type Intent =
  { to: 'say' } | { to: 'deny' | 'edit'; request: Request } | { to: 'confirm'; request: Request; option: Option };

/** Turns a person's keys into commands. */
export class Composer {
  readonly draft = new Draft();
  /** Undefined while nothing is being typed, and only then do single keys answer a request. */
  intent: Intent | undefined;
  /** The options ticked so far in a question that takes several. */
  readonly ticked = new Set<string>();
  private readonly send: (command: CommandBody) => void;

  constructor(send: (command: CommandBody) => void) {
    this.send = send;
  }

  /** A paste, or keys that came in one burst, is always text: it must not answer by the letters it happens to hold. */
  type(text: string): void {
    this.reconsider();
    this.intent ??= { to: 'say' };
    this.draft.insert(text);
  }

  press(key: Key, request: Request | undefined): void {
    const isCancel = key.name === 'escape' || (key.ctrl && key.name === 'c');
    if (isCancel && this.intent) this.reset();
    else if (isCancel && key.ctrl) this.send({ type: 'interrupt' });
    else if (request && !this.intent) this.choose(key, request);
    else if (isEnter(key)) this.submit(request);
    else this.edit(key);
  }

  private edit(key: Key): void {
    this.reconsider();
    this.draft.press(key);
    if (!this.intent || this.intent.to === 'say') this.intent = this.draft.text ? { to: 'say' } : undefined;
  }

  /** More typing shows that a key which seemed to choose an option was the start of a word. */
  private reconsider(): void {
    if (this.intent?.to !== 'confirm') return;
    this.draft.set(this.intent.option.key ?? '');
    this.intent = { to: 'say' };
  }

  /** A note or an edit for a request that was settled elsewhere must not reach the next one. */
  forget(requestId: string): void {
    this.ticked.clear();
    if (this.intent && this.intent.to !== 'say' && this.intent.request.requestId === requestId) this.reset();
  }

  private choose(key: Key, request: Request): void {
    const { card } = request;
    const option = card.options.find((one) => (one.key ?? one.id) === key.sequence);
    if (option && card.multiple) {
      if (!this.ticked.delete(option.id)) this.ticked.add(option.id);
    } else if (option?.key && !option.role) this.intent = { to: 'confirm', request, option };
    else if (option) this.answer(request, { options: [option.id] });
    else if (isEnter(key) && this.ticked.size > 0) this.answer(request, { options: [...this.ticked] });
    else if (key.sequence === 'm') this.intent = { to: 'say' };
    else if (key.sequence === 'd' && !card.freeText) this.intent = { to: 'deny', request };
    else if (key.sequence === 'e' && card.editable !== null) {
      this.intent = { to: 'edit', request };
      this.draft.set(card.editable);
    } else this.edit(key);
  }

  private submit(request: Request | undefined): void {
    const { intent } = this;
    const { text } = this.draft;
    this.reset();
    if (intent?.to === 'confirm') this.answer(intent.request, { options: [intent.option.id] });
    else if (intent?.to === 'deny') this.answer(intent.request, { options: ['deny'], note: text.trim() || undefined });
    else if (!text.trim()) return;
    else if (intent?.to === 'edit') this.answer(intent.request, { options: ['allow'], edited: text });
    else if (request?.card.freeText) this.answer(request, { options: [...this.ticked], note: text });
    else this.send({ type: 'say', text });
  }

  private answer({ requestId }: Request, answer: Answer): void {
    this.send({ type: 'answer', requestId, answer });
  }

  private reset(): void {
    this.intent = undefined;
    this.draft.set('');
  }
}

function isEnter(key: Key): boolean {
  return key.name === 'return' || key.name === 'enter';
}
