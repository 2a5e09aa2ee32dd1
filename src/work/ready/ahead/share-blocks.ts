// Where the file system has copy-on-write, the packages of two worktrees take the room of one.
import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { errorCode } from '../../../lib/refusal.ts';
import { isToolFolder } from '../../../system/git/unsaved-files.ts';

/** File systems keep a smaller one with its name. */
const SMALLEST_BYTES = 2048;
const LARGEST_BYTES = 200_000_000;
const CANNOT_CLONE = ['ENOTSUP', 'ENOSYS', 'EXDEV', 'EINVAL', 'ENOTTY'];

/** Replaces each file in the ignored `folders` that `twin` has too with a clone of that one. */
export function shareBlocks(top: string, twin: string, folders: string[]): void {
  const pending = folders.filter((folder) => isToolFolder(top, folder));
  for (const path of pending) {
    const found = orUndefined(() => lstatSync(join(top, path)));
    if (found?.isDirectory()) for (const name of readdirSync(join(top, path))) pending.push(join(path, name));
    if (!found?.isFile() || found.nlink > 1 || found.size < SMALLEST_BYTES || found.size > LARGEST_BYTES) continue;
    const [own, other] = [join(top, path), join(twin, path)];
    const theirs = orUndefined(() => lstatSync(other));
    if (!theirs?.isFile() || theirs.size !== found.size) continue;
    const clone = `${own}.muxcrew-clone`;
    try {
      copyFileSync(other, clone, constants.COPYFILE_FICLONE_FORCE);
      // The clone is what is compared, since an agent may be at work in the twin.
      if (!readFileSync(clone).equals(readFileSync(own))) continue;
      chmodSync(clone, found.mode);
      utimesSync(clone, found.atimeMs / 1000, found.mtimeMs / 1000);
      renameSync(clone, own);
    } catch (error) {
      if (CANNOT_CLONE.includes(errorCode(error) ?? '')) return;
    } finally {
      rmSync(clone, { force: true });
    }
  }
}
