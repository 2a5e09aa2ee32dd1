import { LanguageDescription } from '@codemirror/language';
import { languages } from '@codemirror/language-data';
import { EditorState, Prec, StateEffect, Transaction } from '@codemirror/state';
import { oneDark } from '@codemirror/theme-one-dark';
import { basicSetup, EditorView } from 'codemirror';
import { useLayoutEffect, useRef } from 'react';
import { nameOf } from '../../data/url.ts';
import { useField } from '../../form/field.ts';
import { bringIntoSight, Fault } from '../../parts/basics.tsx';

/** The pinned heading and the Save button cover this much of the window's top. */
const COVERED_PX = 120;

interface Props {
  path: string;
  /** The line to open at. */
  line?: number;
  /** Without it, a file's line endings would all be changed on saving. */
  lineBreak: string;
}

/** The form's value `text`, in CodeMirror. */
export function CodeField({ path, line, lineBreak }: Props) {
  const field = useField('text', { label: path });
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(undefined);

  // biome-ignore lint/correctness/useExhaustiveDependencies: later values reach the editor by the next effect.
  useLayoutEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror needs no inline style, which the page's policy forbids.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
    const extensions = extensionsFor(path, lineBreak, field.set);
    const view = new EditorView({ doc: field.value, parent: root, root, extensions });
    editor.current = view;
    if (line) goToLine(view, line);
    // Without its language, the file only lacks colours.
    LanguageDescription.matchFilename(languages, nameOf(path))
      ?.load()
      .then((language) => view.dispatch({ effects: StateEffect.appendConfig.of(language) }))
      .catch(() => {});
    return () => view.destroy();
  }, [path, line, lineBreak]);

  useLayoutEffect(() => {
    if (editor.current && editor.current.state.sliceDoc() !== field.value) replaceText(editor.current, field.value);
  }, [field.value]);

  return (
    <>
      <Fault ref={bringIntoSight}>{field.fault}</Fault>
      <div ref={host} className="editor" />
    </>
  );
}

/** For a text that came from elsewhere, which Undo must not take back. */
function replaceText(view: EditorView, text: string): void {
  const { doc, selection } = view.state;
  const insert = view.state.toText(text);
  view.dispatch({
    changes: { from: 0, to: doc.length, insert },
    selection: { anchor: Math.min(selection.main.head, insert.length) },
    annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
  });
}

function goToLine(view: EditorView, line: number): void {
  const { doc } = view.state;
  const { from } = doc.line(Math.min(Math.max(1, line), doc.lines));
  view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: 'center' }) });
  // On a phone the focus would bring up a keyboard, over the line.
  if (matchMedia('(pointer: fine)').matches) view.focus();
}

function extensionsFor(path: string, lineBreak: string, onChange: (text: string) => void) {
  return [
    // Before the defaults, which would add a line while the form saves.
    Prec.highest(
      EditorView.domEventHandlers({ keydown: ({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) }),
    ),
    basicSetup,
    EditorView.lineWrapping,
    EditorView.scrollMargins.of(() => ({ top: COVERED_PX })),
    EditorState.lineSeparator.of(lineBreak),
    EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r?\n/g, lineBreak)),
    EditorView.contentAttributes.of({ 'aria-label': path }),
    EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((one) => one.docChanged && !one.annotation(Transaction.remote))) onChange(state.sliceDoc());
    }),
    matchMedia('(prefers-color-scheme: dark)').matches ? oneDark : [],
  ];
}
