import { useLayoutEffect, useRef, useState } from 'react';
import type { Page } from '../../data/api.ts';
import { useField } from '../../form/field.ts';
import { Labelled, TextField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Button } from '../../parts/basics.tsx';
import { TextArea } from '../../parts/fields.tsx';
import { RichText } from './rich-text.tsx';
import { survivesRichText } from './schema.ts';

export function Editing({ page: { id, name, title, text, revision, project, state } }: { page: Page }) {
  const [wantsRich, setWantsRich] = useState(true);
  return (
    <Form
      id={`wiki page ${id}`}
      title={`The wiki page @${name}`}
      className="wiki-editing"
      autosave="pause"
      saved={{ title, text, base: revision }}
      submit={({ values, send }) => send('wiki.save', { page: id, ...values })}
      tools={<Button onClick={() => setWantsRich(!wantsRich)}>{wantsRich ? 'Markdown' : 'Rich text'}</Button>}
    >
      {state === 'removed' && <p className="warn">This page was removed. A change brings it back.</p>}
      <TextField label="Title" name="title" required />
      <PageText key={String(wantsRich)} wantsRich={wantsRich} folder={project ?? undefined} />
    </Form>
  );
}

function PageText({ wantsRich, folder }: { wantsRich: boolean; folder: string | undefined }) {
  const field = useField('text', { label: 'The page' });
  const load = (text: string) => ({ text, isRich: wantsRich && survivesRichText(text) });
  // The last text that did not come from the typing here: the first, another tab's, or a settled conflict.
  const [loaded, setLoaded] = useState(() => load(field.value));
  const typed = useRef(field.value);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `load` is the same for one `wantsRich`, which is the key.
  useLayoutEffect(() => {
    if (field.value !== typed.current) setLoaded(load(field.value));
    typed.current = field.value;
  }, [field.value]);
  function type(text: string): void {
    typed.current = text;
    field.set(text);
  }
  return (
    <Labelled field={field}>
      {wantsRich && !loaded.isRich && (
        <p className="faint">This page has Markdown that rich text would lose, such as HTML or a footnote.</p>
      )}
      {loaded.isRich ? (
        <RichText loaded={loaded} folder={folder} onChange={type} />
      ) : (
        <TextArea
          label="The page, as Markdown"
          className="code"
          rows={20}
          aria-invalid={Boolean(field.fault)}
          aria-describedby={field.faultId}
          value={field.value}
          onValue={type}
        />
      )}
    </Labelled>
  );
}
