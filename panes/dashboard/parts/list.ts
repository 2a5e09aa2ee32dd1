import { box, fill, inside } from '../text/layout.ts';
import { addTarget, fit, type Line, restyle, type Size, span } from '../text/line.ts';
import type { Action } from '../ui.ts';
import { clamp, motions } from './navigation.ts';

/** Rows of one line each, with a cursor. Only those in sight are drawn. */
export class List<Item> {
  items: Item[] = [];
  index = 0;
  private top = 0;
  private page = 1;

  get current(): Item | undefined {
    return this.items[this.index];
  }

  /** The cursor stays on its item, wherever that is now. */
  replace(items: Item[], keyOf: (item: Item) => string): void {
    const { current } = this;
    const found =
      items === this.items || current === undefined ? -1 : items.findIndex((item) => keyOf(item) === keyOf(current));
    this.items = items;
    this.index = found === -1 ? clamp(this.index, 0, items.length - 1) : found;
  }

  /** Takes new items, with the cursor on the one that is wanted, or else on the first. */
  select(items: Item[], isWanted: (item: Item) => unknown): void {
    this.items = items;
    this.index = Math.max(0, items.findIndex(isWanted));
  }

  /** The cursor's position, to show in a border. */
  position(): Line {
    return [span(`${this.index + 1} of ${this.items.length}`, 'faint')];
  }

  move(steps: number): void {
    this.index = clamp(this.index + steps, 0, this.items.length - 1);
  }

  motions(): Action[] {
    return motions((steps) => this.move(steps), this.page);
  }

  /** In a box with a title and the cursor's position. */
  drawBoxed(size: Size, title: string, row: (item: Item, width: number) => Line): Line[] {
    const lines = this.draw(inside(size), (item) => row(item, inside(size).width));
    return box(lines, size, { title: [span(title, 'strong')], corner: this.position() });
  }

  /** `onPress` is for a click, and is told whether the row was selected already. */
  draw(size: Size, row: (item: Item) => Line, onPress?: (item: Item, wasCurrent: boolean) => unknown): Line[] {
    this.page = size.height;
    this.move(0);
    this.top = clamp(clamp(this.top, this.index - size.height + 1, this.index), 0, this.items.length - size.height);
    const lines = this.items.slice(this.top, this.top + size.height).map((item, offset) => {
      const index = this.top + offset;
      const isCurrent = index === this.index;
      const line = fit(row(item), size.width);
      const press = () => {
        this.index = index;
        return onPress?.(item, isCurrent);
      };
      return addTarget(isCurrent ? restyle(line, 'selected') : line, { press });
    });
    return fill(lines, size, { wheel: (steps) => this.move(Math.sign(steps)) });
  }
}
