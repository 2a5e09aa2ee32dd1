import type { Command } from 'commander';
import { LONGEST_PAGE, splitTitle } from '../../../lib/markdown/wiki.ts';
import { errorCode, messageOf, Refusal } from '../../../lib/refusal.ts';
import { readText } from '../../../lib/text/file.ts';
import { UNSETTLED, withBothVersions } from '../../../lib/text/two-versions.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import type { Output } from '../../shared/client.ts';
import { editAndSave } from '../library-files.ts';
import type { Session } from '../session.ts';

type Page = Output<'wiki.get'>;
export interface Place {
  general?: boolean;
}

export const spaceOf = ({ general }: Place) => ({ folder: general ? undefined : process.cwd() });
const readPage = (file: string) => readText(file, 4 * LONGEST_PAGE);

export function announce(session: Session, page: Page, what = 'Saved'): Promise<void> {
  return session.print(page, () => `${what} "${oneLine(page.title)}" as @${page.name}, revision ${page.revision}.`);
}

/** A text may begin with its title, as an exported page does. */
function contentOf(typed: string, title: string): string {
  const split = splitTitle(typed);
  return split.title === title ? split.text : typed;
}

export async function createPage(
  session: Session,
  title: string,
  { file, parent, ...place }: Place & { file?: string; parent?: string },
): Promise<void> {
  const send = (text: string) =>
    session.call('wiki.create', { ...spaceOf(place), title, parent, text: contentOf(text, title) });
  const page =
    file === undefined && session.isInteractive
      ? editAndSave(session, '', send)
      : send(file === undefined ? '' : await readPage(file));
  if (file === undefined && !session.isInteractive)
    session.warn('The page is empty, since there was no terminal for an editor and no --file.');
  await announce(session, await page);
}

export async function editPage(
  session: Session,
  name: string,
  options: Place & { file?: string; base?: number; title?: string },
  command: Command,
): Promise<void> {
  const { file, title } = options;
  let page = await session.call('wiki.get', { ...spaceOf(options), page: name });
  if (file !== undefined && options.base === undefined && page.revision !== null)
    command.error(
      `error: with --file, name the revision that you started from. The live one is --base ${page.revision}`,
    );

  /** If the page has moved, this gives both versions in one text. */
  async function save(text: string, base = page.revision): Promise<Page | { both: string; why: string }> {
    if (UNSETTLED.test(text))
      throw new Refusal('invalid', 'The text still has both versions, marked by <<<<<<<. Keep what should stay.');
    try {
      return await session.call('wiki.save', {
        page: page.id,
        base,
        title,
        text: contentOf(text, title ?? page.title),
      });
    } catch (error) {
      if (errorCode(error) !== 'conflict') throw error;
      page = await session.call('wiki.get', { page: page.id });
      return { both: withBothVersions(text, page.text), why: messageOf(error) };
    }
  }

  async function firstSave() {
    if (file !== undefined) return save(await readPage(file), options.base);
    return title ? save(page.text) : editAndSave(session, page.text, save);
  }

  let result = await firstSave();
  while ('both' in result) {
    if (file !== undefined || !session.isInteractive)
      throw new Refusal(
        'conflict',
        `${result.why}\n\n${result.both}\nSettle the two, and save that with --file and --base ${page.revision}.`,
      );
    session.warn(result.why, 'Your editor opens with both versions. Keep what should stay.');
    result = await editAndSave(session, result.both, save);
  }
  await announce(session, result);
}
