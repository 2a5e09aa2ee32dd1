/** A parser's time grows with a paragraph's length times its marks and lines, and its depth with each nested mark. */
const MOST_WORK = 4000 ** 2;
const LONGEST_PARAGRAPH = 20_000;
const TOO_NESTED = /^[\s>*+\d.)-]{60}(?<![\s-]{50})/m;
/** A line that ends the paragraph before it: an empty one, a heading, an item or a table's row. */
const NEW_BLOCK = /^[\s>]*(?:$|(?:[-*+|]|#{1,6}|\d+[.)]) )/;
const FENCE = /^( {0,12})(`{3,}(?=[^`]*$)|~{3,})/;

/** The text with each block that would stall the parser turned into a code block. The rest stays as it is. */
export function withSlowBlocksAsCode(text: string): string {
  const blocks: { lines: string[]; isCode: boolean }[] = [];
  let fence: { indent: string; marks: string } | undefined;
  for (const line of text.split('\n')) {
    const [opening, indent = '', marks = ''] = FENCE.exec(line) ?? [];
    // A fence within an item ends with that item.
    if (fence && !opening && line.trim() && !line.startsWith(fence.indent)) fence = undefined;
    const last = blocks.at(-1);
    if (last && (fence || !(last.isCode || opening || NEW_BLOCK.test(line)))) last.lines.push(line);
    else blocks.push({ lines: [line], isCode: Boolean(opening) });
    if (!fence) fence = opening ? { indent, marks } : undefined;
    else if (marks.startsWith(fence.marks) && line.trimEnd() === opening) fence = undefined;
  }
  return blocks
    .map(({ lines, isCode }) => {
      const block = lines.join('\n');
      return !isCode && isSlow(block) ? asCode(block) : block;
    })
    .join('\n');
}

function isSlow(block: string): boolean {
  return (
    block.length > LONGEST_PARAGRAPH ||
    TOO_NESTED.test(block) ||
    (block.match(/[*_~`[\]<&\\|\n]/g)?.length ?? 0) * block.length > MOST_WORK
  );
}

function asCode(block: string): string {
  const longest = (block.match(/^ *~+/gm) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '~'.repeat(longest + 1);
  return `\n${fence}\n${block.replace(/^\n/, '')}\n${fence}`;
}
