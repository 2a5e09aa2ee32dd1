import { type Line, type Style, slice, span, widthOf } from './line.ts';

/** Breaks a line at spaces where it can. Nothing is dropped but the one space at each break. */
export function wrap(line: Line, room: number): Line[] {
  const width = Math.max(2, room);
  if (widthOf(line) <= width) return [line];
  const shape = line
    .map(({ cells }) => (typeof cells === 'string' ? cells : cells.map((cell) => cell[0] ?? '\0').join('')))
    .join('');
  const rows: Line[] = [];
  let from = 0;
  while (shape.length - from > width) {
    const space = shape.slice(from, from + width + 1).lastIndexOf(' ');
    const isAtSpace = space > width / 3;
    const length = isAtSpace ? space : width - Number(shape[from + width] === '\0');
    rows.push(slice(line, from, from + length));
    from += length + Number(isAtSpace);
  }
  return [...rows, slice(line, from)];
}

export function paragraphs(text: string, width: number, style: Style = 'plain'): Line[] {
  return text.split('\n').flatMap((line) => wrap([span(line, style)], width));
}

/** Puts `first` before the first line, and `rest` before the others. */
export function hang(lines: Line[], first: Line, rest: Line = [span(' '.repeat(widthOf(first)))]): Line[] {
  return lines.map((line, index) => [...(index === 0 ? first : rest), ...line]);
}

/** Puts as many whole pieces on each line as fit. */
export function flow(pieces: Line[], width: number, between = span('   ')): Line[] {
  const lines: Line[] = [];
  for (const piece of pieces) {
    const last = lines.at(-1);
    if (last && widthOf([...last, between, ...piece]) <= width) last.push(between, ...piece);
    else lines.push(...wrap([...piece], width));
  }
  return lines;
}
