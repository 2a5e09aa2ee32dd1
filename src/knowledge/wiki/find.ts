import { and, desc, eq, inArray, isNull, ne, or, type SQL, sql } from 'drizzle-orm';
import { GENERAL } from '../../core/projects/general.ts';
import { linkName, MOST_PAGES_FOUND, nameFor, pageFor, titleNames } from '../../lib/markdown/wiki.ts';
import { Refusal } from '../../lib/refusal.ts';
import { excerptOf, searchable } from '../../lib/text/words.ts';
import type { Db } from '../../system/db/store.ts';
import { links, pages, type Revision, revisions, type WikiPage } from './tables.ts';

export const isKept = isNull(pages.removedAt);
export const inReachOf = (projectId: string) => inArray(pages.projectId, [projectId, GENERAL]);

/** Published pages come before unreviewed ones, and then the project's own before the general. */
export function pagesWhere(db: Db, which: SQL | undefined): Promise<WikiPage[]> {
  return db
    .select()
    .from(pages)
    .where(which)
    .orderBy(
      sql`${pages.removedAt} is not null`,
      isNull(pages.revision),
      eq(pages.projectId, GENERAL),
      sql`lower(${pages.title})`,
      pages.name,
    );
}

/** By its id, its name or its title. */
async function findPage(db: Db, projectId: string, typed: string): Promise<WikiPage | undefined> {
  const text = typed.replace(/^@|\0/g, '');
  const isNamed = or(eq(pages.name, nameFor(text)), sql`lower(${pages.title}) = lower(${text})`);
  const found = await pagesWhere(db, or(eq(pages.id, text), and(inReachOf(projectId), isNamed)));
  const titled = found.filter(({ title }) => title.toLowerCase() === text.toLowerCase());
  // "C++" would have the name "c", and must not stand for the page "C".
  const spelt = /^[\p{L}\p{M}\p{N} -]+$/u.test(text) ? found[0] : undefined;
  return found.find(({ id }) => id === text) ?? found.find(({ name }) => name === text) ?? titled[0] ?? spelt;
}

export async function requirePage(db: Db, projectId: string, typed: string): Promise<WikiPage> {
  // What works as a link also works here.
  const page =
    (await findPage(db, projectId, typed)) ?? (await pagesNamed(db, projectId, [typed.replace(/^@/, '')]))[0];
  if (page) return page;
  throw new Refusal('missing', `There is no wiki page ${JSON.stringify(typed)}. See: muxcrew wiki ls`);
}

export const getPage = async (db: Db, id: string) => (await pagesWhere(db, eq(pages.id, id)))[0] as WikiPage;

/** The pages that these `@` names stand for. */
export async function pagesNamed(db: Db, projectId: string, mentions: string[]): Promise<WikiPage[]> {
  if (mentions.length === 0) return [];
  const wanted = new Set(mentions.map(linkName));
  const all = await db
    .select({ id: pages.id, name: pages.name, title: pages.title })
    .from(pages)
    .where(and(isKept, inReachOf(projectId)));
  const fitting = all.filter((page) => [page.name, ...titleNames(page)].some((name) => wanted.has(name)));
  const found = await pagesWhere(
    db,
    inArray(
      pages.id,
      fitting.map(({ id }) => id),
    ),
  );
  const meant = new Set(mentions.map((mention) => pageFor(found, mention)));
  return found.filter((page) => meant.has(page));
}

/** The other pages with an `@` that means this one. The same `@` can mean another page in another project. */
export async function pagesLinkingTo(db: Db, page: WikiPage): Promise<WikiPage[]> {
  const names = [page.name, ...titleNames(page)];
  const inSameProject = page.projectId === GENERAL ? undefined : eq(pages.projectId, page.projectId);
  const found = await db
    .select({ id: pages.id, projectId: pages.projectId, name: links.name })
    .from(links)
    .innerJoin(pages, eq(pages.id, links.pageId))
    .where(and(isKept, inArray(links.name, names), ne(pages.id, page.id), inSameProject));
  const ids: string[] = [];
  for (const projectId of new Set(found.map((link) => link.projectId))) {
    const own = found.filter((link) => link.projectId === projectId);
    const named = await pagesNamed(db, projectId, names);
    ids.push(...own.filter(({ name }) => pageFor(named, name)?.id === page.id).map(({ id }) => id));
  }
  return pagesWhere(db, inArray(pages.id, ids));
}

/** By default the live one, or the latest proposal of a page that has none. */
export async function revisionOf(db: Db, page: WikiPage, number = page.revision): Promise<Revision> {
  const [found] = await db
    .select()
    .from(revisions)
    .where(and(eq(revisions.pageId, page.id), number === null ? undefined : eq(revisions.number, number)))
    .orderBy(desc(eq(revisions.state, 'proposed')), desc(revisions.number))
    .limit(1);
  if (found) return found;
  throw new Refusal('missing', `${page.name} has no revision ${number}. See: muxcrew wiki history ${page.name}`);
}

/** Live pages with any of the words. One of that very title or name is first, and then those with all the words. */
export async function searchPages(db: Db, projectId: string, query: string) {
  const words = searchable(query);
  const all = sql`plainto_tsquery('english', ${words})`;
  const any = sql`replace(${all}::text, '&', '|')::tsquery`;
  const typed = query.replaceAll('\0', '').trim();
  const hasTitle = sql`lower(${pages.title}) = lower(${typed})`;
  const hasName = eq(pages.name, words ? nameFor(typed) : '');
  const rows = await db
    .select({ page: pages, text: revisions.text })
    .from(pages)
    .innerJoin(revisions, and(eq(revisions.pageId, pages.id), eq(revisions.number, pages.revision)))
    .where(and(isKept, inReachOf(projectId), or(hasTitle, hasName, sql`${pages.words} @@ ${any}`)))
    .orderBy(
      desc(hasTitle),
      desc(hasName),
      desc(sql`${pages.words} @@ ${all}`),
      desc(sql`ts_rank(${pages.words}, ${any})`),
    )
    .limit(MOST_PAGES_FOUND);
  return rows.map(({ page, text }) => ({ page, excerpt: excerptOf(text, query, 1).join() }));
}

/** The page that an agent means by a title. One whose only drafts were rejected keeps its name and their notes. */
export async function pageToPropose(db: Db, projectId: string, title: string): Promise<WikiPage | undefined> {
  const page = await findPage(db, projectId, title);
  return page?.removedAt && page.revision !== null ? undefined : page;
}
