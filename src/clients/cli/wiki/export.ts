import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { FILE_ADDRESS, inTreeOrder, linkUp } from '../../../lib/markdown/wiki.ts';
import { messageOf, Refusal } from '../../../lib/refusal.ts';
import { plural } from '../../../lib/text/quantities.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { saveFile } from '../../../system/home/durable.ts';
import type { Session } from '../session.ts';
import { type Place, spaceOf } from './editing.ts';

/** The live pages as a folder that reads on its own: a file for each, its children in a folder of its name, and relative links. */
export async function exportWiki(
  session: Session,
  typed: string,
  { force, ...place }: Place & { force?: boolean },
): Promise<void> {
  const folder = resolve(typed);
  if (!force && existsSync(folder) && readdirSync(folder).length > 0)
    throw new Refusal('conflict', `${folder} is not empty. Name a new folder, or add --force to write over its files.`);
  const all = inTreeOrder(
    (await session.call('wiki.list', spaceOf(place))).filter(({ state }) => state === 'published'),
  );
  const isMixed = all.some(({ isGeneral }) => !isGeneral);
  const stems = new Map<string | null, string>();
  for (const { id, parentId, name, isGeneral } of all)
    stems.set(id, join(stems.get(parentId) ?? (isGeneral && isMixed ? '_general' : ''), name));
  function write(path: string, content: string | Buffer): void {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    saveFile(join(folder, path), content);
  }

  const files = new Map<string, string>();
  for (const { id } of all) {
    const { title, text, links } = await session.call('wiki.get', { page: id });
    const to = (path: string) => relative(dirname(stems.get(id) ?? ''), path);
    const linked = linkUp(
      text,
      links.filter((page) => stems.has(page.id)),
      (page) => to(`${stems.get(page.id)}.md`),
    );
    const content = linked.replace(FILE_ADDRESS, (_, fileId, name) => {
      files.set(
        fileId,
        files.get(fileId) ?? join('_files', `${fileId}-${name.replace(/%\w\w|[^\w.-]/g, '-').slice(-100)}`),
      );
      return to(files.get(fileId) ?? '');
    });
    write(
      `${stems.get(id)}.md`,
      `${content}\n`.replace(/^(---\n[\s\S]*?\n---\n)?\n*/, (_, matter = '') => `${matter}# ${title}\n\n`),
    );
  }
  const faults: string[] = [];
  for (const [id, path] of files)
    await session.call('wiki.download', { id }).then(
      ({ base64 }) => write(path, Buffer.from(base64, 'base64')),
      (error) => faults.push(`${path}: ${messageOf(error)}`),
    );
  const counts = { pages: all.length, files: files.size - faults.length };
  await session.print(
    { folder, ...counts },
    () => `Wrote ${plural(counts.pages, 'page')} and ${plural(counts.files, 'file')} to ${oneLine(folder)}.`,
  );
  if (faults.length > 0) throw new Refusal('unavailable', faults.join('\n'));
}
