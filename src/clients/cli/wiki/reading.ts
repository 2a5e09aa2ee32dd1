import { inTreeOrder } from '../../../lib/markdown/wiki.ts';
import { printable } from '../../../lib/text/printable.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { timeSince } from '../../shared/print.ts';
import type { Session } from '../session.ts';
import { renderTable } from '../views/table.ts';
import { type Place, spaceOf } from './editing.ts';

export async function listPages(session: Session, { all, ...place }: Place & { all?: boolean }): Promise<void> {
  const pages = await session.call('wiki.list', { ...spaceOf(place), withRemoved: all });
  const lines = inTreeOrder(pages).map(({ depth, title, name, state, isGeneral }) => {
    const notes = [`@${name}`, isGeneral && 'general', state !== 'published' && state].filter(Boolean);
    return `${'  '.repeat(depth)}${oneLine(title)}  ${session.paint.dim(notes.join(' · '))}`;
  });
  await session.print(
    pages,
    () => lines.join('\n') || 'No pages yet. Run: muxcrew wiki new TITLE, or muxcrew wiki write TOPIC',
  );
}

/** Only the page goes to stdout, so that it can be piped. */
export async function showPage(
  session: Session,
  name: string,
  { revision, ...place }: Place & { revision?: number },
): Promise<void> {
  const page = await session.call('wiki.get', { ...spaceOf(place), page: name, revision });
  await session.print(page, () => printable(`# ${page.title}\n\n${page.text}`));
  if (session.isJson) return;
  const { number, author, by, state } = page.shown;
  const related = Object.entries({
    Under: page.breadcrumbs,
    Children: page.children,
    'Linked from': page.backlinks,
  }).filter(([, pages]) => pages.length > 0);
  const notes = [
    `Revision ${number}, ${page.state === 'removed' ? 'removed' : state}, by ${author} (${by})`,
    ...related.map(([label, pages]) => `${label}: ${pages.map((one) => `@${one.name}`).join(' ')}`),
    ...page.proposals.map((id) => `A proposal waits: decision ${id}`),
  ];
  process.stderr.write(`\n${session.paint.dim(printable(notes.join('\n')))}\n`);
}

export async function searchWiki(session: Session, words: string[], place: Place): Promise<void> {
  const found = await session.call('wiki.search', { ...spaceOf(place), query: words.join(' ') });
  const { bold, dim } = session.paint;
  await session.printList(
    found,
    ({ title, name, excerpt }) => `${bold(oneLine(title))}  ${dim(`@${name}`)}\n  ${oneLine(excerpt)}`,
    'No page has those words.',
  );
}

export async function showHistory(session: Session, page: string, place: Place): Promise<void> {
  const all = await session.call('wiki.history', { ...spaceOf(place), page });
  const columns = [
    'REVISION',
    'STATE',
    'AGE',
    'AUTHOR',
    { title: 'TITLE', shrinksTo: 12 },
    { title: 'NOTE', shrinksTo: 20 },
  ];
  const rows = all.map(({ number, state, createdAt, author, by, title, note }) => [
    String(number),
    state,
    timeSince(createdAt),
    `${author} (${by})`,
    title,
    note ?? '',
  ]);
  await session.print(all, () => renderTable(columns, rows, session.paint.dim));
}
