// The files of drafts. A draft holds only their names and ids, since session storage takes nothing but short texts.
import { createStore, del, get, keys, set } from 'idb-keyval';
import { randomId } from '../data/send.ts';
import type { Draft } from './drafts.ts';

export interface KeptFile {
  fileId: string;
  name: string;
}

const GRACE_MS = 3_600_000;
const STORE = createStore('drafts', 'files');

export async function keepFile(file: File): Promise<KeptFile> {
  const fileId = `${Date.now()} ${randomId()}`;
  // A copy, since a browser may keep only the path of a file that was picked.
  await set(fileId, await file.arrayBuffer(), STORE);
  return { fileId, name: file.name };
}

export async function readKeptFile({ fileId, name }: KeptFile): Promise<File | undefined> {
  const bytes = await get<ArrayBuffer>(fileId, STORE);
  return bytes && new File([bytes], name);
}

/** Spares a new file, whose draft another tab may be about to store. */
export async function dropFilesOutside(drafts: Draft[]): Promise<void> {
  const named = JSON.stringify(drafts.map(({ values }) => values));
  for (const fileId of await keys<string>(STORE))
    if (!named.includes(fileId) && Date.now() - Number.parseInt(fileId, 10) > GRACE_MS) await del(fileId, STORE);
}
