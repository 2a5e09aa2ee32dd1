import { type Cells, toCells } from './cells.ts';

/** What a piece of text is for. A theme says how each looks. */
export const STYLES = [
  'plain',
  'strong',
  'emphasis',
  'faint',
  'border',
  'accent',
  'selected',
  'busy',
  'good',
  'warn',
  'urgent',
  'bad',
  'review',
  'code',
  'added',
  'removed',
] as const;
export type Style = (typeof STYLES)[number];

/** What the mouse does on a piece of text. */
export interface Target {
  press?(): unknown;
  /** The pointer that was pressed here is now this many columns further right. */
  drag?(columns: number): unknown;
  /** The button that was pressed here is let go, wherever that is. */
  release?(): unknown;
  /** Something is dragged over it. */
  over?(): unknown;
  wheel?(lines: number): unknown;
}

/** Styles travel beside the text and never in it, so no text can pass for one. */
export interface Span {
  cells: Cells;
  style: Style;
  /** For each thing that the mouse does, the first that has it counts. */
  targets?: Target[];
  /** The screen keeps its one cell turning, with no new frame. */
  isSpinner?: boolean;
}
export type Line = Span[];

export interface Size {
  width: number;
  height: number;
}

export function span(text: string, style: Style = 'plain'): Span {
  return { cells: toCells(text), style };
}

export function gap(width: number): Span {
  return { cells: ' '.repeat(Math.max(0, width)), style: 'plain' };
}

export function widthOf(line: Line): number {
  return line.reduce((width, { cells }) => width + cells.length, 0);
}

/** The columns from `from` up to `to`. */
export function slice(line: Line, from: number, to = Number.POSITIVE_INFINITY): Line {
  const parts: Line = [];
  let at = 0;
  for (const one of line) {
    const end = at + one.cells.length;
    if (at >= from && end <= to) parts.push(one);
    else if (end > from && at < to) parts.push({ ...one, cells: one.cells.slice(Math.max(0, from - at), to - at) });
    at = end;
  }
  return parts;
}

/** At most this wide, ending in an ellipsis if there was more. */
export function clip(line: Line, width: number): Line {
  if (widthOf(line) <= width) return line;
  if (width <= 0) return [];
  const kept = slice(line, 0, width - 1);
  return [...kept, { style: 'plain', ...kept.at(-1), cells: '…' }];
}

/** Exactly this wide. */
export function fit(line: Line, width: number): Line {
  const missing = width - widthOf(line);
  return missing > 0 ? [...line, gap(missing)] : clip(line, width);
}

/** One part at each end. The left one gives way. */
export function spread(left: Line, right: Line, width: number): Line {
  const room = width - widthOf(right) - 1;
  return right.length === 0 || room < 0 ? fit(left, width) : [...fit(left, room), gap(1), ...right];
}

export function join(parts: (Line | Span | false | null | undefined | '')[], between = span(' · ', 'faint')): Line {
  const present = parts.filter((part) => !!part).map((part) => [part].flat());
  return present.filter((part) => part.length > 0).flatMap((part, index) => (index > 0 ? [between, ...part] : part));
}

export function restyle(line: Line, style: Style): Line {
  return line.map((one) => ({ ...one, style }));
}

/** Adds mouse handlers. Those that a span already has take precedence. */
export function addTarget(line: Line, target: Target): Line {
  return retarget(line, (targets) => [...targets, target]);
}

/** Adds mouse handlers that take precedence over a span's own. */
export function override(line: Line, target: Target): Line {
  return retarget(line, (targets) => [target, ...targets]);
}

/** Every span of a frame comes through here, and naming its fields is several times faster than spreading them. */
function retarget(line: Line, change: (targets: Target[]) => Target[]): Line {
  return line.map(({ cells, style, isSpinner, targets = [] }) => ({
    cells,
    style,
    isSpinner,
    targets: change(targets),
  }));
}

export function textOf(line: Line): string {
  return line.map(({ cells }) => (typeof cells === 'string' ? cells : cells.join(''))).join('');
}
