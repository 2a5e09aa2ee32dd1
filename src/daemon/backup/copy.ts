import { constants } from 'node:fs';
import { copyFile, lstat, mkdir, readdir, readlink, realpath, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode } from '../../lib/refusal.ts';
import { isInside } from '../../system/home/inside.ts';

/**
 * Copies what others are writing to. `fs.cp` and tar give up at a file that grows or goes meanwhile. With `within`, a link
 * that leads out of that folder is copied as what it leads to.
 */
export async function copyLive(from: string, to: string, within?: string): Promise<void> {
  try {
    const stats = await lstat(from);
    if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
    if (stats.isSymbolicLink()) await copyLink(from, to, within);
    if (!stats.isDirectory()) return;
    await mkdir(to, { recursive: true, mode: stats.mode | 0o700 });
    // Backwards, a repository's refs come before the objects that they name.
    for (const name of (await readdir(from)).sort().reverse()) await copyLive(join(from, name), join(to, name), within);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
}

async function copyLink(from: string, to: string, within: string | undefined): Promise<void> {
  const target = within && (await realpath(from).catch(() => undefined));
  // Links in the target are not followed in turn, so no circle of them is.
  if (within && target && !isInside(target, within) && !isInside(within, target)) await copyLive(target, to);
  else await symlink(await readlink(from), to);
}
