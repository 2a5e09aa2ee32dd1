import { Bot, Brain as BrainIcon, Sparkles } from 'lucide-react';
import { useRef } from 'react';
import { useLocation } from 'wouter';
import { describeAgent } from '../../shared/phrases.ts';
import { call } from '../data/api.ts';
import { never, ofType, useLive } from '../data/live.ts';
import { to, useParameter } from '../data/url.ts';
import { TextAreaField } from '../form/fields.tsx';
import { Form as NewForm } from '../form/form.tsx';
import { Action, type Fields, Form } from '../parts/actions.tsx';
import { Ago, Empty, Loaded, LoadedList, Row, Section, Tabs, View } from '../parts/basics.tsx';
import { NameField, TextArea, useProject } from '../parts/fields.tsx';

type Kind = 'agents' | 'skills';

const LOOKS = {
  agents: { icon: Bot, hint: 'An agent is a name with instructions and tools of its own, to give jobs to.' },
  skills: { icon: Sparkles, hint: 'A skill is a set of instructions that an agent reads when it needs them.' },
};

const isChange = ofType(/^library|^config/);

export function Library({ part }: { part: Kind | 'brain' }) {
  const { folder, picker } = useProject();
  const tabs = ['agents', 'skills', 'brain'].map((name) => ({
    name,
    href: to(`/${name}`, { project: folder }),
    isShown: name === part,
  }));
  return (
    <View title="Agents" tools={picker}>
      <Tabs label="What agents are and know" tabs={tabs} />
      {part === 'brain' ? folder && <Brain folder={folder} /> : <FileList kind={part} folder={folder} />}
    </View>
  );
}

function FileList({ kind, folder }: { kind: Kind; folder: string | undefined }) {
  const [, navigate] = useLocation();
  const addressOf = (name: string) => to(`/${kind}/${encodeURIComponent(name)}`, { project: folder });
  return (
    <>
      <Loaded from={useLive(`${kind}.list`, { folder }, isChange)}>
        {({ items, faults }) => (
          <>
            {faults.map(({ name, path, message }) => (
              <Row key={path} href={addressOf(name)} title={name} badge="failed">
                {message}
              </Row>
            ))}
            {items.map((item) => (
              <Row key={item.name} href={addressOf(item.name)} title={item.name} icon={LOOKS[kind].icon}>
                {[item.description, 'persona' in item && `tools: ${describeAgent(item).tools}`]
                  .filter(Boolean)
                  .join(' · ')}
              </Row>
            ))}
            {items.length === 0 && (
              <Empty icon={LOOKS[kind].icon} title="None yet.">
                {LOOKS[kind].hint}
              </Empty>
            )}
          </>
        )}
      </Loaded>
      <Form label="Write it" submit={({ name = '' }) => navigate(addressOf(name.trim()))}>
        <NameField label={`The name of a new ${kind.slice(0, -1)}`} pattern="[\p{L}\d][\p{L}\d_\-]*" />
      </Form>
    </>
  );
}

export function Entry({ kind, name }: { kind: Kind; name: string }) {
  const [folder] = useParameter('project');
  const which = { folder, name };
  const opened = useLive(`${kind}.source`, which, never);
  // The text that the field started from, whatever is read later.
  const was = useRef<string>(undefined);
  was.current ??= opened.value?.text;
  async function save({ text = '' }: Fields): Promise<void> {
    await call(`${kind}.save`, { ...which, text, was: was.current });
    was.current = (await call(`${kind}.source`, which)).text;
  }
  const [, navigate] = useLocation();
  async function remove(): Promise<void> {
    await call(`${kind}.remove`, which);
    navigate(to(`/${kind}`, { project: folder }));
  }
  const removal = opened.value?.path && (
    <Action look="danger" question={`Delete ${opened.value.path}?`} run={remove}>
      Remove
    </Action>
  );
  return (
    <View title={name} parent={{ name: `the ${kind}`, href: to(`/${kind}`, { project: folder }) }} tools={removal}>
      <Loaded from={opened}>
        {({ path }) => (
          <Form label="Save" submit={save} keeps>
            <TextArea
              label={path ?? 'A new file, for all your projects'}
              name="text"
              className="code"
              rows={16}
              defaultValue={was.current}
              autoCapitalize="off"
            />
          </Form>
        )}
      </Loaded>
      {kind === 'agents' && <Memories folder={folder} name={name} />}
    </View>
  );
}

function Memories(which: { folder: string | undefined; name: string }) {
  return (
    <Section title="Memories">
      <LoadedList from={useLive('agents.memories', which)} whenEmpty="It remembers nothing of this project.">
        {(memory) => (
          <Note
            key={memory.id}
            {...memory}
            verb="Forget"
            remove={() => call('agents.forget', { ...which, ids: [memory.id] })}
          />
        )}
      </LoadedList>
    </Section>
  );
}

function Brain({ folder }: { folder: string }) {
  return (
    <>
      <LoadedList
        from={useLive('brain.list', { folder }, isChange)}
        whenEmpty={
          <Empty icon={BrainIcon} title="No notes yet.">
            Write down what every agent should know of this project.
          </Empty>
        }
      >
        {(note) => (
          <Note key={note.id} {...note} verb="Remove" remove={() => call('brain.remove', { folder, id: note.id })} />
        )}
      </LoadedList>
      <NewForm
        id={`brain ${folder}`}
        title="A note for the brain"
        label="Add it"
        done=""
        blank={{ text: '' }}
        submit={({ values, send }) => send('brain.save', { folder, ...values })}
      >
        <TextAreaField label="A note that every run of this project receives" name="text" required />
      </NewForm>
    </>
  );
}

function Note({ text, createdAt, verb, remove }: { text: string; createdAt: string; verb: string; remove(): unknown }) {
  return (
    <article className="card item">
      <p className="plain">{text}</p>
      <div className="spread faint">
        <Ago moment={createdAt} />
        <Action look="quiet" question={`${verb} this?`} run={remove}>
          {verb}
        </Action>
      </div>
    </article>
  );
}
