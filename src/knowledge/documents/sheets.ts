import { type CellValue, formatValue, fromHtml, read, type Sheet } from 'hucre';
import { readCsv } from './csv.ts';
import type { Part } from './formats.ts';

/** A line for each row, so that a line's number is its row's. Cells are as the sheet shows them. */
export async function readSheets(bytes: Uint8Array): Promise<Part[]> {
  return (await read(bytes, { readStyles: true })).sheets.map(partOf);
}

/** Many programs export a web page or a plain table under the name .xls. */
export function readExport(text: string): Part {
  return /<table\b/i.test(text) ? partOf(fromHtml(text)) : readCsv(text);
}

function partOf({ name, rows, cells }: Sheet): Part {
  const lines = Array.from(rows, (values, row) =>
    Array.from(values ?? [], (value, column) =>
      show(value, cells?.get(`${row},${column}`)?.style?.numFmt).replace(/\s+/g, ' '),
    )
      .join(' | ')
      .replace(/(?<![ |])[ |]+$/, ''),
  );
  return {
    place: `sheet ${name}`,
    text: lines.join('\n'),
    header: lines.find((line) => line.includes(' | '))?.slice(0, 300),
  };
}

function show(value: CellValue | undefined, format = 'General'): string {
  if (value instanceof Date)
    return value
      .toISOString()
      .replace(/T00:00:00.000Z|:00.000Z|\.\d+Z/, '')
      .replace('T', ' ');
  if (typeof value !== 'number') return String(value ?? '');
  // A spreadsheet shows no more digits than this, which hides the noise of binary fractions.
  return format === 'General' ? String(Number(value.toPrecision(15))) : formatValue(value, format);
}
