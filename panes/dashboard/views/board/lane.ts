import { COLUMN_NAMES } from '../../../../src/clients/shared/phrases.ts';
import { fill, rule } from '../../text/layout.ts';
import { addTarget, fit, gap, type Line, restyle, type Size, span } from '../../text/line.ts';
import { drawCard } from './card.ts';
import type { Drag } from './drag.ts';
import { cardAt, type Lane } from './lanes.ts';

interface DrawOptions {
  /** Where its cursor is. */
  row: number;
  isFocused: boolean;
  selectedId: string | undefined;
  showsProject: boolean;
  drag: Drag;
}

/** Draws one column, and scrolls it no more than it takes to keep its cursor in sight. */
export class LaneView {
  /** How many cards the last frame showed. */
  shown = 1;
  private top = 0;

  draw(lane: Lane, size: Size, options: DrawOptions): Line[] {
    const { width } = size;
    const height = size.height - 1;
    const block = (row: number) => drawBlock(lane, row, width, options);

    let first = options.row;
    for (let used = block(first).length - 1; first > 0; first--) {
      used += block(first - 1).length;
      if (used > height) break;
    }
    this.top = Math.min(options.row, Math.max(this.top, first));
    if (options.row === lane.count - 1) this.top = first;

    const lines: Line[] = [];
    let row = this.top;
    while (row < lane.count && lines.length < height) lines.push(...block(row++));
    this.shown = Math.max(1, row - this.top - 1);

    const hasMore = this.top > 0 || row < lane.count || lines.length > height + 1;
    return fill(
      [addTarget(drawHeading(lane, width, hasMore, options), options.drag.onLane(lane.column, 'first')), ...lines],
      size,
      options.drag.onLane(lane.column),
    );
  }
}

function drawHeading(
  { column, count }: Lane,
  width: number,
  hasMore: boolean,
  { isFocused, row, drag }: DrawOptions,
): Line {
  const isDropZone = drag.destination?.column === column;
  const name = width < 18 && column === 'progress' ? 'Progress' : COLUMN_NAMES[column];
  const amount = hasMore && isFocused ? `${row + 1}/${count}` : String(count);
  const title = [span(name, isDropZone ? 'selected' : isFocused ? 'accent' : 'strong'), span(` ${amount}`, 'faint')];
  return rule(width, title, [], isFocused ? 'accent' : 'border');
}

/** A card and the line below it. */
function drawBlock(lane: Lane, row: number, width: number, options: DrawOptions): Line[] {
  const card = cardAt(lane, row);
  if (!card) return [[span(' …', 'faint')], []];
  const isSelected = card.id === options.selectedId;
  const { destination } = options.drag;
  const dropMark = destination?.other === card.id ? (destination.place === 'after' ? '↓' : '↑') : undefined;
  const edge = dropMark ? span(dropMark, 'accent') : isSelected ? span('▌', 'accent') : gap(1);
  const lines = drawCard(card, width - 2, options.showsProject).map((line, index) => {
    const text = fit(line, width - 2);
    return [edge, ...(isSelected && index === 0 ? restyle(text, 'selected') : text), gap(1)];
  });
  return [...lines, [gap(width)]].map((line) => addTarget(line, options.drag.onCard(card, lane.column, row)));
}
