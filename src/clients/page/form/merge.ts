import type { Values } from './drafts.ts';

/** Whatever the order of their keys. */
export function isSame(one: unknown, other: unknown): boolean {
  if (typeof one !== 'object' || typeof other !== 'object' || !one || !other) return one === other;
  return differences(one as Values, other as Values).length === 0;
}

export function differences(one: Values, other: Values): string[] {
  return Object.keys({ ...one, ...other }).filter((name) => !isSame(one[name], other[name]));
}

/**
 * Brings what is stored now into an edit, field by field. A field that both sides have changed keeps its old base, and
 * so stays a conflict until the person settles it.
 */
export function merge(base: Values, mine: Values, stored: Values): { base: Values; values: Values } {
  const settled = differences(base, stored).filter(
    (name) => isSame(mine[name], base[name]) || isSame(mine[name], stored[name]),
  );
  const taken = Object.fromEntries(settled.map((name) => [name, stored[name]]));
  return { base: { ...base, ...taken }, values: { ...mine, ...taken } };
}
