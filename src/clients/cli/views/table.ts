import { oneLine } from '../../../lib/text/visible.ts';
import type { Session } from '../session.ts';

type Painter = (text: string) => string;

export type Cell = string | [text: string, paint: Painter];

/** A title alone is a column that is never cut. One that may be cut to fit the terminal never gets narrower than `shrinksTo`. */
type Column = string | { title: string; shrinksTo?: number };

const GAP = '  ';
const LONGEST_CELL = 400;
const NOT_PLAIN = /[^ -~\u00a1-\u024f…·⏎│▒\u2581-\u258f]/;

/** A command's result as a table, or `whenEmpty` if that has no rows. */
export function printTable(session: Session, data: unknown, columns: Column[], rows: Cell[][], whenEmpty: string) {
  return session.print(data, () => (rows.length > 0 ? renderTable(columns, rows, session.paint.dim) : whenEmpty));
}

/** Aligned columns. Cells may hold any text. They are cut only on a terminal. */
export async function renderTable(columns: Column[], body: Cell[][], paintTitle: Painter): Promise<string> {
  const rows = [
    columns.map((column): Cell => [typeof column === 'string' ? column : column.title, paintTitle]),
    ...body,
  ];
  // Most tables are plain text, and loading the library that measures the rest takes longer than a thousand rows.
  let isPlain = true;
  const texts = rows.map((row) =>
    row.map((cell) => {
      const text = (typeof cell === 'string' ? cell : cell[0]).slice(0, LONGEST_CELL);
      if (!NOT_PLAIN.test(text)) return text;
      const safe = oneLine(text);
      isPlain &&= !NOT_PLAIN.test(safe);
      return safe;
    }),
  );
  const widthOf = isPlain ? (text: string) => text.length : (await import('../local/width.ts')).widthOf;
  const natural = columns.map((_, index) =>
    texts.reduce((widest, row) => Math.max(widest, widthOf(row[index] ?? '')), 0),
  );
  const widths = fit(columns, natural, process.stdout.columns || Number.POSITIVE_INFINITY);
  const renderCell = (text: string, width: number, cell: Cell | undefined) => {
    const shown = widthOf(text) > width ? cut(text, width, widthOf) : text;
    return (typeof cell === 'object' ? cell[1](shown) : shown) + ' '.repeat(width - widthOf(shown));
  };
  return texts
    .map((row, at) =>
      row
        .map((text, index) => renderCell(text, widths[index] ?? 0, rows[at]?.[index]))
        .join(GAP)
        .trimEnd(),
    )
    .join('\n');
}

/** Takes from whichever column has the most to spare, until the table fits. */
function fit(columns: Column[], natural: number[], room: number): number[] {
  const widths = [...natural];
  const narrowest = columns.map((column) => (typeof column === 'string' ? undefined : column.shrinksTo));
  for (let excess = widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) - room; excess > 0; excess--) {
    const spare = widths.map((width, index) => width - (narrowest[index] ?? width));
    const index = spare.indexOf(Math.max(...spare));
    if ((spare[index] ?? 0) <= 0) break;
    widths[index] = (widths[index] ?? 0) - 1;
  }
  return widths;
}

function cut(text: string, width: number, widthOf: (text: string) => number): string {
  const characters = Array.from(text).slice(0, width);
  while (widthOf(characters.join('')) >= width) characters.pop();
  return `${characters.join('')}…`;
}
