// The wiki's conventions within Markdown, for the daemon and every surface.
import { replaceMentions } from './mentions.ts';

export const LONGEST_PAGE = 300_000;
export const MOST_PAGES_FOUND = 30;
export const LARGEST_WIKI_FILE_BYTES = 20_000_000;

/** Where a page's Markdown points for an uploaded file. */
export const FILE_ADDRESS = /\/wiki-files\/([a-z\d]+)\/([^\s)"]*)/g;
export const addressOfFile = (id: string, name: string) =>
  `/wiki-files/${id}/${encodeURIComponent(name).replace(/[()]/g, '-')}`;

export function nameFor(title: string): string {
  const words =
    title
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return [...words.join('-')].slice(0, 60).join('').replace(/-$/, '') || 'page';
}

/** A first line of `# Title` is taken as the title. */
export function splitTitle(markdown: string): { title?: string; text: string } {
  const [whole = '', title] = /^\s*# +(.{1,200})(?:\r?\n\s*|$)/.exec(markdown) ?? [];
  return { title: title?.trim(), text: markdown.slice(whole.length) };
}

/** The tree as a list: each page after its parent, with its depth. */
export function inTreeOrder<Page extends { id: string; parentId: string | null }>(
  all: Page[],
): (Page & { depth: number })[] {
  const ids = new Set(all.map(({ id }) => id));
  const children = new Map<string | null, Page[]>();
  for (const page of all) {
    const parent = ids.has(page.parentId ?? '') ? page.parentId : null;
    children.set(parent, [...(children.get(parent) ?? []), page]);
  }
  const under = (parent: string | null, depth: number): (Page & { depth: number })[] =>
    (children.get(parent) ?? []).flatMap((page) => [{ ...page, depth }, ...under(page.id, depth + 1)]);
  return under(null, 0);
}

/** `@"Release steps"` names a page by its title. `@src/cart.js` names none. */
export const linkName = (mention: string) =>
  /\s/.test(mention) ? nameFor(mention) : mention.replaceAll('\0', '').toLowerCase().slice(0, 100);

/** The link names that a page answers to by its present title. */
export const titleNames = ({ title }: { title: string }) => [nameFor(title), linkName(title)];

/** The first of these pages that an `@` means. Names come before titles, so that no rename takes a link over. */
export function pageFor<Page extends { name: string; title: string }>(
  pages: Page[],
  mention: string,
): Page | undefined {
  const wanted = linkName(mention);
  return pages.find(({ name }) => name === wanted) ?? pages.find((page) => titleNames(page).includes(wanted));
}

/** Turns each `@` that names one of these pages into a Markdown link. */
export function linkUp<Page extends { name: string; title: string }>(
  text: string,
  pages: Page[],
  addressOf: (page: Page) => string,
): string {
  return replaceMentions(text, (mention) => {
    const page = pageFor(pages, mention);
    return page && `[${page.title.replace(/[[\]\\*_`<&]/g, '\\$&')}](${addressOf(page)})`;
  });
}
