import { existsSync, lstatSync, readdirSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { glob } from 'tinyglobby';
import type { AgentContext } from '../../core/agent-context.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { readText } from '../../lib/text/file.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { isInside } from '../../system/home/inside.ts';
import { readFrontMatter, textField } from './front-matter.ts';

export const LARGEST_FILE_BYTES = 200_000;
export const NAME = /^[\p{L}\d][\p{L}\d._-]{0,63}(?<!\.)$/u;

const LINKS_OUT = 'It is a link out of the project. To use its folder, name that in [sources].';

/** One agent's or skill's file. */
export interface Entry {
  name: string;
  description: string;
  path: string;
  body: string;
  fields: Record<string, unknown>;
}

export interface Fault {
  /** As far as it can be made out. */
  name: string;
  path: string;
  message: string;
}

/** An agent or a skill. One that is only in the config has no path. */
export type Named = { name: string; path: string | null };

/** A kind of Markdown file that is read in place. */
export interface ItemKind<Item extends { name: string }> {
  noun: 'agent' | 'skill';
  /** In a project, besides `.muxcrew`. */
  otherFolders: string[];
  pattern: string;
  fileOf(name: string): string;
  read(entry: Entry): Item;
}

export interface Contents<Item> {
  items: Item[];
  faults: Fault[];
}

/** The first folder that has a name wins: the project's, those of `[sources]`, the home's, then the plugins'. */
export async function readLibrary<Item extends Named>(
  context: AgentContext,
  kind: ItemKind<Item>,
  root: string | undefined,
): Promise<Contents<Item>> {
  const contents: Contents<Item> = { items: [], faults: [] };
  for (const folder of (await foldersOf(context, kind, root)).filter(existsSync)) {
    const options = { cwd: folder, absolute: true, caseSensitiveMatch: false, ignore: ['**/README.md'], deep: 3 };
    for (const path of (await glob(kind.pattern, options)).sort()) {
      let text = '';
      try {
        // A repository that you have only cloned must not be able to put your other files into a prompt.
        if (root && isInside(folder, root) && !isInside(realpathSync(path), root))
          throw new Refusal('invalid', LINKS_OUT);
        text = await readText(path, LARGEST_FILE_BYTES);
        addItem(contents, kind.read(toEntry(path, text)), folder);
      } catch (error) {
        const [, written = ''] = /^name:[ \t]*["']?([^\s"']+)/im.exec(text) ?? [];
        // By a name that no operation takes, it could not be opened and mended.
        const name = NAME.test(written) ? written : nameOfFile(path);
        contents.faults.push({ name, path, message: messageOf(error).replace(`${path} is`, 'It is') });
      }
    }
  }
  return contents;
}

async function foldersOf(
  context: AgentContext,
  kind: ItemKind<{ name: string }>,
  root: string | undefined,
): Promise<string[]> {
  const key = `${kind.noun}s` as const;
  const sources = (await context.config.current()).sources?.[key] ?? [];
  await context.plugins.sync(context);
  const named = [
    join('.muxcrew', key),
    ...kind.otherFolders,
    ...sources.map((path) => path.replace(/^~(?=\/)/, homedir())),
  ];
  return [
    ...named.flatMap((path) => (root || path.startsWith('/') ? resolve(root ?? '/', path) : [])),
    join(context.home.root, key),
    ...context.plugins
      .working(root === undefined ? undefined : { path: root })
      .map(({ libraryFolder }) => join(libraryFolder, key)),
  ];
}

/** A broken file still takes its name, or a later file of that name, with other tools, would be used instead. */
function addItem<Item extends Named>(contents: Contents<Item>, item: Item, folder: string): void {
  const twin = findIn(contents, item.name);
  if (twin?.path?.startsWith(`${folder}/`)) {
    contents.items = contents.items.filter((one) => one !== twin);
    throw new Refusal('invalid', `${twin.path} has the name ${item.name} too, so neither is used. Rename one.`);
  }
  if (!twin && !contents.faults.some(({ name }) => isSameName(name, item.name))) contents.items.push(item);
}

export function findIn<Item extends { name: string }>({ items }: Contents<Item>, name: string): Item | undefined {
  return items.find((item) => isSameName(item.name, name));
}

export function requireIn<Item extends { name: string }>(contents: Contents<Item>, noun: string, name: string): Item {
  const item = findIn(contents, name);
  if (item) return item;
  const fault = contents.faults.find((one) => isSameName(one.name, name));
  if (fault) throw new Refusal('invalid', `${fault.path}: ${fault.message}`);
  const advice = suggest(name, contents.items, `To make one: muxcrew ${noun} new NAME`);
  throw new Refusal('missing', `There is no ${noun} ${JSON.stringify(name)}. ${advice}`);
}

/** The file that has this name, whether or not it can be read. */
export function pathIn({ items, faults }: Contents<Named>, name: string): string | undefined {
  return pathOf([...items, ...faults].find((one) => isSameName(one.name, name)));
}

/** The file that an editor opens: that of this name, or else one that is called so and gives itself another name. */
export function fileToEdit(contents: Contents<Named>, name: string): string | undefined {
  const isCalledSo = ({ path }: Named) => path !== null && isSameName(nameOfFile(path), name);
  return pathIn(contents, name) ?? pathOf([...contents.items, ...contents.faults].find(isCalledSo));
}

function pathOf(found: Named | Fault | undefined): string | undefined {
  if (found && 'message' in found && found.message === LINKS_OUT)
    throw new Refusal('invalid', `${found.path}: ${LINKS_OUT}`);
  return found?.path ?? undefined;
}

/** Deletes a file in one of muxcrew's own folders. Those elsewhere belong to other programs too, or to a plugin. */
export function removeFrom(ownFolders: string[], path: string): void {
  const folder = dirname(path);
  const isOwn = (own: string) => isInside(path, own) && isInside(realpathSync(folder), realpathSync(own));
  if (!ownFolders.some(isOwn))
    throw new Refusal(
      'forbidden',
      `${path} is not in a folder of muxcrew's. If nothing else needs it, delete it yourself.`,
    );
  rmSync(path);
  if (!ownFolders.includes(folder) && lstatSync(folder).isDirectory() && readdirSync(folder).length === 0)
    rmdirSync(folder);
}

export function toEntry(path: string, text: string): Entry {
  const { fields, body } = readFrontMatter(text);
  const name = (textField(fields, 'name') ?? nameOfFile(path)).replace(/\s+/g, '-');
  if (!NAME.test(name))
    throw new Refusal(
      'invalid',
      `${JSON.stringify(name.slice(0, 80))} cannot follow an @. Name it with letters, digits, dashes and dots.`,
    );
  return { name, description: textField(fields, 'description') ?? '', path, body, fields };
}

function nameOfFile(path: string): string {
  return /^skill\.md$/i.test(basename(path)) ? basename(dirname(path)) : basename(path).replace(/\.md$/i, '');
}

export function isSameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}
