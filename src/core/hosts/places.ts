// A run is prepared with this machine's paths. These put another machine's in their place.

/** Each is a folder or file here, and the same one there. */
export type Places = [here: string, there: string][];

/** Their values are words for the agent or the person, in which a path of the checkout stays as it was typed. */
const TEXTS = new Set(['prompt', 'reference', 'instructions', 'title', 'text', 'description']);

/**
 * `own` are folders that muxcrew names in its own words too, so they change wherever they stand. `others` change only
 * at the start of a value. The longest match counts.
 */
export function withPlaces<Value>(value: Value, own: Places, others: Places = []): Value {
  const longestFirst = (places: Places) => places.toSorted(([one], [other]) => other.length - one.length);
  const [anywhere, atStart] = [new Map(longestFirst(own)), longestFirst([...others, ...own])];
  const escaped = [...anywhere.keys()].map((here) => here.replace(/[^\w/]/g, '\\$&'));
  const pattern = new RegExp(`(?:${escaped.join('|')})(?![\\w-])`, 'g');
  const inText = (text: string) =>
    own.length > 0 ? text.replace(pattern, (here) => anywhere.get(here) ?? here) : text;
  return JSON.parse(JSON.stringify(value), (key, found) => {
    if (typeof found !== 'string') return found;
    const place = TEXTS.has(key) ? undefined : atStart.find(([here]) => found === here || found.startsWith(`${here}/`));
    return place ? place[1] + inText(found.slice(place[0].length)) : inText(found);
  });
}
