import { useState } from 'react';
import { call } from '../../data/api.ts';
import { describeCost } from '../../data/cost.ts';
import { useLive } from '../../data/live.ts';
import { wordFor } from '../../data/words.ts';
import { Form } from '../../parts/actions.tsx';
import { Ago, Loaded, Row, Section } from '../../parts/basics.tsx';
import { Text } from '../../parts/fields.tsx';
import { lazy } from '../../parts/lazy.tsx';
import { Markdown } from '../../parts/markdown.tsx';

const Canvas = lazy(async () => (await import('../workflows/canvas.tsx')).Canvas);

/** A job's graph, its members and what they have said. The slider replays that. */
export function Room({ id }: { id: string }) {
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
            <Form label="Add a member" isMinor clears submit={({ role = '' }) => call('teams.spawn', { id, role })}>
              <Text label="A role" name="role" required />
            </Form>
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
