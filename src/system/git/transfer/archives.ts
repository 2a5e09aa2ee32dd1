// Files that git does not hold travel as tar archives.
import { createWriteStream, lstatSync } from 'node:fs';
import { mkdir, mkdtemp, rename, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ReadEntry } from 'tar';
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
 * Puts exactly these files of an archive under their top folders, and has them on disk when it returns. It never writes through a
 * link. `scratch` is a folder on the same file system.
 */
export async function takeArchive(
  archive: Readable,
  paths: string[],
  topOf: (path: string) => string,
  scratch: string,
): Promise<void> {
  if (paths.length === 0) return void archive.resume();
  const staging = await mkdtemp(join(scratch, 'incoming-'));
  try {
    const [file, folder] = [join(staging, 'archive'), join(staging, 'files')];
    await pipeline(withinLimit(archive), createWriteStream(file));
    await mkdir(folder);
    await unpack(file, folder, paths);
    for (const path of paths) await moveInto(folder, resolveLinks(topOf(path)), path);
  } finally {
    await removeFolder(staging);
  }
}

async function* withinLimit(archive: Readable): AsyncGenerator<Buffer> {
  let bytes = 0;
  // A stream that is destroyed here could not carry the reason back.
  for await (const chunk of archive.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > LARGEST_BYTES)
      throw new Refusal('conflict', 'Its ignored files are over the limit of 20 GB. Remove some there.');
    yield chunk;
  }
}

async function unpack(file: string, folder: string, paths: string[]): Promise<void> {
  const { extract } = await import('tar');
  const wanted = new Set(paths.filter(isPlainPath).map((path) => `./${path}`));
  const links: ReadEntry[] = [];
  await extract({
    ...{ file, cwd: folder, strict: true, preserveOwner: false, maxDecompressionRatio: 1 },
    filter(path, found) {
      const entry = found as ReadEntry;
      if (entry.mode) entry.mode &= 0o777;
      if (wanted.has(path) && entry.type === 'SymbolicLink') links.push(entry);
      return wanted.has(path) && entry.type === 'File';
    },
  });
  // tar would change or refuse a link that leads out of the folder. Made last, none can be written through.
  for (const { path, linkpath = '' } of links) {
    const link = join(resolveLinks(folder), path);
    requireNoLinkAbove(link, path);
    await mkdir(dirname(link), { recursive: true });
    await symlink(linkpath, link);
  }
  const lost = paths.find(
    (path) => !wanted.has(`./${path}`) || !lstatSync(join(folder, path), { throwIfNoEntry: false }),
  );
  if (lost) throw new Refusal('conflict', `The files did not arrive whole: ${lost} is missing.`);
}

/** A link whose target is missing counts too. */
function requireNoLinkAbove(file: string, name: string): void {
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder))
    if (lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink())
      throw new Refusal('conflict', `${name} lies behind a link, so it was not written.`);
}

async function moveInto(from: string, top: string, path: string): Promise<void> {
  const [source, target] = [join(resolveLinks(from), path), join(top, path)];
  for (const file of [source, target]) requireNoLinkAbove(file, path);
  await mkdir(dirname(target), { recursive: true });
  if (lstatSync(source).isFile()) await flush(source);
  await rename(source, target);
  await flush(dirname(target));
}
