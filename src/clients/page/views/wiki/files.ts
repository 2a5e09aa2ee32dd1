import { FILE_ADDRESS, LARGEST_WIKI_FILE_BYTES } from '../../../../lib/markdown/wiki.ts';
import { call } from '../../data/api.ts';
import { base64Of, blobOf, saveAs } from '../../data/files.ts';

const shown = new Map<string, Promise<string>>();

export const fileIdOf = (address: string) => new RegExp(`^${FILE_ADDRESS.source}`).exec(address)?.[1];

/** A file takes the token, which an `img` cannot send. An image from elsewhere is never fetched. */
export function showImage(image: HTMLImageElement, address: string): void {
  const id = fileIdOf(address);
  image.removeAttribute('src');
  if (!id) return;
  const source =
    shown.get(id) ??
    call('wiki.download', { id }).then(({ base64, mediaType }) => URL.createObjectURL(blobOf(base64, mediaType)));
  shown.set(id, source);
  source.then(
    (src) => Object.assign(image, { src }),
    ({ message }) => {
      shown.delete(id);
      image.alt += ` (${message})`;
    },
  );
}

export async function saveFile(id: string): Promise<void> {
  const { name, base64 } = await call('wiki.download', { id });
  saveAs(name, blobOf(base64));
}

export async function uploadFile(file: File) {
  return call('wiki.upload', { name: file.name.slice(-200), base64: await base64Of(file, LARGEST_WIKI_FILE_BYTES) });
}
