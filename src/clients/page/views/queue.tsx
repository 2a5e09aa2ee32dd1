import { ArrowDown, ArrowUp, ArrowUpToLine, Pause, Play } from 'lucide-react';
import { Link } from 'wouter';
import { describePlace } from '../../shared/hosts.ts';
import type { Output } from '../data/api.ts';
import { useLive } from '../data/live.ts';
import { capitalized, joinFacts, wordFor } from '../data/words.ts';
import { Action } from '../parts/actions.tsx';
import { Loaded, Section } from '../parts/basics.tsx';

type Queue = Output<'queue.list'>;
type Run = Queue['runs'][number];

/** What runs and what is next, in all projects. `engines` can be paused one by one. */
export function Queue({ engines }: { engines: string[] }) {
  return (
    <Section title="Queue">
      <Loaded from={useLive('queue.list', {})}>
        {({ slots, pauses, runs }) => {
          const queued = runs.filter(({ state }) => state === 'queued');
          return (
            <>
              <div className="card">
                <p>
                  {slots.used} of {slots.max} slots in use · {queued.length} queued
                </p>
                <Pauses pauses={pauses} engines={engines} />
              </div>
              {runs.map((run) => (
                <QueuedRun key={run.id} run={run} queued={queued} />
              ))}
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}

function Pauses({ pauses, engines }: { pauses: Queue['pauses']; engines: string[] }) {
  const paused = new Set(pauses.map(({ engine }) => engine));
  return (
    <>
      {pauses.map(({ reason }) => (
        <p key={reason} className="callout" data-tone="warn">
          <Pause />
          <span>{capitalized(reason)}. Agents at work go on.</span>
        </p>
      ))}
      <div className="row">
        {[null, ...new Set([...engines, ...paused].flatMap((one) => one ?? []))].map((engine) => (
          <Action
            key={engine}
            look={engine ? 'quiet' : undefined}
            run={(send) => send(paused.has(engine) ? 'queue.resume' : 'queue.pause', { engine: engine ?? undefined })}
          >
            {paused.has(engine) ? <Play /> : <Pause />}
            {paused.has(engine) ? 'Resume' : 'Pause'} {engine ?? 'the queue'}
          </Action>
        ))}
      </div>
    </>
  );
}

function QueuedRun({ run, queued }: { run: Run; queued: Run[] }) {
  const { jobId, title, engine, purpose, priority, waitsFor } = run;
  const at = queued.indexOf(run);
  const otherThanIt = (one: Run) => one.jobId !== jobId;
  const [ahead, behind] = [queued.slice(0, Math.max(at, 0)), at < 0 ? [] : queued.slice(at + 1)];
  // A move beside another job takes that job's priority too, so the order is always the one that was asked for.
  const moves = [
    { words: 'to the front', Icon: ArrowUpToLine, place: 'before', other: ahead.find(otherThanIt) },
    { words: 'up', Icon: ArrowUp, place: 'before', other: ahead.findLast(otherThanIt) },
    { words: 'down', Icon: ArrowDown, place: 'after', other: behind.find(otherThanIt) },
  ] as const;
  return (
    <article className="card queued" aria-label={title}>
      <div>
        <Link href={`/jobs/${jobId}`} className="clamp">
          {at < 0 ? 'Now' : at + 1} · {title}
        </Link>
        <span className="faint">
          {joinFacts(
            wordFor(purpose),
            engine,
            describePlace(run.host),
            priority !== 'normal' && `${priority} priority`,
            waitsFor,
          )}
        </span>
      </div>
      <div className="row">
        {moves.map(
          ({ words, Icon, place, other }) =>
            other && (
              <Action
                key={words}
                look="quiet"
                label={`Move ${words}`}
                run={(send) => send('jobs.reorder', { id: jobId, place, other: other.jobId })}
              >
                <Icon />
              </Action>
            ),
        )}
      </div>
    </article>
  );
}
