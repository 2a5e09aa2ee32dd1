// The files of drafts. A draft holds only their names and ids, since session storage takes nothing but short texts.
import { clear, createStore, del, get, keys, set } from 'idb-keyval';
import { randomId } from '../data/send.ts';
import type { Draft } from './drafts.ts';

export interface KeptFile {
  fileId: string;
  name: string;
}

const GRACE_MS = 3_600_000;
const STORE = createStore('drafts', 'files');

/** Files that are being stored, or that the browser had no room for. */
const unstored = new Map<string, File>();

/** `stored` rejects if the file will not outlast a reload. */
export function keepFile(file: File): { kept: KeptFile; stored: Promise<unknown> } {
  const fileId = `${Date.now()} ${randomId()}`;
  unstored.set(fileId, file);
  // A copy, since a browser may keep only the path of a file that was picked.
  const stored = file.arrayBuffer().then((bytes) => set(fileId, bytes, STORE));
  return { kept: { fileId, name: file.name }, stored: stored.then(() => unstored.delete(fileId)) };
}

export async function readKeptFile({ fileId, name }: KeptFile): Promise<File | undefined> {
  if (unstored.has(fileId)) return unstored.get(fileId);
  const bytes = await get<ArrayBuffer>(fileId, STORE);
  return bytes && new File([bytes], name);
}

export const dropAllFiles = () => clear(STORE);

/** Spares a new file, whose draft another tab may be about to store. */
export async function dropFilesOutside(drafts: Draft[]): Promise<void> {
  const named = JSON.stringify(drafts.map(({ values }) => values));
  for (const fileId of await keys<string>(STORE))
    if (!named.includes(fileId) && Date.now() - Number.parseInt(fileId, 10) > GRACE_MS) await del(fileId, STORE);
}
