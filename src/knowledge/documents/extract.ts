import { zipSync } from 'fflate';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';
import { isOldContainer, isZip, requireUnencrypted, unpack } from './archive.ts';
import { readCsv } from './csv.ts';
import { encrypted, isPlainDocument, LONGEST_TEXT, type Part, requireFormat } from './formats.ts';

/** A document's text, or a refusal that names the file and the reason. */
export async function extract(name: string, bytes: Buffer): Promise<Part[]> {
  const format = requireFormat(name);
  const parts = await partsOf(name, format, bytes).catch((error) => {
    if (error instanceof Refusal) throw error;
    throw /password|encrypt/i.test(messageOf(error))
      ? encrypted(name)
      : new Refusal(
          'invalid',
          `${name} is damaged, or is no ${format} file (${messageOf(error)}). Open it and save it again.`,
        );
  });
  if (format === 'pdf' && parts.every(({ text }) => !text.trim()))
    throw new Refusal('invalid', `${name} has no text, as is usual for a scan. Run it through OCR first.`);
  if (parts.reduce((sum, { text }) => sum + text.length, 0) > LONGEST_TEXT)
    throw new Refusal('invalid', `${name} is over the limit of ${LONGEST_TEXT} characters of text. Split it.`);
  return parts;
}

async function partsOf(name: string, format: string, bytes: Buffer): Promise<Part[]> {
  const asText = () => decodeText(bytes, name).replace(/\r\n?/g, '\n');
  if (isPlainDocument(name)) return [format === 'csv' ? readCsv(asText()) : { text: asText() }];
  if (format === 'pdf') {
    const { extractText, getDocumentProxy } = await import('unpdf');
    const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
    return (await extractText(pdf)).text.map((text, index) => ({ text, place: `page ${index + 1}` }));
  }
  requireUnencrypted(name, bytes);
  if (format === 'pptx') return (await import('./slides.ts')).readSlides(unpack(name, bytes));
  if (format === 'xls' && !isZip(bytes) && !isOldContainer(bytes)) {
    return [(await import('./sheets.ts')).readExport(asText())];
  }
  // Packed again, so that a library unpacks nothing that was not measured.
  const measured = format === 'xls' && !isZip(bytes) ? bytes : zipSync(unpack(name, bytes), { level: 0 });
  if (format !== 'docx') return (await import('./sheets.ts')).readSheets(measured);
  const { value } = await (await import('mammoth')).default.extractRawText({ buffer: Buffer.from(measured) });
  return [{ text: value.replaceAll('\n\n', '\n') }];
}
