import { read, utils, type WorkSheet } from '@e965/xlsx';
import type { Part } from './formats.ts';

/** A line for each row, so that a line's number is its row's. Cells are as the sheet shows them. */
export function readSheets(bytes: Uint8Array): Part[] {
  const { SheetNames, Sheets } = read(bytes, {
    dense: true,
    cellFormula: false,
    cellHTML: false,
    dateNF: 'yyyy-mm-dd',
  });
  return SheetNames.map((name) => {
    const rows: WorkSheet['!data'] = Sheets[name]?.['!data'] ?? [];
    const lines = Array.from(rows, (cells) =>
      Array.from(cells ?? [], (cell) => (cell ? utils.format_cell(cell).replace(/\s+/g, ' ') : ''))
        .join(' | ')
        .replace(/(?<![ |])[ |]+$/, ''),
    );
    return {
      place: `sheet ${name}`,
      text: lines.join('\n'),
      header: lines.find((line) => line.includes(' | '))?.slice(0, 300),
    };
  });
}
