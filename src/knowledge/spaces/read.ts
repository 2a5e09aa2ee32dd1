import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { readersFor } from '../../core/plugins/hooks.ts';
import { confine } from '../../core/projects/confine.ts';
import { realFolder } from '../../core/projects/find.ts';
import type { Project } from '../../core/projects/tables.ts';
import { Refusal } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';
import { megabytes } from '../../lib/text/quantities.ts';
import { isDocument, isPackedDocument, LARGEST_DOCUMENT_BYTES, LONGEST_TEXT, readerFor } from '../documents/formats.ts';
import type { SearchContext } from '../search/indexer.ts';

export const documentView = z.object({
  isText: z.boolean().describe('Whether this is the file itself, which can be edited, and not text taken out of it'),
  parts: z.array(
    z.object({
      place: z.string().nullable().describe('A page, a slide or a sheet'),
      firstLine: z.int().describe('The number that a hit has for the first line of the text'),
      text: z.string(),
    }),
  ),
});

/** A file of a space, with the places and lines that its hits name. */
export async function readFromSpace(
  context: SearchContext,
  space: Project,
  name: string,
): Promise<z.infer<typeof documentView>> {
  const { file, size } = confine(context, realFolder(space.path), name);
  const readers = await readersFor(context, space);
  const isText = !readerFor(name, readers) && !isPackedDocument(name);
  const largest = isText ? 4 * LONGEST_TEXT : LARGEST_DOCUMENT_BYTES;
  if (size > largest) throw new Refusal('invalid', `${name} is over the limit of ${megabytes(largest)}. Split it.`);
  if (isText) {
    const bytes = await readFile(file);
    if (!isDocument(name) && bytes.includes(0)) throw new Refusal('invalid', `${name} is not text.`);
    return { isText, parts: [{ place: null, firstLine: 1, text: decodeText(bytes, name).replace(/\r\n?/g, '\n') }] };
  }
  const parts = await context.indexer.call('extract', { name, path: file, readers });
  return {
    isText,
    parts: parts.map(({ place = null, skipped = 0, text }) => ({ place, firstLine: skipped + 1, text })),
  };
}
