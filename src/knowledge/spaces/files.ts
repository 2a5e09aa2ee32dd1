import { existsSync, lstatSync, statSync } from 'node:fs';
import { copyFile, mkdir, readFile, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { glob } from 'tinyglobby';
import { readersFor } from '../../core/plugins/hooks.ts';
import { realFolder } from '../../core/projects/find.ts';
import type { Project } from '../../core/projects/tables.ts';
import { newId } from '../../lib/ids.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { megabytes } from '../../lib/text/quantities.ts';
import { flush, flushName } from '../../system/home/durable.ts';
import { isInside } from '../../system/home/inside.ts';
import { LARGEST_DOCUMENT_BYTES, readerFor, requireFormat } from '../documents/formats.ts';
import type { SearchContext } from '../search/indexer.ts';
import { isSecretUnder } from '../search/listing.ts';

const MOST_AT_ONCE = 10_000;

export interface NewFile {
  /** Where it is now. */
  path: string;
  /** What it is called in the space. */
  name: string;
}

/** A folder stands for the files in it, and keeps its shape. */
export async function listNewFiles(paths: string[]): Promise<NewFile[]> {
  const lists = paths.map(async (path) =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory()
      ? (await glob('**', { cwd: path, followSymbolicLinks: false, ignore: ['**/node_modules', '**/~$*'] }))
          .sort()
          .map((name) => ({ path: join(path, name), name: join(basename(path), name) }))
      : { path, name: basename(path) },
  );
  const all = (await Promise.all(lists)).flat();
  if (all.length > MOST_AT_ONCE)
    throw new Refusal('invalid', `Those are ${all.length} files, over the limit of ${MOST_AT_ONCE} at once.`);
  return all;
}

/** Copies in each that can be read. One bad file never stops the rest. */
export async function addFiles(context: SearchContext, space: Project, files: NewFile[], replace: boolean) {
  const [added, refused]: [string[], { path: string; message: string; isTaken: boolean }[]] = [[], []];
  for (const file of files)
    try {
      added.push(await addFile(context, space, file, replace));
    } catch (error) {
      const isTaken = error instanceof Refusal && error.code === 'conflict';
      refused.push({ path: file.name, message: messageOf(error), isTaken });
    }
  return { added, refused };
}

async function addFile(
  context: SearchContext,
  space: Project,
  { path, name }: NewFile,
  replace: boolean,
): Promise<string> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new Refusal('missing', `There is no file ${path}.`);
  const readers = await readersFor(context, space);
  if (!readerFor(name, readers)) requireFormat(name);
  if (isSecretUnder([])(name))
    throw new Refusal(
      'forbidden',
      `${name} is named like a file of secrets, and those are never indexed. If it is none, rename it.`,
    );
  if (found.size > LARGEST_DOCUMENT_BYTES)
    throw new Refusal('invalid', `${name} is over the limit of ${megabytes(LARGEST_DOCUMENT_BYTES)}. Split it.`);
  await context.indexer.call('inspect', { name, path, readers });
  if (isInside(path, space.path)) return relative(space.path, path);
  const target = join(space.path, name);
  if (existsSync(target) && !replace) {
    if ((await readFile(target)).equals(await readFile(path))) return name;
    throw new Refusal(
      'conflict',
      `The space has another ${name} already. Rename this one, or replace that with --replace.`,
    );
  }
  await mkdir(dirname(target), { recursive: true });
  const part = `${target}.${newId()}.part`;
  await copyFile(path, part);
  await flush(part);
  await rename(part, target);
  flushName(target);
  return name;
}

export async function removeDocument(space: Project, name: string): Promise<void> {
  const path = join(space.path, name);
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile() || !isInside(realFolder(dirname(path)), space.path))
    throw new Refusal(
      'missing',
      `The space has no file ${name}. Name it from the space's top, as in: muxcrew space ls`,
    );
  await rm(path);
}
