import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { z } from 'zod';
import { inputs } from '../../core/api/operation.ts';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';
import { saveFile } from '../../system/home/durable.ts';
import { LARGEST_ATTACHMENT_BYTES, MEDIA_TYPES, MOST_ATTACHMENTS } from './limits.ts';

export interface Attachment {
  path: string;
  mediaType: string;
}

export const attachInput = z
  .array(inputs.folder)
  .max(MOST_ATTACHMENTS, `A message takes at most ${MOST_ATTACHMENTS} attachments.`)
  .default([])
  .describe('Absolute paths of files');

export const isImage = ({ mediaType }: Attachment) => mediaType.startsWith('image/');
export const isText = ({ mediaType }: Attachment) => /^text\/|json$/.test(mediaType);

export function namesImage(path: string): boolean {
  return isImage({ path, mediaType: mediaTypeOf(path) ?? '' });
}

/** Copies files into `folder`, so that a job still has them when it starts much later. One that is refused stops all. */
export async function keepFiles(paths: string[], folder: string): Promise<Attachment[]> {
  const files = paths.map((path) => ({ path, bytes: readAttachment(path) }));
  for (const { path, bytes } of files) await requireFitting(path, bytes);
  return files.map(({ path, bytes }) => store(folder, path, bytes));
}

export async function keepBytes(name: string, bytes: Buffer, folder: string): Promise<Attachment> {
  await requireFitting(name, bytes);
  return store(folder, name, bytes);
}

/** Each has a folder of its own, so that it keeps its name. */
function store(folder: string, name: string, bytes: Buffer): Attachment {
  const own = join(folder, newId());
  mkdirSync(own, { recursive: true, mode: 0o700 });
  const path = join(own, basename(name));
  saveFile(path, bytes);
  return { path, mediaType: mediaTypeOf(name) ?? '' };
}

function readAttachment(path: string): Buffer {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile())
    throw new Refusal(
      'missing',
      found ? `${path} is a folder. Attach its files one by one.` : `There is no file ${path}.`,
    );
  if (found.size > LARGEST_ATTACHMENT_BYTES)
    throw new Refusal('invalid', `${path} is over the limit of 10 MB. Make it smaller.`);
  return readFileSync(path);
}

async function requireFitting(path: string, bytes: Buffer): Promise<void> {
  const mediaType = mediaTypeOf(path);
  if (!mediaType)
    throw new Refusal(
      'invalid',
      `${path} cannot be attached. These can: ${Object.keys(MEDIA_TYPES).join(', ')}. For a file of the project, write @path.`,
    );
  const found = await (await import('file-type')).fileTypeFromBuffer(bytes);
  const mismatch = () =>
    new Refusal(
      'invalid',
      `${path} is not what its name says: it holds ${found ? `${found.ext} data` : 'something else'}. Rename or convert it.`,
    );
  if (!isText({ path, mediaType })) {
    if (found?.mime.replace('apng', 'png') !== mediaType) throw mismatch();
    return;
  }
  // Text has no signature, and may well begin like some format's: "BM", "MZ", "<?xml".
  if (found && (bytes.includes(0) || Object.values(MEDIA_TYPES).includes(found.mime))) throw mismatch();
  if (decodeText(bytes, path).includes('\0')) throw mismatch();
}

function mediaTypeOf(path: string): string | undefined {
  const extension = extname(path).slice(1).toLowerCase();
  return Object.hasOwn(MEDIA_TYPES, extension) ? MEDIA_TYPES[extension] : undefined;
}
