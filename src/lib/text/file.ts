import { createReadStream } from 'node:fs';
import { errorCode, messageOf, Refusal } from '../refusal.ts';

/** Reads a file that a person wrote, or standard input for `-`. A byte order mark is not part of the text. */
export async function readText(path: string, limitBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limitBytes) break;
    }
  } catch (error) {
    const cause = errorCode(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new Refusal('missing', `Cannot read ${path}: ${cause}.`);
  }
  if (size > limitBytes) throw new Refusal('invalid', `${path} is over the limit of ${limitBytes} bytes. Shorten it.`);
  return decodeText(Buffer.concat(chunks), path);
}

export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal('invalid', `${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}
