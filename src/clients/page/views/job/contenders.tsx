import './contenders.css';
import { FileDiff, MessagesSquare, Trophy } from 'lucide-react';
import { useLocation } from 'wouter';
import { FIGURES, figuresOf } from '../../../../work/bakeoff/describe.ts';
import type { Output } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { capitalized } from '../../data/words.ts';
import { Action } from '../../parts/actions.tsx';
import { Badge, ButtonLink, Loaded } from '../../parts/basics.tsx';
import { Markdown } from '../../parts/markdown.tsx';

type Contender = Output<'bakeoff.compare'>[number];

/** The jobs of a bake-off: their figures in one table, and what each says that it did. */
export function Contenders({ id }: { id: string }) {
  const nameOf = (one: Contender) => (one.id === id ? `${one.name} (this one)` : one.name);
  return (
    <Loaded from={useLive('bakeoff.compare', { id })}>
      {(all) => (
        <>
          <div className="card">
            <table className="contender-figures">
              <thead className="faint">
                <tr>
                  {['JOB', ...FIGURES].map((title) => (
                    <th key={title} scope="col">
                      {capitalized(title.toLowerCase())}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {all.map((one) => (
                  <tr key={one.id}>
                    <th scope="row">{one.name}</th>
                    {figuresOf(one).map((figure, at) => (
                      <td key={FIGURES[at]}>{figure}</td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
          <div className="contenders">
            {all.map((one) => (
              <Entry
                key={one.id}
                title={nameOf(one)}
                contender={one}
                canPick={one.state === 'review' && hasRival(one, all)}
              />
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
}

const hasRival = ({ id }: Contender, all: Contender[]) =>
  all.some((other) => other.id !== id && other.state !== 'cancelled' && other.state !== 'done');

function Entry({ title, contender, canPick }: { title: string; contender: Contender; canPick: boolean }) {
  const { id, name, state, reason, summary, diffSize } = contender;
  const [, navigate] = useLocation();
  return (
    <section className="card" aria-label={name}>
      <div className="spread">
        <strong>{title}</strong>
        <Badge>{state}</Badge>
      </div>
      <div className="row">
        {diffSize && <ButtonLink label="Diff" icon={FileDiff} href={`/jobs/${id}/diff`} />}
        <ButtonLink label="Transcript" icon={MessagesSquare} href={`/jobs/${id}`} />
        {canPick && (
          <Action
            label={`Pick ${name}`}
            question={`Keep ${name}, and discard the others?`}
            run={(send) => send('bakeoff.pick', { id }).then(() => navigate(`/jobs/${id}/diff`))}
          >
            <Trophy />
            Pick
          </Action>
        )}
      </div>
      {state === 'failed' && <p className="plain bad">{reason}</p>}
      {summary?.trim() ? <Markdown text={summary} /> : <p className="faint">It has given no summary.</p>}
    </section>
  );
}
