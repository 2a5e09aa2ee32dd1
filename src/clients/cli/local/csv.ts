import { stringify } from 'csv-stringify/sync';

/** A cell that a spreadsheet would take for a formula gets a leading apostrophe. */
export function toCsv(rows: object[], columns: string[]): string {
  return stringify(rows, { header: true, columns, escape_formulas: true, cast: { boolean: String } });
}
