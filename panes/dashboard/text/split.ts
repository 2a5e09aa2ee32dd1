import { beside } from './layout.ts';
import type { Line, Size } from './line.ts';

const SIDE_BY_SIDE_FROM = 130;
const LIST_WIDTH = 56;
const MOST_ROWS_ABOVE = 5;

/** A boxed list and what its cursor is on: side by side where there is room, and else one above the other. */
export function listAndDetail(
  size: Size,
  rows: number,
  list: (size: Size) => Line[],
  detail: (size: Size) => Line[],
): Line[] {
  if (size.width >= SIDE_BY_SIDE_FROM)
    return beside(list({ ...size, width: LIST_WIDTH }), detail({ ...size, width: size.width - LIST_WIDTH }));
  const height = Math.max(1, Math.min(rows, MOST_ROWS_ABOVE, size.height >> 2)) + 2;
  return [...list({ ...size, height }), ...detail({ ...size, height: size.height - height })];
}
