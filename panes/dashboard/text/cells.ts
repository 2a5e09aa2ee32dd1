import blessed from 'blessed';
import { eastAsianWidth } from 'get-east-asian-width';
import { visible } from '../../../src/lib/text/visible.ts';

/** An entry for each column of the screen. The second half of a wide character is the empty string. */
export type Cells = string | string[];

const NOT_PLAIN = /[^ -~\u00a1-\u00ac\u00ae-\u024f\u2010-\u2027\u2190-\u21ff\u2500-\u259f\u2800-\u28ff●○◆◇▸▾✓✗⏎]/;
const EMOJI =
  /(?:\p{RI}{2}|\p{Emoji_Presentation}|\p{Emoji}\ufe0f)(?:\p{Emoji_Modifier}|\ufe0f|\u20e3|\u200d\p{Emoji})*/gu;
const STAND_INS: Record<string, string> = { '✅': '✓', '✔️': '✓', '❌': '✗', '⚠️': '!' };
const JOINERS = /\u200c|\u200d|\p{Variation_Selector}/gu;
const INVISIBLE = /[\p{Cf}\p{Zl}\p{Zp}]/gu;
const CHARACTER = /.[\p{Mn}\p{Me}\u1160-\u11ff]*/gsu;
const UNMEASURABLE = /^[\p{Mn}\p{Me}\p{Cn}\u1160-\u11ff]/u;
const MOST_MARKS = 4;

const { unicode } = blessed as unknown as { unicode: { charWidth(character: number | string): number } };
const widthInOldTables = unicode.charWidth;
// blessed measures every cell that it sends. Its own way reads process.env each time, for a fifth of a frame's cost.
unicode.charWidth = (cell) => (isWide(cell as string) ? 2 : 1);

/** Any text as cells that hold no control code, and whose width every terminal agrees on. */
export function toCells(text: string): Cells {
  if (!NOT_PLAIN.test(text)) return text;
  const safe = visible(text.replaceAll('\n', '⏎').replaceAll('\t', '    '))
    .replace(EMOJI, (emoji) => STAND_INS[emoji] ?? '◇')
    .replace(JOINERS, '')
    .replace(INVISIBLE, (mark) => `\\u${mark.codePointAt(0)?.toString(16).padStart(4, '0')}`);
  if (!NOT_PLAIN.test(safe)) return safe;

  const cells: string[] = [];
  for (const [character] of safe.matchAll(CHARACTER)) {
    const point = character.codePointAt(0) ?? 0;
    const width = eastAsianWidth(point);
    // A terminal may have tables as old as blessed's. Where it counted differently, the rest of the row would shift.
    if (width !== widthInOldTables(point) || UNMEASURABLE.test(character)) cells.push('◇');
    else if (width === 2) cells.push(withFewMarks(character), '');
    else cells.push(withFewMarks(character));
  }
  return cells;
}

function withFewMarks(character: string): string {
  return character.length > MOST_MARKS ? Array.from(character).slice(0, MOST_MARKS).join('') : character;
}

export function isWide(cell = ''): boolean {
  return eastAsianWidth(cell.codePointAt(0) ?? 0) === 2;
}
