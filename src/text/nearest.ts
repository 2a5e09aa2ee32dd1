import { closest, distance } from 'fastest-levenshtein';

/** What to tell someone who named something that does not exist. */
export function suggest(word: string, known: readonly string[]): string {
  const nearest = closest(word.toLowerCase(), known);
  const isClose = distance(word.toLowerCase(), nearest) <= Math.max(2, nearest.length / 2);
  return isClose ? `Did you mean ${nearest}?` : `Use one of: ${known.join(', ')}.`;
}
