import { useId, useState } from 'react';
import { describeCost } from '../../data/cost.ts';
import { ofType, useLive } from '../../data/live.ts';
import { wordFor } from '../../data/words.ts';
import { TextField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { Ago, Loaded, Row, Section } from '../../parts/basics.tsx';
import { Text } from '../../parts/fields.tsx';
import { lazy } from '../../parts/lazy.tsx';
import { Markdown } from '../../parts/markdown.tsx';

const Canvas = lazy(async () => (await import('../workflows/canvas.tsx')).Canvas);

/** A job's graph, its members and what they have said. The slider replays that. */
export function Room({ id, folder }: { id: string; folder: string }) {
  const [upTo, setUpTo] = useState<number>();
  return (
    <Loaded from={useLive('crew.room', { id })}>
      {({ name, pattern, steps, members, messages }) => (
        <>
          {steps.length > 0 && <Canvas steps={steps} />}
          <Section title={`${name}, a ${pattern}`.replace('a org', 'an org')}>
            {members.map(({ id, name, isLeader, role, engine, state, reason, assignment, spend }) => (
              <Row
                key={id}
                href={`/jobs/${id}${engine ? '' : '/check'}`}
                title={name}
                badge={state === 'backlog' ? 'idle' : state}
              >
                {[
                  isLeader && 'leads',
                  role,
                  engine,
                  engine && state !== 'backlog' && describeCost(spend),
                  ((state !== 'done' && reason) || assignment)?.slice(0, 200),
                ]
                  .filter(Boolean)
                  .join(' · ')}
              </Row>
            ))}
          </Section>
          {steps.length === 0 && (
            <NewMember id={id} folder={folder} team={name} roles={members.flatMap(({ role }) => role ?? [])} />
          )}
          {messages.length > 0 && (
            <Section title="What they said">
              <Text
                label="Replay"
                type="range"
                min={1}
                max={messages.length}
                value={upTo ?? messages.length}
                onChange={({ target }) => setUpTo(target.value === target.max ? undefined : Number(target.value))}
              />
              {messages
                .slice(0, upTo)
                .toReversed()
                .map(({ id, from, to, kind, text, isWaiting, at }) => (
                  <article key={id} className="card">
                    <span className="faint">
                      <strong>
                        {from} → {to ?? 'all'}
                      </strong>{' '}
                      · {wordFor(kind)}
                      {isWaiting && ', not read yet'} · <Ago moment={at} />
                    </span>
                    <Markdown text={text} />
                  </article>
                ))}
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}

/** A role is any words. Those that are an agent's name or a member's role are offered, since they bring their engine along. */
function NewMember({ id, folder, team, roles }: { id: string; folder: string; team: string; roles: string[] }) {
  const agents = useLive('agents.list', { folder }, ofType(/^library/)).value?.items ?? [];
  const listId = useId();
  return (
    <>
      <Form
        id={`new member ${id}`}
        title={`A new member of ${team}`}
        label="Add a member"
        isMinor
        blank={{ role: '' }}
        submit={({ values, send }) => send('teams.spawn', { id, ...values })}
      >
        <TextField label="An agent or a role" name="role" list={listId} required />
      </Form>
      <datalist id={listId}>
        {[...new Set([...agents.map(({ name }) => name), ...roles])].map((one) => (
          <option key={one} value={one} />
        ))}
      </datalist>
    </>
  );
}
