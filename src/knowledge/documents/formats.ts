import { Refusal } from '../../lib/refusal.ts';

const PLAIN = ['md', 'txt', 'csv', 'json', 'log'];
const FORMATS = [...PLAIN, 'pdf', 'docx', 'pptx', 'xlsx', 'xlsm', 'xls', 'ods'];
/** Old formats that no kept library reads, and what to save them as. */
const TOO_OLD: Record<string, string> = { doc: 'docx', ppt: 'pptx' };

export const LARGEST_DOCUMENT_BYTES = 100_000_000;
/** With its encoding, this is what fits a request. */
export const LARGEST_UPLOAD_BYTES = 25_000_000;
export const LARGEST_UNPACKED_BYTES = 200_000_000;
export const LONGEST_TEXT = 10_000_000;

/** A page, a slide or a sheet; or the whole of a file that has only lines. */
export interface Part {
  text: string;
  place?: string;
  /** A table's first row, which each of its passages needs. */
  header?: string;
  /** How many lines of the file come before the text. */
  skipped?: number;
}

export const formatOf = (name: string) => /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? '';
export const isPlainDocument = (name: string) => PLAIN.includes(formatOf(name));
export const isDocument = (name: string) => [...FORMATS, ...Object.keys(TOO_OLD)].includes(formatOf(name));
/** Its text has to be taken out of it. */
export const isPackedDocument = (name: string) => isDocument(name) && !isPlainDocument(name);

export function requireFormat(name: string): string {
  const format = formatOf(name);
  if (FORMATS.includes(format)) return format;
  throw new Refusal(
    'invalid',
    Object.hasOwn(TOO_OLD, format)
      ? `${name} is in the old .${format} format, which cannot be read. Save it as .${TOO_OLD[format]}.`
      : `${name} is of no type that a space takes. These are: ${FORMATS.join(', ')}.`,
  );
}

export const encrypted = (name: string) =>
  new Refusal('invalid', `${name} is encrypted. Save a copy without the password.`);

/** By extension, the module of the plugin that reads it. */
export type Readers = Record<string, string>;

export const readerFor = (name: string, readers: Readers) =>
  Object.hasOwn(readers, formatOf(name)) ? readers[formatOf(name)] : undefined;
