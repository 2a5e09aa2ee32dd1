/** The parser's time grows with the square of a paragraph's length, and its depth with each nested mark. */
const LONGEST_PARAGRAPH = 4000;
const TOO_NESTED = /^[\s>*+\d.)-]{60}(?<![\s-]{50})/m;

/** Whether a text is better shown as it is than given to the parser. */
export function isRisky(text: string): boolean {
  return (
    TOO_NESTED.test(text) ||
    text.split(/\n(?:\s*\n|(?= *(?:[-*|]|\d+\.) ))/).some((paragraph) => paragraph.length > LONGEST_PARAGRAPH)
  );
}
