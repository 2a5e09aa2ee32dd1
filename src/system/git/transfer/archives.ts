// Files that git does not hold travel as tar archives.
import { existsSync, lstatSync } from 'node:fs';
import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Refusal } from '../../../lib/refusal.ts';
import { flush } from '../../home/durable.ts';
import { resolveLinks } from '../../home/paths.ts';
import { removeFolder } from '../../home/remove.ts';

const LARGEST_BYTES = 20 * 1024 ** 3;

/** `paths` name files, from `top`. */
export async function archiveOf(
  top: string,
  paths: string[],
  { followsLinks = false } = {},
): Promise<Readable | undefined> {
  if (paths.length === 0) return undefined;
  const { create } = await import('tar');
  // A name that starts with @ would be read as another archive.
  const names = paths.map((path) => `./${path}`);
  // Two names of one file must both arrive as files.
  const linkCache = Object.assign(new Map(), { get: () => undefined });
  return Readable.from(create({ cwd: top, follow: followsLinks, noDirRecurse: true, strict: true, linkCache }, names));
}

/** Whether a path stays below the folder that it starts from, and out of git's own folders. */
export const isPlainPath = (path: string) =>
  !path.includes('\0') && path.split('/').every((part) => !/^(\.{0,2}|\.git[. ]*|git~1)$/i.test(part));

/**
 * Puts exactly these files of an archive under `top`, and has them on disk when it returns. It never writes through a
 * link. `scratch` is a folder on the same file system.
 */
export async function takeArchive(archive: Readable, paths: string[], top: string, scratch: string): Promise<void> {
  if (paths.length === 0) return void archive.resume();
  const { extract } = await import('tar');
  const staging = await mkdtemp(join(scratch, 'incoming-'));
  const wanted = new Set(paths.filter(isPlainPath).map((path) => `./${path}`));
  let bytes = 0;
  try {
    const unpacking = extract({
      cwd: staging,
      preserveOwner: false,
      filter(path, entry) {
        bytes += entry.size;
        const type = 'type' in entry ? entry.type : undefined;
        if ('mode' in entry && entry.mode) entry.mode &= 0o777;
        return bytes <= LARGEST_BYTES && wanted.has(path) && (type === 'File' || type === 'SymbolicLink');
      },
    });
    const faults: string[] = [];
    unpacking.on('warn', (code, message) =>
      /ARCHIVE|ABORT/.test(code) || /^E[A-Z]+:/.test(message) ? faults.push(message) : undefined,
    );
    // A stream that is destroyed here could not carry the reason back.
    await pipeline(archive.iterator({ destroyOnReturn: false }), unpacking);
    if (bytes > LARGEST_BYTES) faults.push('they are over the limit of 20 GB');
    const lost = paths.find(
      (path) => !lstatSync(join(staging, path), { throwIfNoEntry: false }) || !wanted.has(`./${path}`),
    );
    if (faults.length > 0 || lost)
      throw new Refusal('conflict', `The files did not arrive whole: ${faults[0] ?? `${lost} is missing`}.`);
    await mkdir(top, { recursive: true });
    for (const path of paths) await moveInto(staging, resolveLinks(top), path);
  } finally {
    await removeFolder(staging);
  }
}

async function moveInto(from: string, top: string, path: string): Promise<void> {
  const [source, target] = [join(resolveLinks(from), path), join(top, path)];
  const isBehindLink = (file: string) => resolveLinks(dirname(file)) !== dirname(file);
  if (isBehindLink(source) || isBehindLink(target))
    throw new Refusal('conflict', `${path} lies behind a link, so it was not written.`);
  if (!existsSync(dirname(target))) await mkdir(dirname(target), { recursive: true });
  if (lstatSync(source).isFile()) await flush(source);
  await rename(source, target);
  await flush(dirname(target));
}
