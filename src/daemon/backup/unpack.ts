import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { extract, type ReadEntry } from 'tar';
import { errorCode, messageOf, Refusal } from '../../lib/refusal.ts';
import { parseObject } from '../../lib/text/lines.ts';
import { isInside } from '../../system/home/inside.ts';
import { DUMP, MANIFEST, type Manifest, manifestShape } from './contents.ts';

/** Unpacks a backup into a new folder, and refuses any other file. */
export async function unpackBackup(file: string, folder: string): Promise<Manifest> {
  const damaged = (why: string) => new Refusal('invalid', `${file} is not a whole muxcrew backup (${why}).`);
  mkdirSync(folder, { mode: 0o700 });
  // tar refuses links that lead outside, as one to a person's dotfiles does. Made last, nothing is written through them.
  const links: ReadEntry[] = [];
  const filter = (_: string, entry: object) => {
    const isLink = (entry as ReadEntry).type === 'SymbolicLink';
    if (isLink) links.push(entry as ReadEntry);
    return !isLink;
  };
  try {
    extract({ file, cwd: folder, filter, strict: true, preserveOwner: false, sync: true });
  } catch (error) {
    throw /^(TAR_|Z_)/.test(errorCode(error) ?? '') ? damaged(messageOf(error)) : error;
  }
  for (const { path, linkpath = '' } of links) {
    if (!isInside(realpathSync(dirname(join(folder, path))), folder)) throw damaged(`${path} leads outside`);
    symlinkSync(linkpath, join(folder, path));
  }

  const missing = [MANIFEST, DUMP].find((name) => !existsSync(join(folder, name)));
  if (missing) throw damaged(`it has no ${missing}`);
  const manifest = manifestShape.safeParse(parseObject(readFileSync(join(folder, MANIFEST), 'utf8')));
  if (!manifest.success) throw new Refusal('invalid', `${file} was made by a newer muxcrew. Upgrade to restore it.`);
  return manifest.data;
}
