// For CLIs that have no way to list their conversations, and keep each as a file of JSON lines. Nothing is written.
import { open, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { parseObject } from '../lib/text/lines.ts';

export const MOST_CONVERSATIONS = 100;
const READ_BYTES = 256 * 1024;

export const isUuid = (text: string) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);

export const namesIn = (folder: string) => readdir(folder).catch((): string[] => []);

/** The files in these folders that were written last. */
export async function latestFiles(folders: string[], isWanted: (name: string) => boolean) {
  const files: { path: string; updatedAt: string }[] = [];
  for (const folder of folders)
    for (const name of (await namesIn(folder)).filter(isWanted)) {
      const found = await stat(join(folder, name)).catch(() => undefined);
      if (found?.isFile()) files.push({ path: join(folder, name), updatedAt: found.mtime.toJSON() });
    }
  return files.sort((one, other) => other.updatedAt.localeCompare(one.updatedAt)).slice(0, MOST_CONVERSATIONS);
}

/** The whole lines near a file's start and its end. A transcript can be hundreds of megabytes. */
export async function outerLines<Line>(path: string): Promise<Line[]> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const isShort = size <= 2 * READ_BYTES;
    const parts: string[] = [];
    for (const position of isShort ? [0] : [0, size - READ_BYTES]) {
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(isShort ? size : READ_BYTES), position });
      parts.push(buffer.toString('utf8', 0, bytesRead));
    }
    return parts.flatMap((part) => part.split('\n')).flatMap((line) => (parseObject(line) as Line | undefined) ?? []);
  } finally {
    await file.close();
  }
}

export type Content = string | { text?: string }[];

/** The first thing that the person typed. What a CLI itself adds as a message starts with a tag. */
export function firstTyped(messages: (Content | undefined)[]): string | undefined {
  return messages
    .flatMap((content) => (Array.isArray(content) ? content.map(({ text }) => text) : content))
    .find((text) => typeof text === 'string' && /^\s*[^<\s]/.test(text));
}
