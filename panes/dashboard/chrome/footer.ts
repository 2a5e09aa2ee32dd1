import { printable } from '../../../src/lib/text/printable.ts';
import type { Key } from '../keys.ts';
import { addTarget, gap, type Line, type Style, span, spread, widthOf } from '../text/line.ts';
import { hang, paragraphs } from '../text/wrap.ts';
import type { Action } from '../ui.ts';

const MOST_MESSAGE_LINES = 4;
const KEY_NAMES: Record<string, string> = {
  escape: 'Esc',
  up: '↑',
  down: '↓',
  left: '←',
  right: '→',
  pageup: 'PgUp',
  pagedown: 'PgDn',
};

export interface Message {
  text: string;
  style: Style;
}

export function drawMessage({ text, style }: Message, width: number): Line[] {
  return hang(paragraphs(printable(text.slice(0, 2000)), width - 2, style), [gap(1)]).slice(0, MOST_MESSAGE_LINES);
}

/** As many hints as fit. The last one, which is help or the way out, always shows. */
export function drawFooter(actions: Action[], width: number): Line {
  const hints = reachable(actions)
    .filter(({ hint, keys }) => hint && keys.length > 0)
    .map((action) => drawHint(action));
  const last = hints.pop() ?? [];
  const line = [gap(1)];
  for (const hint of hints) if (widthOf(line) + widthOf(hint) + widthOf(last) + 3 <= width) line.push(...hint, gap(2));
  return spread(line.slice(0, -1), [...last, gap(1)], width);
}

export function drawHint({ keys: [key], hint, label, run }: Action, style: Style = 'plain'): Line {
  return addTarget([span(nameKey(key ?? ''), 'accent'), span(` ${hint ?? label}`, style)], { press: () => run() });
}

/** Each action with only those keys that no earlier one has taken. */
export function reachable(actions: Action[]): Action[] {
  const isFirst = (key: Key, index: number) => actions.findIndex(({ keys }) => keys.includes(key)) === index;
  return actions.map((action, index) => ({ ...action, keys: action.keys.filter((key) => isFirst(key, index)) }));
}

export function nameKey(key: string): string {
  if (key.length === 1) return key;
  return key
    .split('-')
    .map((part) => KEY_NAMES[part] ?? part.charAt(0).toUpperCase() + part.slice(1))
    .join('-');
}
