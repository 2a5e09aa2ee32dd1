import type { Part } from './formats.ts';

const SEPARATORS = [',', ';', '\t', '|'];
const SAMPLED_LINES = 50;
const MOST_LINES_ABOVE = 10;

/** A table from its header on. Spreadsheets write a `sep=` line above that, and people a title and empty rows. */
export function readCsv(whole: string): Part {
  const lines = whole.split('\n', SAMPLED_LINES);
  const declared = /^"?sep=(.)"?\s*$/i.exec(lines[0] ?? '')?.[1];
  const bare = lines.map((line) => line.replace(/"[^"]*"/g, (quoted) => (quoted === '""' ? '' : 'x')));
  const widthBy = (separator: string) => middleOf(bare.filter(Boolean).map((line) => line.split(separator).length));
  const separator = declared ?? SEPARATORS.reduce((best, one) => (widthBy(one) > widthBy(best) ? one : best));
  const width = widthBy(separator);
  const filled = bare.map((line, at) =>
    at === 0 && declared ? 0 : line.split(separator).filter((cell) => cell.trim()).length,
  );

  // A line above the header has one cell, or fewer than half of the table's, or too few and an empty row below it.
  const isAbove = (count: number, at: number) =>
    count === 0 || (count < width && (count === 1 || count < width / 2 || filled[at + 1] === 0));
  const found = filled.findIndex((count, at) => !isAbove(count, at));
  const skipped = found === -1 || found > MOST_LINES_ABOVE ? Number(declared !== undefined) : found;
  const text = whole.slice(lines.slice(0, skipped).reduce((length, line) => length + line.length + 1, 0));
  return { text, header: lines[skipped]?.slice(0, 300), ...(skipped > 0 && { skipped }) };
}

const middleOf = (numbers: number[]) => numbers.sort((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? 1;
