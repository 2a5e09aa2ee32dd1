// The files of a folder that is edited in place. The runner shares this with the daemon, so it loads no library.
import { accessSync, constants, existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../../home/durable.ts';
import type { Worktree } from '../own-changes.ts';
import { isToolFolder } from '../unsaved-files.ts';
import { type BytePath, fileAt, readable } from './byte-paths.ts';

export const LARGEST_SAVED_BYTES = 500_000_000;

/** Those that a checkpoint holds, and those that it cannot. */
export function listFiles(folder: Worktree) {
  const top = folder.path;
  const [saved, tooLarge] = [new Set<BytePath>(), [] as string[]];
  const before = readModes(folder);
  const modes = new Map(before);
  function visit(path: BytePath): void {
    const found = lstatSync(fileAt(top, path), { throwIfNoEntry: false });
    if (found?.isSymbolicLink()) saved.add(path);
    if (!found || found.isSymbolicLink() || !isReadable(fileAt(top, path))) return;
    if (found.mode & 0o004) modes.delete(path);
    else modes.set(path, found.mode & 0o777);
    if (found.isFile() && found.size <= LARGEST_SAVED_BYTES) saved.add(path);
    else if (found.isFile()) tooLarge.push(readable(path));
    else if (found.isDirectory() && !isToolFolder(top, readable(path))) visitFolder(path);
  }
  function visitFolder(path: BytePath): void {
    for (const name of readdirSync(fileAt(top, path), 'latin1')) if (name !== '.git') visit(join(path, name));
  }
  visitFolder('');
  if (JSON.stringify([...modes]) !== JSON.stringify([...before]))
    replaceFile(modesFile(folder), JSON.stringify([...modes]));
  return { saved, tooLarge };
}

const modesFile = ({ gitFolder }: Worktree) => join(gitFolder, 'modes.json');

/** The last known modes of the files and folders that not everybody may read. git keeps no such thing. */
export function readModes(folder: Worktree): Map<BytePath, number> {
  return new Map(existsSync(modesFile(folder)) ? JSON.parse(readFileSync(modesFile(folder), 'utf8')) : []);
}

function isReadable(file: Buffer): boolean {
  try {
    accessSync(file, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
