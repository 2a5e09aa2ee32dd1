import { and, eq, like, sql } from 'drizzle-orm';
import { z } from 'zod';
import { newId } from '../../lib/ids.ts';
import { mentionsIn } from '../../lib/markdown/mentions.ts';
import { LONGEST_PAGE, linkName, nameFor } from '../../lib/markdown/wiki.ts';
import { Refusal } from '../../lib/refusal.ts';
import { searchable } from '../../lib/text/words.ts';
import type { Tx } from '../../system/db/store.ts';
import { getPage } from './find.ts';
import { links, pages, type Revision, revisions, type WikiPage } from './tables.ts';

const DEEPEST = 20;

export const pageTitle = z
  .string()
  .trim()
  .min(1, 'The title is empty. Give the page one.')
  .max(200, 'The title is over the limit of 200 characters. Shorten it.')
  .regex(/^[^\n]*$/, 'A title has one line.');
export const pageText = z
  .string()
  .max(LONGEST_PAGE, `The page is over the limit of ${LONGEST_PAGE} characters. Split it.`);

export type Draft = Pick<Revision, 'title' | 'text' | 'author' | 'by' | 'base'> &
  Partial<Pick<Revision, 'jobId' | 'note'>>;

export const tidy = (text: string) =>
  text
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .trimEnd();

/** Adds a page with a free name and no revision yet. */
export async function addPage(
  tx: Tx,
  projectId: string,
  title: string,
  more: Partial<Pick<WikiPage, 'parentId' | 'reportId'>> = {},
): Promise<WikiPage> {
  const stem = nameFor(title);
  const taken = await tx.db
    .select({ name: pages.name })
    .from(pages)
    .where(and(eq(pages.projectId, projectId), like(pages.name, `${stem}%`)));
  let name = stem;
  for (let number = 2; taken.some((page) => page.name === name); number++) name = `${stem}-${number}`;
  const [page] = await tx.db
    .insert(pages)
    .values({ id: newId(), projectId, name, title, ...more })
    .returning();
  return page as WikiPage;
}

export async function addRevision(
  tx: Tx,
  { id: pageId }: WikiPage,
  draft: Draft,
  state: Revision['state'],
): Promise<Revision> {
  const number = sql`(select coalesce(max(number), 0) + 1 from ${revisions} where page_id = ${pageId})`;
  const [revision] = await tx.db
    .insert(revisions)
    .values({ ...draft, text: tidy(draft.text), pageId, number, state })
    .returning();
  tx.emit({ jobId: null }, { type: 'wiki.changed', pageId });
  return revision as Revision;
}

export async function updateRevision(tx: Tx, { pageId, number }: Revision, change: Partial<Revision>): Promise<void> {
  await tx.db
    .update(revisions)
    .set(change)
    .where(and(eq(revisions.pageId, pageId), eq(revisions.number, number)));
  tx.emit({ jobId: null }, { type: 'wiki.changed', pageId });
}

/** The only way in which a live page changes. */
export async function makeLive(tx: Tx, { pageId, number, title, text }: Revision): Promise<WikiPage> {
  const words = sql`setweight(to_tsvector('english', ${searchable(title)}), 'A') || to_tsvector('english', ${searchable(text)})`;
  await tx.db
    .update(pages)
    .set({ revision: number, title, words, updatedAt: new Date(), removedAt: null })
    .where(eq(pages.id, pageId));
  await tx.db.delete(links).where(eq(links.pageId, pageId));
  const names = [...new Set(mentionsIn(text).map(linkName))];
  if (names.length > 0)
    await tx.db
      .insert(links)
      .values(names.map((name) => ({ pageId, name })))
      .onConflictDoNothing();
  return getPage(tx.db, pageId);
}

export async function publish(tx: Tx, page: WikiPage, draft: Draft): Promise<WikiPage> {
  return makeLive(tx, await addRevision(tx, page, draft, 'published'));
}

/** From the top of the tree down to the page's parent. */
export async function ancestorsOf(tx: Pick<Tx, 'db'>, { parentId }: Pick<WikiPage, 'parentId'>): Promise<WikiPage[]> {
  const parent = parentId && (await getPage(tx.db, parentId));
  return parent ? [...(await ancestorsOf(tx, parent)), parent] : [];
}

export async function putUnder(tx: Tx, page: WikiPage, parent: WikiPage | undefined): Promise<void> {
  const above = await ancestorsOf(tx, { parentId: parent?.id ?? null });
  const refusal = (why: string) => new Refusal('conflict', why, { parent: why });
  if (parent && parent.projectId !== page.projectId)
    throw refusal(`${parent.name} is in another space. A page stays in its own.`);
  if (parent?.removedAt) throw refusal(`${parent.name} was removed. Bring it back first, or choose another page.`);
  if (above.some(({ id }) => id === page.id))
    throw refusal(`${page.name} cannot go under itself, or under a page that is under it.`);
  if (above.length >= DEEPEST) throw refusal(`The tree is limited to ${DEEPEST} levels.`);
  await tx.db
    .update(pages)
    .set({ parentId: parent?.id ?? null })
    .where(eq(pages.id, page.id));
  tx.emit({ jobId: null }, { type: 'wiki.changed', pageId: page.id });
}

/** Its revisions stay, and its children move up. */
export async function removePage(tx: Tx, { id, parentId }: WikiPage): Promise<void> {
  await tx.db.update(pages).set({ parentId }).where(eq(pages.parentId, id));
  await tx.db.update(pages).set({ removedAt: new Date() }).where(eq(pages.id, id));
  tx.emit({ jobId: null }, { type: 'wiki.changed', pageId: id });
}
