// Finds which of a worktree's tracked files and folders a command has read or changed, by their times.
import { constants, copyFileSync, existsSync, lstatSync, lutimesSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { platform } from '../../../system/platform/platform.ts';

/**
 * Call it before the command, and what it gives afterwards. That gives null where the file system does not show each use.
 * Most keep a time of access only if it is older than the last change, so it is set back first.
 */
export function watchUse(top: string, tracked: string[]): () => string[] | null {
  const timesOf = (path: string) => orUndefined(() => lstatSync(join(top, path), { bigint: true }));
  function setBack(path: string): bigint | undefined {
    orUndefined(() => lutimesSync(join(top, path), 0, lstatSync(join(top, path)).mtimeMs / 1000));
    return timesOf(path)?.ctimeNs;
  }
  const paths = new Set(tracked);
  // A Set visits what is added while it is walked.
  for (const path of paths) paths.add(dirname(path));
  const before = [...paths].map((path) => [path, setBack(path)] as const);

  return () => {
    setBack('.git');
    readFileSync(join(top, '.git'));
    if (timesOf('.git')?.atimeNs === 0n || canClone(join(top, '.git'))) return null;
    return before.flatMap(([path, changedAt]) => {
      const now = timesOf(path);
      return now?.atimeNs === 0n && now.ctimeNs === changedAt ? [] : path;
    });
  };
}

/** A clone is made without reading its original. A Mac has them, though Node cannot make one there. */
function canClone(file: string): boolean {
  const clone = `${file}.muxcrew-clone`;
  orUndefined(() => copyFileSync(file, clone, constants.COPYFILE_FICLONE_FORCE));
  const isMade = existsSync(clone);
  rmSync(clone, { force: true });
  return isMade || platform.sandbox === 'seatbelt';
}
