import type { Mouse } from './terminal/input.ts';
import { type Line, slice, type Target } from './text/line.ts';

const WHEEL_LINES = 3;

/** Gives mouse events to whatever the last frame drew under the pointer. */
export class Pointer {
  private held: { target: Target; x: number } | undefined;

  act({ action, x, y }: Mouse, frame: Line[]): unknown {
    const { targets = [] } = slice(frame[y] ?? [], x, x + 1).find(({ cells }) => cells.length > 0) ?? {};
    const target: Target = Object.assign({}, ...targets.toReversed());
    const { held } = this;
    if (action === 'wheel-up' || action === 'wheel-down')
      return target.wheel?.(action === 'wheel-up' ? -WHEEL_LINES : WHEEL_LINES);
    if (action === 'press') {
      this.held = { target, x };
      return target.press?.();
    }
    if (action === 'drag') {
      target.over?.();
      return held?.target.drag?.(x - held.x);
    }
    this.held = undefined;
    return held?.target.release?.();
  }
}
