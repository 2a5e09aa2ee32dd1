import { constants } from 'node:fs';
import { copyFile, lstat, mkdir, readdir, readlink, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode } from '../refusal.ts';

/** Copies what others are writing to. `fs.cp` and tar give up at a file that grows or goes meanwhile. */
export async function copyLive(from: string, to: string): Promise<void> {
  try {
    const stats = await lstat(from);
    if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
    if (stats.isSymbolicLink()) await symlink(await readlink(from), to);
    if (!stats.isDirectory()) return;
    await mkdir(to, { recursive: true, mode: stats.mode | 0o700 });
    // Backwards, a repository's refs come before the objects that they name.
    for (const name of (await readdir(from)).sort().reverse()) await copyLive(join(from, name), join(to, name));
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
}
