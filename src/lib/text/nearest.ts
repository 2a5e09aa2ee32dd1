import { distance } from 'fastest-levenshtein';

const sorted = (word: string) => [...word].sort().join('');

/** The number of typos between two words. Two swapped letters count as one. */
export function typosBetween(typed: string, known: string): number {
  const [one, other] = [typed.toLowerCase(), known.toLowerCase()];
  const edits = distance(one, other);
  return edits === 2 && sorted(one) === sorted(other) ? 1 : edits;
}

/** The known word that was probably meant, if any is close. */
export function nearestTo(word: string, known: readonly string[]): string | undefined {
  const [best] = known.map((name) => ({ name, typos: typosBetween(word, name) })).sort((a, b) => a.typos - b.typos);
  return best && best.typos <= Math.max(2, best.name.length / 2) ? best.name : undefined;
}

/** What to tell someone who named something that does not exist. */
export function suggest(word: string, known: readonly (string | { name: string })[], whenNone = ''): string {
  if (known.length === 0) return whenNone;
  const names = known.map((one) => (typeof one === 'string' ? one : one.name));
  const nearest = nearestTo(word, names);
  return nearest ? `Did you mean ${nearest}?` : `Use one of: ${names.join(', ')}.`;
}
