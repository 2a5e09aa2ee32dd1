import { KEYS } from '../keys.ts';
import { fill } from '../text/layout.ts';
import { type Line, type Size, span } from '../text/line.ts';
import type { Action } from '../ui.ts';
import { clamp, motions } from './navigation.ts';

/** Scrolls through lines that are all laid out already. */
export class Pager {
  private top = 0;
  private height = 1;
  private count = 0;

  get isAtEnd(): boolean {
    return this.top + this.height >= this.count;
  }

  get page(): number {
    return Math.max(1, this.height - 1);
  }

  scroll(lines: number): void {
    this.top = clamp(this.top + lines, 0, this.count - this.height);
  }

  /** For a line that has not been drawn yet. */
  openAt(line: number): void {
    this.top ||= line;
  }

  motions(): Action[] {
    return motions((lines) => this.scroll(lines), this.page);
  }

  /** For a text beside a list, which has the plain keys. */
  pageKeys(): Action[] {
    return this.motions().filter(({ keys }) => keys === KEYS.pageDown || keys === KEYS.pageUp);
  }

  draw(lines: Line[], size: Size): Line[] {
    // A reader who has paged to the end stays there when the room shrinks.
    const keepsEnd = this.top > 0 && this.isAtEnd && lines.length === this.count;
    Object.assign(this, { height: size.height, count: lines.length });
    this.scroll(keepsEnd ? lines.length : 0);
    return fill(lines.slice(this.top, this.top + size.height), size, { wheel: (steps) => this.scroll(steps) });
  }

  /** For a border: that there is more to read. */
  position(): Line {
    const below = this.count - this.top - this.height;
    return below > 0 ? [span(`↓ ${below} more`, 'warn')] : [];
  }
}
