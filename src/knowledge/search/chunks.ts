import type { CodeSymbol } from './code/outline.ts';

export interface Chunk {
  startLine: number;
  endLine: number;
  text: string;
  /** The symbols that begin in it, or else the one that it lies within. */
  names: string[];
  defines: string[];
}

interface Outlined {
  lines: string[];
  symbols: CodeSymbol[];
  /** For each line, the symbols that begin on it. */
  namesAt: string[][];
}

/** About what the model reads of one text. */
const LONGEST = 1200;
/** Shorter neighbours share a chunk. */
const SHORTEST = 300;
const MOST_NAMES = 50;
const ABOVE_A_SYMBOL = /^\s*(\/\/|\/?\*|#|@)/;

/** Cuts a text where its symbols or headings begin, and what is still too long at a blank line. */
export function splitIntoChunks(text: string, symbols: CodeSymbol[]): Chunk[] {
  const lines = text.split('\n');
  const starts = new Set(topsOf(symbols, lines));
  const namesAt = lines.map((): string[] => []);
  for (const { startLine, name } of symbols) namesAt[startLine - 1]?.push(name);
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
  return [...spans, [from, lines.length] as const].flatMap(([first, end]) =>
    chunksOf({ lines, symbols, namesAt }, first, end),
  );
}

/** The comments and decorators above a symbol belong to it. */
function topsOf(symbols: CodeSymbol[], lines: string[]): number[] {
  const tops = [0];
  for (const [at, line] of lines.entries()) tops.push(ABOVE_A_SYMBOL.test(line) ? (tops[at] ?? at) : at + 1);
  return symbols.map(({ startLine, kind }) => (kind === 'heading' ? undefined : tops[startLine - 1]) ?? startLine - 1);
}

function chunksOf({ lines, symbols, namesAt }: Outlined, first: number, end: number): Chunk[] {
  const own = lines.slice(first, end);
  const startLine = first + own.findIndex((line) => line.trim()) + 1;
  const endLine = first + own.findLastIndex((line) => line.trim()) + 1;
  if (startLine === first) return [];
  const defines = namesAt
    .slice(startLine - 1, endLine)
    .flat()
    .slice(0, MOST_NAMES);
  const within =
    defines.length === 0 && symbols.findLast((one) => one.startLine < startLine && one.endLine >= startLine);
  const names = within ? [within.name] : defines;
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
