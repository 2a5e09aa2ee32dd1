import { type ChainedCommands, type Editor, EditorContent, useEditor } from '@tiptap/react';
import { useRef, useState } from 'react';
import { useLive } from '../../data/live.ts';
import { useAction } from '../../parts/actions.tsx';
import { Button, Fault } from '../../parts/basics.tsx';
import { FileButton } from '../../parts/file-button.tsx';
import { uploadFile } from './files.ts';
import { isWikiChange } from './home.tsx';
import { EXTENSIONS, readsAs, survivesRichText, withBareAddresses } from './schema.ts';

const MOST_OFFERS = 6;
/** It is compared at each key. */
const LONGEST_COMPARED = 20_000;

/** `within` is where the cursor must be for it to be offered. */
const TOOLS: { label: string; node: string; within?: string; run(chain: ChainedCommands): ChainedCommands }[] = [
  { label: 'Bold', node: 'bold', run: (chain) => chain.toggleBold() },
  { label: 'Italic', node: 'italic', run: (chain) => chain.toggleItalic() },
  { label: 'Heading', node: 'heading', run: (chain) => chain.toggleHeading({ level: 2 }) },
  { label: 'List', node: 'bulletList', run: (chain) => chain.toggleBulletList() },
  { label: 'Tasks', node: 'taskList', run: (chain) => chain.toggleTaskList() },
  { label: 'Quote', node: 'blockquote', run: (chain) => chain.toggleBlockquote() },
  { label: 'Code', node: 'codeBlock', run: (chain) => chain.toggleCodeBlock() },
  { label: 'Link', node: 'link', run: askForLink },
  { label: 'Table', node: 'table', run: (chain) => chain.insertTable({ rows: 3, cols: 2 }) },
  { label: 'Add a row', node: '', within: 'table', run: (chain) => chain.addRowAfter() },
  { label: 'Add a column', node: '', within: 'table', run: (chain) => chain.addColumnAfter() },
  { label: 'Delete the row', node: '', within: 'table', run: (chain) => chain.deleteRow() },
  { label: 'Delete the column', node: '', within: 'table', run: (chain) => chain.deleteColumn() },
];

function askForLink(chain: ChainedCommands): ChainedCommands {
  const href = prompt('Its address, or nothing to remove the link');
  if (href === null) return chain;
  return href ? chain.extendMarkRange('link').setLink({ href }) : chain.unsetLink();
}

interface RichTextProps {
  first: string;
  folder?: string;
  onChange(text: string): void;
}

export function RichText({ first, folder, onChange }: RichTextProps) {
  const upload = useAction();
  const pages = useLive('wiki.list', { folder }, isWikiChange).value ?? [];
  const takeOffer = useRef<() => boolean>(undefined);
  function add(files: File[]): boolean {
    if (files.length > 0) void upload.run(() => insertFiles(editor, files));
    return files.length > 0;
  }
  const [differs, setDiffers] = useState(false);
  function report(now: Editor): void {
    const markdown = withBareAddresses(now.getMarkdown());
    onChange(markdown);
    setDiffers(markdown.length < LONGEST_COMPARED && !readsAs(markdown, now.state.doc.textContent));
  }
  function pasteMarkdown(data: DataTransfer | null): boolean {
    const text = data?.types.includes('text/html') || editor.isActive('codeBlock') ? '' : data?.getData('text/plain');
    return Boolean(
      text?.includes('\n') &&
        survivesRichText(text) &&
        editor.commands.insertContent(text, { contentType: 'markdown' }),
    );
  }
  const editor: Editor = useEditor({
    extensions: EXTENSIONS,
    content: first,
    contentType: 'markdown',
    // The page's policy allows no inline styles.
    injectCSS: false,
    shouldRerenderOnTransaction: true,
    editorProps: {
      attributes: { class: 'prose wiki', role: 'textbox', 'aria-multiline': 'true', 'aria-label': 'The page' },
      // A cell of a Markdown table has one line.
      handleKeyDown: (_, { key }) =>
        key === 'Enter' ? editor.isActive('table') : key === 'Tab' && (takeOffer.current?.() ?? false),
      handlePaste: (_, { clipboardData }) => add([...(clipboardData?.files ?? [])]) || pasteMarkdown(clipboardData),
      handleDrop: (_, { dataTransfer }) => add([...(dataTransfer?.files ?? [])]),
    },
    onUpdate: ({ editor: now, transaction }) => transaction.docChanged && report(now),
  });

  const { $from, from } = editor.state.selection;
  const typed = /(?:^|[\s(])@([\p{L}\d-]*)$/u.exec($from.parent.textBetween(0, $from.parentOffset))?.[1];
  const offers =
    typed === undefined
      ? []
      : pages
          .filter(({ name, title }) => `${name} ${title.toLowerCase()}`.includes(typed.toLowerCase()))
          .slice(0, MOST_OFFERS);
  const link = (name: string) =>
    editor
      .chain()
      .focus()
      .insertContentAt({ from: from - (typed?.length ?? 0), to: from }, { type: 'text', text: `${name} ` })
      .run();
  takeOffer.current = offers[0] && (() => link(offers[0]?.name ?? ''));
  return (
    <>
      <div className="row toolbar">
        {offers.map(({ id, name, title }) => (
          <Button key={id} className="primary" onClick={() => link(name)}>
            @ {title}
          </Button>
        ))}
        <FileButton label="Add a file" multiple take={add} />
        {TOOLS.filter(({ within }) => !within || editor.isActive(within)).map(({ label, node, run }) => (
          <Button
            key={label}
            aria-pressed={node ? editor.isActive(node) : undefined}
            onClick={() => run(editor.chain().focus()).run()}
          >
            {label}
          </Button>
        ))}
      </div>
      <Fault>{upload.fault}</Fault>
      <EditorContent editor={editor} />
      {differs && (
        <p className="warn">Markdown cannot hold some of this as it looks here. See it under Markdown or Read.</p>
      )}
      <p className="faint">Type @ to link to a page; Tab takes the first. Images can be pasted.</p>
    </>
  );
}

async function insertFiles(editor: Editor, files: File[]): Promise<void> {
  for (const file of files) {
    const { address, isImage } = await uploadFile(file);
    const node = isImage
      ? { type: 'image', attrs: { src: address, alt: file.name } }
      : { type: 'text', text: file.name, marks: [{ type: 'link', attrs: { href: address } }] };
    editor.chain().focus().insertContent(node).run();
  }
}
