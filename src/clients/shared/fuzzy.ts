import fuzzysort from 'fuzzysort';

const MOST_MATCHES = 500;

/** The items that fit what was typed, best first. With nothing typed, all of them in their order. */
export function narrow<Item>(items: Item[], typed: string, textOf: (item: Item) => string): Item[] {
  if (!typed.trim()) return items;
  const found = fuzzysort.go(typed, items, { key: textOf, limit: MOST_MATCHES });
  return found.map(({ obj }) => obj);
}
