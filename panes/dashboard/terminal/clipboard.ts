import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { LARGEST_ATTACHMENT_BYTES, MEDIA_TYPES } from '../../../src/knowledge/attachments/limits.ts';
import { errorCode, Refusal } from '../../../src/lib/refusal.ts';
import { platform } from '../../../src/system/platform/platform.ts';
import type { Environment } from '../../../src/system/process/environment.ts';

/** A terminal pastes only text, so an image is fetched from the desktop's clipboard. */
export async function readClipboardImage(env: Environment): Promise<Buffer> {
  const [program = '', ...args] = platform.pasteImage(env);
  const options = { env, encoding: 'buffer', timeout: 5000, maxBuffer: LARGEST_ATTACHMENT_BYTES } as const;
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    const cause =
      errorCode(error) === 'ENOENT'
        ? `Pasting an image needs ${program}`
        : 'The clipboard holds no image of up to 10 MB';
    throw new Refusal('unavailable', `${cause}. You can also drop a file on this window.`);
  });
  return stdout;
}

/** Dropping a file on a terminal pastes its path, in quotes or with backslashes. */
export function droppedFile(pasted: string): string | undefined {
  if (pasted.length > 4096 || /[\0\n]/.test(pasted.trim())) return undefined;
  const path = /^(['"])(.*)\1$/.exec(pasted.trim())?.[2] ?? pasted.trim().replace(/\\(.)/g, '$1');
  if (!path.startsWith('/') || !Object.hasOwn(MEDIA_TYPES, extname(path).slice(1).toLowerCase())) return undefined;
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? path : undefined;
}
