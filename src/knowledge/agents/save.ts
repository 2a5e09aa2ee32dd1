import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal } from '../../lib/refusal.ts';
import { saveFile } from '../../system/home/durable.ts';
import { refuseCredentials } from './credentials.ts';
import { type Contents, type ItemKind, isSameName, LARGEST_FILE_BYTES, type Named, toEntry } from './library.ts';

/** `path` is the file that has the name, if one does. */
export function requireFreeName(noun: string, name: string, path: string | undefined): void {
  if (path)
    throw new Refusal('conflict', `${path} has that name. To change it: muxcrew ${noun} edit ${name}`, {
      name: `${path} has this name. Choose another.`,
    });
}

/** Writes only what would load, and would neither hide nor disable one of the `others`. */
export async function saveTo<Item extends { name: string }>(
  kind: ItemKind<Item>,
  path: string,
  text: string,
  others: Contents<Named>,
): Promise<Item> {
  const item = await readValid(kind, path, text, others).catch((error) => {
    throw error instanceof Refusal ? new Refusal(error.code, error.message, { text: error.message }) : error;
  });
  mkdirSync(dirname(path), { recursive: true });
  saveFile(path, text);
  return item;
}

async function readValid<Item extends { name: string }>(
  kind: ItemKind<Item>,
  path: string,
  text: string,
  { items, faults }: Contents<Named>,
): Promise<Item> {
  if (Buffer.byteLength(text) > LARGEST_FILE_BYTES)
    throw new Refusal('invalid', `It is over the limit of ${LARGEST_FILE_BYTES} bytes. Shorten it.`);
  const item = kind.read(toEntry(path, text));
  const namesakes = [...items, ...faults].filter((one) => one.path && isSameName(one.name, item.name));
  if (namesakes[0] && namesakes.every((one) => one.path !== path))
    throw new Refusal('invalid', `${namesakes[0].path} has the name ${item.name} already. Give this one another.`);
  await refuseCredentials(text);
  return item;
}
