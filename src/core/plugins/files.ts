import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { digestOf } from '../../lib/digest.ts';
import { newId } from '../../lib/ids.ts';
import { Refusal } from '../../lib/refusal.ts';
import { saveFile } from '../../system/home/durable.ts';
import { isInside } from '../../system/home/inside.ts';

const MODULE = /(?<!\.d)\.m?[jt]s$/;
const MOST_FILES = 200;
const LARGEST_BYTES = 1_000_000;

/** A module, or a folder with an index module. */
export interface PluginFiles {
  name: string;
  path: string;
  root: string;
  entry: string;
  files: string[];
  /** Changes whenever one of its files does. */
  stamp: string;
}

export type Content = [name: string, base64: string][];

/** `within` is a project. Nothing that a link leads to outside it is looked at. */
export function findPlugins(folder: string, within?: string): PluginFiles[] {
  const names = existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder).sort() : [];
  return names.flatMap((own) => {
    const path = join(folder, own);
    // A link that is broken or a loop does not exist.
    if (/^\.|^node_modules$/.test(own) || !existsSync(path) || (within && !isInside(realpathSync(path), within)))
      return [];
    const root = statSync(path).isDirectory() ? path : folder;
    const entry =
      root === folder
        ? MODULE.test(own) && own
        : ['ts', 'mts', 'js', 'mjs'].map((ending) => `index.${ending}`).find((name) => existsSync(join(path, name)));
    if (!entry) return [];
    const files =
      root === folder
        ? [own]
        : globSync('**', { cwd: path, ignore: ['**/node_modules'], followSymbolicLinks: false }).sort();
    const stamps = files
      .slice(0, MOST_FILES + 1)
      .map((name) => [name, statSync(join(root, name), { throwIfNoEntry: false })?.ctimeMs]);
    return { name: own.replace(MODULE, ''), path, root, entry, files, stamp: stamps.join() };
  });
}

/** `within` is a project, which no link may lead out of. */
export function readContent({ name, root, files }: PluginFiles, within: string | undefined): Content {
  if (!/^[a-z][a-z\d_-]{0,29}$/.test(name))
    throw new Refusal('invalid', 'its name must be up to 30 lower-case letters, digits and dashes');
  const paths = files.map((file) => realpathSync(join(root, file)));
  if (within && paths.some((path) => !isInside(path, within)))
    throw new Refusal('forbidden', 'it is a link that leads out of the project');
  if (files.length > MOST_FILES || paths.reduce((sum, path) => sum + statSync(path).size, 0) > LARGEST_BYTES)
    throw new Refusal('invalid', `it is over the limit of ${MOST_FILES} files and 1 MB, packages aside`);
  return files.map((file, index) => [file, readFileSync(paths[index] ?? '', 'base64')]);
}

export const textOf = (content: Content) =>
  content.map(([name, base64]) => `// ${name}\n${Buffer.from(base64, 'base64')}`).join('\n');

/** Copies the content that was read, so that no later edit changes what runs. Returns the copy's entry module. */
export function keepCopy(copies: string, { path, root, entry }: PluginFiles, content: Content): string {
  const folder = join(copies, `${basename(path)}-${digestOf([path, content]).slice(0, 16)}`);
  if (!existsSync(folder)) {
    const part = join(copies, newId());
    for (const [name, base64] of content) {
      mkdirSync(dirname(join(part, name)), { recursive: true });
      saveFile(join(part, name), Buffer.from(base64, 'base64'));
    }
    renameSync(part, folder);
  }
  let near = realpathSync(root);
  while (!existsSync(join(near, 'node_modules')) && near !== dirname(near)) near = dirname(near);
  const link = join(folder, 'node_modules');
  rmSync(link, { force: true });
  symlinkSync(join(near, 'node_modules'), link);
  return join(folder, entry);
}
