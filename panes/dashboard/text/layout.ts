import {
  addTarget,
  clip,
  fit,
  gap,
  type Line,
  type Size,
  type Style,
  slice,
  span,
  type Target,
  widthOf,
} from './line.ts';
import { hang, paragraphs } from './wrap.ts';

/** Exactly this size. */
export function fill(lines: Line[], { width, height }: Size, target?: Target): Line[] {
  return Array.from({ length: Math.max(0, height) }, (_, row) => {
    const line = fit(lines[row] ?? [], width);
    return target ? addTarget(line, target) : line;
  });
}

interface Frame {
  title?: Line;
  /** Shown in the top border, on the right. */
  corner?: Line;
  foot?: Line;
  style?: Style;
}

/** The room for content in a box of this size. */
export function inside({ width, height }: Size): Size {
  return { width: Math.max(0, width - 4), height: Math.max(0, height - 2) };
}

export function box(
  lines: Line[],
  size: Size,
  { title = [], corner = [], foot = [], style = 'border' }: Frame,
): Line[] {
  const [left, right] = [span('│ ', style), span(' │', style)];
  const body = fill(lines, inside(size)).map((line) => [left, ...line, right]);
  const edge = (ends: string, start: Line, end: Line) => [
    span(ends.charAt(0), style),
    ...rule(size.width - 2, start, end, style),
    span(ends.charAt(1), style),
  ];
  return [edge('╭╮', title, corner), ...body, edge('╰╯', [], foot)];
}

/** A horizontal line with a label near each end. */
export function rule(width: number, start: Line = [], end: Line = [], style: Style = 'border'): Line {
  const label = (line: Line, room: number) =>
    line.length > 0 && room > 2 ? [gap(1), ...clip(line, room - 2), gap(1)] : [];
  const last = label(end, width - 2);
  const first = label(start, width - widthOf(last));
  return [...first, span('─'.repeat(Math.max(0, width - widthOf(first) - widthOf(last))), style), ...last];
}

/** The same, where it parts one stretch of text from the next. */
export function heading(width: number, start: Line, end: Line = [], style: Style = 'border'): Line {
  return [span('─', style), ...rule(width - 2, start, end, style), span('─', style)];
}

/** Blocks of one height, each of an even width. */
export function beside(...blocks: Line[][]): Line[] {
  // flatMap copies span by span, and takes twenty times as long.
  return (blocks[0] ?? []).map((_, row) => ([] as Line).concat(...blocks.map((block) => block[row] ?? [])));
}

/** Lays a block over the middle of a screen, which fades and takes no more clicks. */
export function overlay(screen: Line[], block: Line[], { width, height }: Size): Line[] {
  const blockWidth = widthOf(block[0] ?? []);
  const left = Math.max(0, Math.floor((width - blockWidth) / 2));
  const top = Math.max(0, Math.floor((height - block.length) / 2));
  return screen.map((line, row) => {
    const behind = line.map(({ cells }) => ({ cells, style: 'border' as const }));
    const over = block[row - top];
    // Beside a box that nearly fills the width, what shows through is only stray letters.
    if (over && left < 4) return fit([gap(left), ...over], width);
    return over ? [...slice(behind, 0, left), ...over, ...slice(behind, left + blockWidth)] : behind;
  });
}

/** Names on the left, and values that wrap on the right. A fact with no value is left out. */
export function facts(
  rows: [name: string, value: string | null | undefined | false, style?: Style][],
  width: number,
): Line[] {
  const indent = Math.max(...rows.map(([name]) => name.length)) + 2;
  return rows.flatMap(([name, value, style]) =>
    value ? hang(paragraphs(value, width - indent, style), [span(name.padEnd(indent), 'faint')]) : [],
  );
}

/** Columns as wide as their content. The first one gives way. */
export function table(rows: Line[][], width: number): Line[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => widthOf(row[column] ?? []))));
  const others = widths.slice(1).reduce((sum, one) => sum + one + 2, 0);
  widths[0] = Math.min(widths[0] ?? 0, Math.max(12, width - others));
  return rows.map((row) => row.flatMap((cell, column) => [...fit(cell, widths[column] ?? 0), gap(2)]).slice(0, -1));
}

/** A few words in the middle of an empty space. */
export function notice(text: string, { width, height }: Size): Line[] {
  const lines = paragraphs(text, Math.min(width, 64), 'faint');
  const above: Line[] = Array(Math.max(0, Math.floor((height - lines.length) / 3))).fill([]);
  return [...above, ...lines.map((line) => [gap((width - widthOf(line)) >> 1), ...line])];
}
