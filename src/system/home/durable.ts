// Writes that outlast a power cut. A file's content and its name are flushed apart, the name by flushing its folder.
import { closeSync, fsyncSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errorCode } from '../../lib/refusal.ts';

/** Writes a private file so that a reader, a crash or a power cut sees all of the old content or all of the new. */
export function replaceFile(path: string, content: string, mode = 0o600): void {
  replaceWorkFile(path, content, mode);
  flushName(path);
}

/** The same for a file that can be made again. After a power cut it may be the old one, or gone. */
export function replaceWorkFile(path: string, content: string, mode = 0o600): void {
  const draft = `${path}.${process.pid}.draft`;
  writeFileSync(draft, content, { mode, flush: true });
  renameSync(draft, path);
}

/** Writes through the file that is there, which so keeps its mode and its links. */
export function saveFile(path: string, content: string | Buffer, flag: 'w' | 'wx' = 'w'): void {
  writeFileSync(path, content, { flag, flush: true });
  flushName(path);
}

/** Also that of its folder, which may be as new. */
export function flushName(path: string): void {
  for (const folder of [dirname(path), dirname(dirname(path))]) {
    try {
      const descriptor = openSync(folder, 'r');
      try {
        fsyncSync(descriptor);
      } finally {
        closeSync(descriptor);
      }
    } catch (error) {
      rethrowUnlessNeedless(error);
    }
  }
}

/** Flushes files and folders that are there. */
export async function flush(...paths: (string | Buffer)[]): Promise<void> {
  const AT_ONCE = 16;
  for (let at = 0; at < paths.length; at += AT_ONCE) await Promise.all(paths.slice(at, at + AT_ONCE).map(flushOne));
}

async function flushOne(path: string | Buffer): Promise<void> {
  try {
    const file = await open(path, 'r');
    await file.sync().finally(() => file.close());
  } catch (error) {
    rethrowUnlessNeedless(error);
  }
}

/** It is gone, it is not ours, or its file system cannot flush such a thing. */
function rethrowUnlessNeedless(error: unknown): void {
  if (!['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'EINVAL', 'ENOTSUP'].includes(errorCode(error) ?? '')) throw error;
}
