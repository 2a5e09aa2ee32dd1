import './editor.css';
import { LanguageDescription } from '@codemirror/language';
import { languages } from '@codemirror/language-data';
import { EditorState, StateEffect } from '@codemirror/state';
import { oneDark } from '@codemirror/theme-one-dark';
import { basicSetup, EditorView } from 'codemirror';
import { useEffect, useRef, useState } from 'react';
import { call, type Input } from '../../data/api.ts';
import { nameOf } from '../../data/url.ts';
import { Action } from '../../parts/actions.tsx';
import { Fault } from '../../parts/basics.tsx';

/** The file is read once: nothing replaces it under the person's hands. */
export function Editor({ job, folder, path, line }: Input<'files.read'> & { line?: number }) {
  const host = useRef<HTMLDivElement>(null);
  const open = useRef<{ view: EditorView; digest: string; draft: string }>(undefined);
  const [status, setStatus] = useState<{ fault?: string; isChanged?: boolean; isSaved?: boolean }>({});
  const [loads, setLoads] = useState(0);

  function onChange(text: string): void {
    setStatus({ isChanged: true });
    if (open.current && text.length < 500_000)
      sessionStorage.setItem(open.current.draft, JSON.stringify({ text, digest: open.current.digest }));
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: `loads` is there to have it read again.
  useEffect(() => {
    let isOver = false;
    async function load(): Promise<void> {
      const onDisk = await call('files.read', { job, folder, path });
      if (isOver || !host.current) return;
      // What was typed and not saved is taken up again, with the digest of the text that it started from.
      const draft = `file ${job ?? folder} ${path}`;
      const kept: typeof onDisk | null = JSON.parse(sessionStorage.getItem(draft) ?? 'null');
      const { text, digest } = kept ?? onDisk;
      // In a shadow root CodeMirror needs no inline style, which the page's policy forbids.
      const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
      const view = new EditorView({ doc: text, parent: root, root, extensions: extensionsFor(path, text, onChange) });
      open.current = { view, digest, draft };
      if (line) goToLine(view, line);
      setStatus({ isChanged: kept !== null });
      const language = await LanguageDescription.matchFilename(languages, nameOf(path))?.load();
      if (language && !isOver) view.dispatch({ effects: StateEffect.appendConfig.of(language) });
    }
    load().catch((error) => setStatus({ fault: error.message }));
    return () => {
      isOver = true;
      open.current?.view.destroy();
    };
  }, [job, folder, path, line, loads]);

  async function save(): Promise<void> {
    const file = open.current;
    if (!file) return;
    const text = file.view.state.sliceDoc();
    file.digest = (await call('files.write', { job, folder, path, text, digest: file.digest })).digest;
    if (file.view.state.sliceDoc() !== text) return onChange(file.view.state.sliceDoc());
    sessionStorage.removeItem(file.draft);
    setStatus({ isSaved: true });
  }
  function reload(): void {
    sessionStorage.removeItem(open.current?.draft ?? '');
    setLoads(loads + 1);
  }

  return (
    <>
      <div className="row editor-tools">
        <Action key={loads} look="primary" run={save}>
          Save
        </Action>
        <Action run={reload} question={status.isChanged ? 'Drop your changes?' : undefined}>
          Load again
        </Action>
        <output className="faint">{status.isChanged ? 'Not saved' : status.isSaved && 'Saved'}</output>
      </div>
      <Fault>{status.fault}</Fault>
      <div ref={host} className="editor" />
    </>
  );
}

function goToLine(view: EditorView, line: number): void {
  const { doc } = view.state;
  const { from } = doc.line(Math.min(Math.max(1, line), doc.lines));
  view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: 'center' }) });
  view.focus();
}

function extensionsFor(path: string, text: string, onChange: (text: string) => void) {
  return [
    basicSetup,
    EditorView.lineWrapping,
    // Without this, a file's line endings would all be changed on saving.
    EditorState.lineSeparator.of(text.includes('\r\n') && !/(?<!\r)\n/.test(text) ? '\r\n' : '\n'),
    EditorView.clipboardInputFilter.of((pasted, state) => pasted.replace(/\r?\n/g, state.lineBreak)),
    EditorView.contentAttributes.of({ 'aria-label': path }),
    EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.sliceDoc())),
    matchMedia('(prefers-color-scheme: dark)').matches ? oneDark : [],
  ];
}
