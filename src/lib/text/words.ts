const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}_]*/gu;
const JOINT = /_+|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
/** Scripts that are written without spaces. Each character counts as a word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
const LONGEST_WORD = 80;

function wordsIn(text: string): string[] {
  return (text.normalize().replace(UNSPACED, ' $& ').match(WORD) ?? []).filter(({ length }) => length <= LONGEST_WORD);
}

/** Code as prose: `readFileSync(path)` becomes `read file sync path`. */
export function asProse(text: string): string {
  return wordsIn(text)
    .map((word) => word.split(JOINT).join(' '))
    .join(' ')
    .toLowerCase();
}

/** For Postgres's full-text search, whose parser would take `a.b` for a host. A name counts whole and in its parts. */
export function searchable(text: string): string {
  const spell = (parts: string[]) => (parts.length > 1 ? `${parts.join('')} ${parts.join(' ')}` : parts[0]);
  return wordsIn(text)
    .map((word) => spell(word.split(JOINT)))
    .join(' ')
    .toLowerCase();
}

/** The lines of a text that have most of a query's words, in their order. */
export function excerptOf(text: string, query: string, most: number): string[] {
  // The start of a word stands in for its stem.
  const starts = asProse(query)
    .split(' ')
    .filter((word) => word.length > 2 || word > 'z')
    .map((word) => word.slice(0, 5));
  const lines = text
    .split('\n')
    .filter((line) => /[\p{L}\p{N}]/u.test(line))
    .map((line, at) => ({ line, at, fit: starts.filter((start) => line.toLowerCase().includes(start)).length }));
  return lines
    .sort((a, b) => b.fit - a.fit)
    .slice(0, most)
    .sort((a, b) => a.at - b.at)
    .map(({ line }) => line.trim().slice(0, 300));
}
