import { Image } from '@tiptap/extension-image';
import { TaskItem, TaskList } from '@tiptap/extension-list';
import { TableKit } from '@tiptap/extension-table';
import { Markdown, MarkdownManager } from '@tiptap/markdown';
import { StarterKit } from '@tiptap/starter-kit';
import { isRisky } from '../../../../text/risky-markdown.ts';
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
  StarterKit.configure({ underline: false, link: { openOnClick: false } }),
  OwnImage,
  TaskList,
  TaskItem.configure({ nested: true }),
  TableKit,
  Markdown,
];

/** Whether a text reads the same after a trip through the editor. */
export function survivesRichText(text: string): boolean {
  if (isRisky(text)) return false;
  const hasHtml = /<[a-z!/]/i.test(text) && /&lt;[a-z!/]/i.test(toHtml(text).replace(/<code[^>]*>[^<]*/g, ''));
  if (hasHtml) return false;
  const manager = new MarkdownManager({ extensions: EXTENSIONS });
  const looks = (markdown: string) => toHtml(markdown).replace(/<\/?p>|\s/g, '');
  return looks(manager.serialize(manager.parse(text))) === looks(text);
}
