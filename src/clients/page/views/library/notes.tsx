import { Brain as BrainIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Output } from '../../data/api.ts';
import { ofType, useLive } from '../../data/live.ts';
import { nameOf } from '../../data/url.ts';
import { useHasDraft } from '../../form/drafts.ts';
import { TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Action } from '../../parts/actions.tsx';
import { Ago, Button, Empty, LoadedList, Section } from '../../parts/basics.tsx';

type Note = Output<'brain.list'>[number];

export function Memories(which: { folder: string | undefined; name: string }) {
  return (
    <Section title="Memories">
      <LoadedList from={useLive('agents.memories', which)} whenEmpty="It remembers nothing of this project.">
        {(memory) => (
          <NoteCard key={memory.id} note={memory}>
            <Action
              look="quiet"
              question="Forget this?"
              run={(send) => send('agents.forget', { ...which, ids: [memory.id] })}
            >
              Forget
            </Action>
          </NoteCard>
        )}
      </LoadedList>
    </Section>
  );
}

export function Brain({ folder }: { folder: string }) {
  return (
    <>
      <LoadedList
        from={useLive('brain.list', { folder }, ofType(/^library/))}
        whenEmpty={
          <Empty icon={BrainIcon} title="No notes yet.">
            Write down what every agent should know of this project.
          </Empty>
        }
      >
        {(note) => <BrainNote key={note.id} folder={folder} note={note} />}
      </LoadedList>
      <Form
        id={`new note ${folder}`}
        title={`A new note on ${nameOf(folder)}`}
        blank={{ text: '' }}
        label="Add it"
        submit={({ values, send }) => send('brain.save', { folder, ...values })}
      >
        <TextAreaField label="A note that every run of this project receives" name="text" required />
      </Form>
    </>
  );
}

function BrainNote({ folder, note }: { folder: string; note: Note }) {
  const [which, formId] = [{ folder, id: note.id }, `note ${note.id}`];
  const [isOpen, setIsOpen] = useState(useHasDraft(formId));
  if (isOpen)
    return (
      <Form
        id={formId}
        title={`A note on ${nameOf(folder)}`}
        className="card"
        saved={{ text: note.text }}
        label="Save the note"
        back={() => setIsOpen(false)}
        submit={({ values, was, send }) => send('brain.save', { ...which, ...values, was: was.text })}
      >
        <TextAreaField label="The note" name="text" required />
      </Form>
    );
  return (
    <NoteCard note={note}>
      <Button className="quiet" onClick={() => setIsOpen(true)}>
        Edit
      </Button>
      <Action look="quiet" question="Remove this?" run={(send) => send('brain.remove', which)}>
        Remove
      </Action>
    </NoteCard>
  );
}

function NoteCard({ note: { text, createdAt }, children }: { note: Note; children: ReactNode }) {
  return (
    <article className="card item">
      <p className="plain">{text}</p>
      <div className="spread faint">
        <Ago moment={createdAt} />
        <div className="row">{children}</div>
      </div>
    </article>
  );
}
