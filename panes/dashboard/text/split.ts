import { beside } from './layout.ts';
import type { Line, Size } from './line.ts';

const LEAST_DETAIL_WIDTH = 74;
const LIST_WIDTH = 56;
const MOST_ROWS_ABOVE = 10;

/** A boxed list and what its cursor is on: side by side where there is room, and else one above the other. */
export function listAndDetail(
  size: Size,
  rows: number,
  list: (size: Size) => Line[],
  detail: (size: Size) => Line[],
  listWidth = LIST_WIDTH,
): Line[] {
  if (size.width >= listWidth + LEAST_DETAIL_WIDTH)
    return beside(list({ ...size, width: listWidth }), detail({ ...size, width: size.width - listWidth }));
  const height = Math.max(1, Math.min(rows, MOST_ROWS_ABOVE, size.height >> 2)) + 2;
  return [...list({ ...size, height }), ...detail({ ...size, height: size.height - height })];
}
