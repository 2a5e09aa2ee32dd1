import type { CodeSymbol } from './outline.ts';

export interface Chunk {
  startLine: number;
  endLine: number;
  text: string;
  /** The symbols that begin in it, or else the one that it lies within. */
  names: string[];
  defines: string[];
}

/** About what the model reads of one text. */
const LONGEST = 1200;
/** Shorter neighbours share a chunk. */
const SHORTEST = 300;
const MOST_NAMES = 50;
const ABOVE_A_SYMBOL = /^\s*(\/\/|\/?\*|#|@)/;

/** Cuts a text where its symbols or headings begin, and what is still too long at a blank line. */
export function cutUp(text: string, symbols: CodeSymbol[]): Chunk[] {
  const lines = text.split('\n');
  const starts = new Set(symbols.map((symbol) => topOf(symbol, lines)));
  const spans: [from: number, to: number][] = [];
  let [from, size] = [0, 0];
  for (const [at, line] of lines.entries()) {
    const isPause = size > 0.7 * LONGEST && !line.trim();
    if (size > 0 && (size + line.length > LONGEST || isPause || (starts.has(at) && size >= SHORTEST))) {
      spans.push([from, at]);
      [from, size] = [at, 0];
    }
    size += line.length + 1;
  }
  return [...spans, [from, lines.length] as const].flatMap(([first, end]) => chunksOf(lines, first, end, symbols));
}

/** The comments and decorators above a symbol belong to it. */
function topOf({ startLine, kind }: CodeSymbol, lines: string[]): number {
  let top = startLine - 1;
  while (kind !== 'heading' && ABOVE_A_SYMBOL.test(lines[top - 1] ?? '')) top--;
  return top;
}

function chunksOf(lines: string[], first: number, end: number, symbols: CodeSymbol[]): Chunk[] {
  const own = lines.slice(first, end);
  const [startLine, endLine] = [
    first + own.findIndex((line) => line.trim()) + 1,
    first + own.findLastIndex((line) => line.trim()) + 1,
  ];
  if (startLine === first) return [];
  const defines = symbols
    .filter((one) => one.startLine >= startLine && one.startLine <= endLine)
    .slice(0, MOST_NAMES)
    .map(({ name }) => name);
  const within = symbols.findLast((one) => one.startLine < startLine && one.endLine >= startLine);
  const names = defines.length > 0 || !within ? defines : [within.name];
  // Only a single line can still be too long.
  const pieces =
    lines
      .slice(startLine - 1, endLine)
      .join('\n')
      .match(new RegExp(`.{1,${LONGEST}}(?:\\s|$)|.{1,${LONGEST}}`, 'gsu')) ?? [];
  return pieces.map((piece) => ({ startLine, endLine, text: piece, names, defines }));
}

/** A Markdown file's headings, as its symbols. */
export function headingsIn(text: string): CodeSymbol[] {
  const lines = text.split('\n');
  let isInBlock = false;
  const found = lines.flatMap((line, at) => {
    if (/^\s*(```|~~~)/.test(line)) isInBlock = !isInBlock;
    const [, marks = '', name] = (!isInBlock && /^(#{1,6}) +(.{1,200})/.exec(line)) || [];
    return name ? { name: name.trim(), kind: 'heading', startLine: at + 1, depth: marks.length - 1 } : [];
  });
  return found.map((one, at) => ({ ...one, endLine: (found[at + 1]?.startLine ?? lines.length + 1) - 1 }));
}
