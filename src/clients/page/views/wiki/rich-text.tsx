import { NodeSelection } from '@tiptap/pm/state';
import { type Editor, EditorContent, useEditor } from '@tiptap/react';
import { useLayoutEffect, useRef, useState } from 'react';
import { messageOf } from '../../../../lib/refusal.ts';
import { useLive } from '../../data/live.ts';
import { Button, Fault } from '../../parts/basics.tsx';
import { uploadFile } from './files.ts';
import { isWikiChange } from './home.tsx';
import { EXTENSIONS, readsAs, survivesRichText, withBareAddresses } from './schema.ts';
import { Toolbar } from './toolbar.tsx';

const MOST_OFFERS = 6;
/** It is compared at each key. */
const LONGEST_COMPARED = 20_000;
/** In pixels. The cursor is kept clear of the tabs and the toolbar above, and of the bars below. */
const CLEARANCE = { top: 160, bottom: 140, left: 5, right: 5 };

interface RichTextProps {
  /** Each new one replaces what the editor holds. */
  loaded: { text: string };
  folder?: string;
  onChange(text: string): void;
}

export function RichText({ loaded, folder, onChange }: RichTextProps) {
  const [first] = useState(loaded);
  const [upload, setUpload] = useState<{ isBusy?: boolean; fault?: string }>({});
  const uploads = useRef(Promise.resolve());
  const pages = useLive('wiki.list', { folder }, isWikiChange).value ?? [];
  const takeOffer = useRef<() => boolean>(undefined);
  function add(files: File[]): boolean {
    const faults: string[] = [];
    // In turn, so that they keep their order, and each whether or not another is refused.
    for (const file of files)
      uploads.current = uploads.current.then(async () => {
        setUpload({ isBusy: true });
        await insertFile(editor, file).catch((error) => faults.push(messageOf(error)));
        setUpload({ fault: faults.join('\n') });
      });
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
    content: first.text,
    contentType: 'markdown',
    // The page's policy allows no inline styles.
    injectCSS: false,
    shouldRerenderOnTransaction: true,
    editorProps: {
      attributes: { class: 'prose wiki', role: 'textbox', 'aria-multiline': 'true', 'aria-label': 'The page' },
      scrollThreshold: CLEARANCE,
      scrollMargin: CLEARANCE,
      handleTextInput: (_, __, ___, text) =>
        stepPastImage(editor) && editor.commands.insertContent({ type: 'text', text }),
      // A cell of a Markdown table has one line.
      handleKeyDown: (_, { key }) =>
        key === 'Enter' ? editor.isActive('table') : key === 'Tab' && (takeOffer.current?.() ?? false),
      handlePaste: (_, { clipboardData }) => add([...(clipboardData?.files ?? [])]) || pasteMarkdown(clipboardData),
      handleDrop: (_, { dataTransfer }) => add([...(dataTransfer?.files ?? [])]),
    },
    onUpdate: ({ editor: now, transaction }) => transaction.docChanged && report(now),
  });
  useLayoutEffect(() => {
    if (loaded === first) return;
    const { from } = editor.state.selection;
    // Undo is for the person's own changes.
    const chain = editor.chain().setMeta('addToHistory', false);
    chain.setContent(loaded.text, { contentType: 'markdown', emitUpdate: false }).setTextSelection(from).run();
  }, [editor, loaded, first]);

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
      <Toolbar editor={editor} addFiles={add}>
        {offers.map(({ id, name, title }) => (
          <Button key={id} className="primary" onClick={() => link(name)}>
            @ {title}
          </Button>
        ))}
        {upload.isBusy && <output className="faint">Uploading…</output>}
        <Fault>{upload.fault}</Fault>
      </Toolbar>
      <EditorContent editor={editor} />
      {differs && (
        <p className="warn">Markdown cannot hold some of this as it looks here. See it under Markdown or Read.</p>
      )}
      <p className="faint">Type @ to link to a page; Tab takes the first. Images can be pasted.</p>
    </>
  );
}

/** It goes after what is selected, and replaces nothing. */
async function insertFile(editor: Editor, file: File): Promise<void> {
  const { address, isImage } = await uploadFile(file);
  const link = { type: 'text', text: file.name, marks: [{ type: 'link', attrs: { href: address } }] };
  const content = isImage
    ? { type: 'image', attrs: { src: address, alt: file.name } }
    : [link, { type: 'text', text: ' ' }];
  stepPastImage(editor);
  editor.commands.insertContentAt(editor.state.selection.to, content);
  stepPastImage(editor);
  editor.commands.focus();
}

/** What is typed would replace an image that is selected. False if none is. */
function stepPastImage(editor: Editor): boolean {
  const { selection } = editor.state;
  if (!(selection instanceof NodeSelection) || selection.node.type.name !== 'image') return false;
  const chain = editor.chain();
  if (selection.$to.nodeAfter?.type.name !== 'paragraph') chain.insertContentAt(selection.to, { type: 'paragraph' });
  return chain.setTextSelection(selection.to + 1).run();
}
