import { useState } from 'react';
import { diffOf } from '../../../../lib/text/line-diff.ts';
import { UNSETTLED, withBothVersions } from '../../../../lib/text/two-versions.ts';
import type { Page } from '../../data/api.ts';
import { Form } from '../../parts/actions.tsx';
import { Button, Fault, Section } from '../../parts/basics.tsx';
import { Text, TextArea } from '../../parts/fields.tsx';
import { Code } from '../../parts/markdown.tsx';
import { useAutosave } from './autosave.ts';
import { RichText } from './rich-text.tsx';
import { survivesRichText } from './schema.ts';

export function Editing({ page }: { page: Page }) {
  const { draft, isSaved, fault, theirs, change, settle } = useAutosave(page);
  const [mode, setMode] = useState<'rich' | 'source' | 'only source'>(() =>
    survivesRichText(draft.text) ? 'rich' : 'only source',
  );
  const richIfItCan = (text: string) => setMode(survivesRichText(text) ? 'rich' : 'only source');
  const [round, setRound] = useState(0);
  function keep(changes: { text: string }): void {
    richIfItCan(changes.text);
    setRound(round + 1);
    if (theirs) settle(theirs, changes);
  }
  return (
    <>
      <Text label="Title" value={draft.title} onValue={(value) => change({ title: value })} />
      <div className="spread">
        <output className="faint">{isSaved ? 'Saved' : fault || theirs ? 'Not saved' : 'Saving…'}</output>
        <Button onClick={() => (mode === 'rich' ? setMode('source') : richIfItCan(draft.text))}>
          {mode === 'rich' ? 'Markdown' : 'Rich text'}
        </Button>
      </div>
      <Fault>
        {theirs
          ? `${theirs.shown.author} has changed this page since you opened it. Your text is kept, and not published. Settle the two below.`
          : fault}
      </Fault>
      {mode === 'only source' && (
        <p className="faint">This page has Markdown that rich text would lose, such as HTML or a footnote.</p>
      )}
      {mode === 'rich' ? (
        <RichText
          key={round}
          first={draft.text}
          folder={page.project ?? undefined}
          onChange={(text) => change({ text })}
        />
      ) : (
        <TextArea
          label="The page, as Markdown"
          className="code"
          rows={20}
          value={draft.text}
          onValue={(value) => change({ text: value })}
        />
      )}
      {theirs && <TwoVersions mine={draft.text} theirs={theirs} keep={keep} />}
    </>
  );
}

interface TwoVersionsProps {
  mine: string;
  theirs: Page;
  keep(changes: { text: string; title?: string }): void;
}

function TwoVersions({ mine, theirs, keep }: TwoVersionsProps) {
  function keepMerged({ text = '' }): void {
    if (UNSETTLED.test(text))
      throw new Error('The text still has both versions, marked by <<<<<<<. Keep what should stay.');
    keep({ text });
  }
  return (
    <>
      <div className="versions">
        <Section title="Yours">
          <Code text={mine} isDiff={false} />
          <Button onClick={() => keep({ text: mine })}>Keep mine</Button>
        </Section>
        <Section title="The live page">
          <Code text={theirs.text} isDiff={false} />
          <Button onClick={() => keep({ text: theirs.text, title: theirs.title })}>Take the live page</Button>
        </Section>
      </div>
      <Section title="What yours would change">
        <Code isDiff text={diffOf(`${theirs.text}\n`, `${mine.trimEnd()}\n`)} />
      </Section>
      <Form label="Save this" submit={keepMerged}>
        <TextArea
          key={mine}
          label="Or join the two"
          name="text"
          className="code"
          rows={12}
          defaultValue={withBothVersions(mine, theirs.text)}
        />
      </Form>
    </>
  );
}
