import { Check, CircleSlash } from 'lucide-react';
import { Link } from 'wouter';
import type { Output } from '../data/api.ts';
import { ofType } from '../data/live.ts';
import { nameOf, to } from '../data/url.ts';
import { Ago, Badge, Fact, Notes } from './basics.tsx';
import { Markdown } from './markdown.tsx';

export const changesRoutines = ofType(/^routine|^job\.state/);
export const addressOfRoutine = ({ name, project }: Output<'routines.add'>) => to(`/routines/${name}`, { project });

/** What a routine said that time, or why it did not run. */
export function Firing({ firing, routine }: { firing: Output<'routines.run'>; routine?: Output<'routines.add'> }) {
  const { dueAt, outcome, reason, report, jobId, actions, refusals } = firing;
  return (
    <article className="card">
      <div className="byline">
        <span>
          {routine && (
            <>
              <Link href={addressOfRoutine(routine)}>{routine.name}</Link> · {nameOf(routine.project)} ·{' '}
            </>
          )}
          <Ago moment={dueAt} />
        </span>
        <Badge>{outcome}</Badge>
      </div>
      {reason && <p className="plain faint">{reason}</p>}
      {report && <Markdown text={report} />}
      {actions.map(({ jobId, summary, refusal }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: actions are only ever added.
        <Fact key={index} icon={refusal ? CircleSlash : Check} tone={refusal ? 'warn' : 'good'}>
          {refusal ? `Refused: ${summary}. ${refusal}` : <Link href={`/jobs/${jobId}`}>{summary}</Link>}
        </Fact>
      ))}
      <Notes texts={[...new Set(refusals)]} look="warn" />
      {jobId && (
        <Link href={`/jobs/${jobId}`} className="faint">
          Open its run
        </Link>
      )}
    </article>
  );
}
