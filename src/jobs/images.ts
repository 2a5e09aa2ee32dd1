import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Image } from '../engines/contract.ts';
import { Refusal } from '../refusal.ts';

export const MOST_IMAGES = 10;
const LARGEST_IMAGE_BYTES = 10 * 1024 * 1024;
const MEDIA_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** Copies images into `folder`, so that a job still has them when it starts much later. */
export async function keepImages(paths: string[], folder: string): Promise<Image[]> {
  const images = await Promise.all(paths.map(readImage));
  if (images.length > 0) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return images.map(({ bytes, ext, mime }, index) => {
    const path = join(folder, `${index + 1}.${ext}`);
    writeFileSync(path, bytes);
    return { path, mediaType: mime };
  });
}

async function readImage(path: string) {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new Refusal('missing', `There is no file ${path}.`);
  if (found.size > LARGEST_IMAGE_BYTES)
    throw new Refusal('invalid', `${path} is over the limit of 10 MB. Scale it down.`);
  const bytes = readFileSync(path);
  const type = await (await import('file-type')).fileTypeFromBuffer(bytes);
  if (type && MEDIA_TYPES.includes(type.mime)) return { bytes, ...type };
  throw new Refusal('invalid', `${path} is no PNG, JPEG, GIF or WebP image. For other files, name them in the brief.`);
}
