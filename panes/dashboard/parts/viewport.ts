import type { Line } from '../text/line.ts';
import { clamp } from './navigation.ts';

/** Items that each take any number of lines. */
export interface Content {
  count: number;
  linesOf(index: number): Line[];
}

/** A window on a long content. It holds an item and a line of it, so what is out of sight is never laid out. */
export class Viewport {
  index = 0;
  /** While true, the window keeps to the end as the content grows. */
  isAtEnd = false;
  /** The last item that the last frame showed. */
  lastIndex = 0;
  /** Whether the content went on below the last frame. */
  hasMore = false;
  height = 1;
  private readonly followsEnd: boolean;
  private line = 0;

  constructor({ followsEnd = false } = {}) {
    this.followsEnd = followsEnd;
    this.isAtEnd = followsEnd;
  }

  /** The next frame works out where that is. */
  scroll(lines: number): void {
    this.isAtEnd = lines === Number.POSITIVE_INFINITY;
    if (Number.isFinite(lines)) this.line += lines;
    else this.jumpTo(0, this.isAtEnd);
  }

  jumpTo(index: number, isAtEnd = false): void {
    Object.assign(this, { index, line: 0, isAtEnd });
  }

  draw(content: Content, height: number): Line[] {
    this.height = height;
    if (!this.isAtEnd) this.settle(content);
    let lines = this.isAtEnd ? [] : this.linesFrom(content, height + 1);
    const hasReachedEnd = lines.length <= height;
    if (hasReachedEnd) {
      Object.assign(this, { index: content.count, line: -height });
      this.settle(content);
      lines = this.linesFrom(content, height);
    }
    this.hasMore = !hasReachedEnd;
    this.isAtEnd = hasReachedEnd && this.followsEnd;
    return lines.slice(0, height);
  }

  /** Carries a line that lies outside its item over to the item that holds it. */
  private settle({ count, linesOf }: Content): void {
    this.index = clamp(this.index, 0, count);
    while (this.line < 0 && this.index > 0) this.line += linesOf(--this.index).length;
    this.line = Math.max(0, this.line);
    while (this.index < count && this.line >= linesOf(this.index).length) this.line -= linesOf(this.index++).length;
  }

  private linesFrom({ count, linesOf }: Content, wanted: number): Line[] {
    const lines: Line[] = [];
    for (let index = this.index; index < count && lines.length < wanted; index++) {
      const from = index === this.index ? this.line : 0;
      lines.push(...linesOf(index).slice(from, from + wanted));
      this.lastIndex = index;
    }
    return lines;
  }
}
