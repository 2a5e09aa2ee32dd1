import { fill } from '../text/layout.ts';
import { addTarget, fit, type Line, type Size } from '../text/line.ts';
import type { Action } from '../ui.ts';
import { clamp, motions } from './navigation.ts';
import { Viewport } from './viewport.ts';

/** A viewport with a cursor on one item. A step moves the cursor; a page or the wheel moves the text, which takes it along. */
export class CursorViewport {
  cursor = 0;
  private readonly viewport = new Viewport();
  private count = 0;
  private hasScrolled = false;

  motions(): Action[] {
    const page = Math.max(2, this.viewport.height - 1);
    return motions((steps) => (Math.abs(steps) >= page ? this.turnPage(steps) : this.step(steps)), page);
  }

  /** Puts an item at the top, as far as the text allows. */
  jumpTo(index: number): void {
    this.cursor = index;
    this.hasScrolled = false;
    this.viewport.jumpTo(index);
  }

  draw(count: number, size: Size, linesOf: (index: number, isCurrent: boolean) => Line[]): Line[] {
    const { viewport } = this;
    this.count = count;
    this.cursor = clamp(this.cursor, 0, count - 1);
    const content = {
      count,
      linesOf: (index: number) =>
        linesOf(index, index === this.cursor).map((line) =>
          addTarget(fit(line, size.width), { press: () => (this.cursor = index) }),
        ),
    };
    let lines = viewport.draw(content, size.height);
    // The viewport lays out one line more than it shows, so its last item may be partly out of sight.
    const last = Math.max(viewport.index, viewport.lastIndex - Number(viewport.hasMore));
    const isBelow = this.cursor > last;
    if (isBelow || this.cursor < viewport.index) {
      if (this.hasScrolled) this.cursor = clamp(this.cursor, viewport.index, last);
      else viewport.jumpTo(this.cursor);
      if (!this.hasScrolled && isBelow) viewport.scroll(Math.min(0, content.linesOf(this.cursor).length - size.height));
      lines = viewport.draw(content, size.height);
    }
    return fill(lines, size, { wheel: (steps) => this.scroll(steps) });
  }

  private step(steps: number): void {
    this.cursor = clamp(this.cursor + steps, 0, this.count - 1);
    this.hasScrolled = false;
  }

  private turnPage(lines: number): void {
    this.step(lines);
    this.scroll(lines);
  }

  private scroll(lines: number): void {
    this.hasScrolled = true;
    this.viewport.scroll(lines);
  }
}
