import type { Draft } from '../../../src/clients/shared/line-editor.ts';
import type { Press } from '../terminal/input.ts';
import { type Line, type Size, span } from '../text/line.ts';
import { paragraphs, wrap } from '../text/wrap.ts';

export function typeInto(draft: Draft, { text, key }: Press): void {
  if (text === undefined) draft.press(key);
  else draft.insert(text);
}

/** The part of a draft that is around its cursor. */
export function drawDraft({ before, after }: Draft, { width, height }: Size, placeholder = ''): Line[] {
  if (!before && !after) return [[span(' ', 'selected'), span(placeholder, 'faint')]];
  // A paste can be megabytes, and no more than this can be in sight.
  const reach = 4 * width * height;
  const earlier = before.slice(-reach).split('\n');
  const [under = ''] = /^[^\n]/u.exec(after) ?? [];
  const [rest = '', ...later] = after.slice(under.length, reach).split('\n');
  // A space would be dropped at a line break, and the cursor with it.
  const cursor = span(under.trim() || '\u00a0', 'selected');
  const lines = [
    ...earlier.slice(0, -1).flatMap((line) => paragraphs(line, width)),
    ...wrap([span(earlier.at(-1) ?? ''), cursor, span(rest)], width),
    ...later.flatMap((line) => paragraphs(line, width)),
  ];
  const row = lines.findIndex((line) => line.some(({ style }) => style === 'selected'));
  const top = Math.max(0, Math.min(row - Math.floor(height / 2), lines.length - height));
  return lines.slice(top, top + height);
}
