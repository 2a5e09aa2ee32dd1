import { oneLine } from '../../text/printable.ts';

type Painter = (text: string) => string;

export type Cell = string | [text: string, paint: Painter];

export interface Column {
  title: string;
  /** A column that may be cut to fit the terminal never gets narrower than this. */
  shrinksTo?: number;
}

const GAP = '  ';
const LONGEST_CELL = 400;
const ONE_COLUMN_EACH = /^[ -~\u00a1-\u024f…·⏎]*$/;

/** Aligned columns. Cells may hold any text. They are cut only on a terminal. */
export async function renderTable(columns: Column[], rows: Cell[][], paintTitle: Painter): Promise<string> {
  const cells = [columns.map(({ title }): Cell => [title, paintTitle]), ...rows].map((row) =>
    row.map((cell) => ({
      text: oneLine((typeof cell === 'string' ? cell : cell[0]).slice(0, LONGEST_CELL)),
      paint: typeof cell === 'string' ? String : cell[1],
    })),
  );
  // Loading the library takes longer than listing a thousand jobs, and most tables do not need it.
  const isSimple = cells.every((row) => row.every(({ text }) => ONE_COLUMN_EACH.test(text)));
  const widthOf = isSimple ? (text: string) => text.length : (await import('string-width')).default;
  const natural = columns.map((_, index) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[index]?.text ?? '')), 0),
  );
  const widths = fit(columns, natural, process.stdout.columns || Number.POSITIVE_INFINITY);
  const lines = cells.map((row) =>
    row.map(({ text, paint }, index) => {
      const width = widths[index] ?? 0;
      const shown = cut(text, width, widthOf);
      return paint(shown) + ' '.repeat(width - widthOf(shown));
    }),
  );
  return lines.map((line) => line.join(GAP).trimEnd()).join('\n');
}

/** Takes from whichever column has the most to spare, until the table fits. */
function fit(columns: Column[], natural: number[], room: number): number[] {
  const widths = [...natural];
  for (let excess = widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) - room; excess > 0; excess--) {
    const spare = widths.map((width, index) => width - (columns[index]?.shrinksTo ?? width));
    const index = spare.indexOf(Math.max(...spare));
    if ((spare[index] ?? 0) <= 0) break;
    widths[index] = (widths[index] ?? 0) - 1;
  }
  return widths;
}

function cut(text: string, width: number, widthOf: (text: string) => number): string {
  if (widthOf(text) <= width) return text;
  const characters = Array.from(text).slice(0, width);
  while (widthOf(characters.join('')) >= width) characters.pop();
  return `${characters.join('')}…`;
}
