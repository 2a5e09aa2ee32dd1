import fuzzysort from 'fuzzysort';

/** The items that fit what was typed, best first. With nothing typed, all of them in their order. */
export function narrow<Item>(items: Item[], typed: string, textOf: (item: Item) => string): Item[] {
  const name = typed.trim().toLowerCase();
  if (!name) return items;
  // A long path scores low, even if it ends in the very name.
  const isNamed = (text: string) => `/${text.toLowerCase()}`.endsWith(`/${name}`);
  const found = fuzzysort.go(typed, items, { key: textOf });
  return [true, false].flatMap((wanted) =>
    found.filter(({ target }) => isNamed(target) === wanted).map(({ obj }) => obj),
  );
}
