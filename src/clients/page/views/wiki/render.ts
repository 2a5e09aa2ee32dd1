import { micromark } from 'micromark';
import { gfmAutolinkLiteral, gfmAutolinkLiteralHtml } from 'micromark-extension-gfm-autolink-literal';
import { gfmStrikethrough, gfmStrikethroughHtml } from 'micromark-extension-gfm-strikethrough';
import { gfmTable, gfmTableHtml } from 'micromark-extension-gfm-table';
import { gfmTaskListItem, gfmTaskListItemHtml } from 'micromark-extension-gfm-task-list-item';
import { playerFor } from '../../../../lib/markdown/embeds.ts';
import { withSlowBlocksAsCode } from '../../../../lib/markdown/slow-blocks.ts';
import { linkUp, nameFor } from '../../../../lib/markdown/wiki.ts';
import type { Output } from '../../data/api.ts';
import { fileIdOf, saveFile, showImage } from './files.ts';

const DIALECT = {
  extensions: [gfmTable(), gfmAutolinkLiteral(), gfmStrikethrough({ singleTilde: false }), gfmTaskListItem()],
  htmlExtensions: [gfmTableHtml(), gfmAutolinkLiteralHtml(), gfmStrikethroughHtml(), gfmTaskListItemHtml()],
};

export const toHtml = (markdown: string) => micromark(withSlowBlocksAsCode(markdown), DIALECT);

function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: Partial<HTMLElementTagNameMap[Tag]>) {
  return Object.assign(document.createElement(tag), properties);
}

/** micromark escapes all HTML and drops an address that would run. In a template, nothing loads before it is looked over. */
export function renderPage(
  { text, links }: Pick<Output<'wiki.get'>, 'text' | 'links'>,
  navigate: (path: string) => void,
) {
  const { content } = element('template', { innerHTML: toHtml(linkUp(text, links, ({ id }) => `/wiki/${id}`)) });
  const images: [HTMLImageElement, string][] = [];
  for (const image of content.querySelectorAll('img')) {
    const href = image.getAttribute('src') ?? '';
    image.removeAttribute('src');
    if (fileIdOf(href)) images.push([image, href]);
    else image.replaceWith(element('a', { href, textContent: image.alt || href }));
  }
  for (const link of content.querySelectorAll('a')) wire(link, navigate);
  for (const box of content.querySelectorAll('input')) box.ariaLabel = box.checked ? 'Done' : 'To do';
  for (const [image, href] of images) showImage(image, href);
  const headings = [...content.querySelectorAll('h1, h2, h3')].map((heading, index) => {
    heading.id = `${index + 1}-${nameFor(heading.textContent)}`;
    return { id: heading.id, title: heading.textContent, isMinor: heading.tagName === 'H3' };
  });
  return { nodes: [...content.childNodes], headings };
}

function wire(link: HTMLAnchorElement, navigate: (path: string) => void): void {
  const href = link.getAttribute('href') ?? '';
  const [fileId, player] = [fileIdOf(href), playerFor(href)];
  if (fileId || /^\/wiki\/\w+$/.test(href))
    link.onclick = (event) => {
      event.preventDefault();
      if (fileId) saveFile(fileId).catch(({ message }) => link.after(` (${message})`));
      else navigate(href);
    };
  else if (/^(https?|mailto):/.test(href)) Object.assign(link, { target: '_blank', rel: 'noreferrer' });
  else link.replaceWith(...link.childNodes);
  if (player && link.parentElement?.tagName === 'P' && link.parentElement.childNodes.length === 1)
    link.after(' ', playButton(player));
}

/** Its host learns of the reader only once they ask for it. */
function playButton(src: string): HTMLElement {
  const button = element('button', { type: 'button', textContent: 'Play it here' });
  button.onclick = () => {
    const frame = element('iframe', { src, title: 'A video', allow: 'fullscreen', referrerPolicy: 'strict-origin' });
    frame.sandbox.add('allow-scripts', 'allow-same-origin', 'allow-presentation');
    button.replaceWith(frame);
  };
  return button;
}
