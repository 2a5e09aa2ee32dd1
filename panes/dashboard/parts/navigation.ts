import { KEYS, type Key } from '../keys.ts';
import type { Action } from '../ui.ts';

const ALL = Number.POSITIVE_INFINITY;

/** The keys that move through a list or a text. `page` is how many steps fill the screen. */
export function motions(move: (steps: number) => unknown, page: number): Action[] {
  const ways: [Key[], string, number][] = [
    [KEYS.down, 'Down', 1],
    [KEYS.up, 'Up', -1],
    [KEYS.pageDown, 'A page down', page],
    [KEYS.pageUp, 'A page up', -page],
    [KEYS.top, 'To the top', -ALL],
    [KEYS.end, 'To the end', ALL],
  ];
  return ways.map(([keys, label, steps]) => ({ keys, label, isMotion: true, run: () => move(steps) }));
}

export function sideways(move: (step: number) => unknown, what: string, hint?: string): Action[] {
  return [
    { keys: [...KEYS.next, ...KEYS.right], label: `Next ${what}`, hint, isMotion: true, run: () => move(1) },
    { keys: [...KEYS.previous, ...KEYS.left], label: `Previous ${what}`, isMotion: true, run: () => move(-1) },
  ];
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(value, highest));
}

/** The item that is `step` on from `current`, going round at the ends. */
export function cycle<Item>(items: readonly Item[], current: Item, step: number): Item {
  return items.at((items.indexOf(current) + step) % items.length) as Item;
}
