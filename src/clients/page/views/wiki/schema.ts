import { Image } from '@tiptap/extension-image';
import { TaskItem, TaskList } from '@tiptap/extension-list';
import { TableKit } from '@tiptap/extension-table';
import { Markdown, MarkdownManager } from '@tiptap/markdown';
import { StarterKit } from '@tiptap/starter-kit';
import { withSlowBlocksAsCode } from '../../../../lib/markdown/slow-blocks.ts';
import { showImage } from './files.ts';
import { toHtml } from './render.ts';

const OwnImage = Image.extend({
  addNodeView:
    () =>
    ({ node: { attrs } }) => {
      const dom = Object.assign(document.createElement('img'), { alt: attrs.alt ?? attrs.src });
      showImage(dom, attrs.src ?? '');
      return { dom };
    },
});

/** Only what Markdown can store. */
export const EXTENSIONS = [
  StarterKit.configure({
    underline: false,
    link: { openOnClick: false, shouldAutoLink: (text) => /^https?:/.test(text) },
  }),
  OwnImage,
  TaskList,
  TaskItem.configure({ nested: true }),
  TableKit,
  Markdown,
];

/** Whether a text reads the same after a trip through the editor. */
export function survivesRichText(text: string): boolean {
  if (withSlowBlocksAsCode(text) !== text) return false;
  const hasHtml = /<[a-z!/]/i.test(text) && /&lt;[a-z!/]/i.test(toHtml(text).replace(/<code[^>]*>[^<]*/g, ''));
  if (hasHtml) return false;
  const manager = new MarkdownManager({ extensions: EXTENSIONS });
  const after = withBareAddresses(manager.serialize(manager.parse(text)));
  // Spacing, and the choice among marks that mean the same, are all that may differ.
  const spelling = (markdown: string) => markdown.replace(/[-\s*_+]/g, '');
  const looks = (markdown: string) => toHtml(markdown).replace(/<\/?p>|\s/g, '');
  return spelling(after) === spelling(text) && looks(after) === looks(text);
}

/** The editor spells a bare address out as a link to itself. */
export function withBareAddresses(markdown: string): string {
  return markdown.replace(/(?<![^\s(])\[(https?:[^\]\s]+)\]\(([^\s()]+)\)(?![^\s.,;:)])/g, (link, label, address) =>
    label.replaceAll('&amp;', '&').replaceAll('\\', '') === address ? address : link,
  );
}

/** Whether the page will show the very characters that the editor does. */
export function readsAs(markdown: string, shown: string): boolean {
  const { content } = Object.assign(document.createElement('template'), { innerHTML: toHtml(markdown) });
  return content.textContent.replace(/\s/g, '') === shown.replace(/\s/g, '');
}
