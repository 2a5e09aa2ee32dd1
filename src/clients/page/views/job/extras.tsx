import { useLocation } from 'wouter';
import { figuresOf } from '../../../../work/bakeoff/describe.ts';
import { can, type JobAction, PERFORM } from '../../../shared/actions.ts';
import { describeConflicts } from '../../../shared/job-extras.ts';
import { call, type Job } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { Action } from '../../parts/actions.tsx';
import { Ago, LoadedList, Notes, Row } from '../../parts/basics.tsx';

/** The job's actions that are one call, apart from those that an open card has as an option. */
export function JobActions({ job, which }: { job: Job; which(id: JobAction['id']): boolean }) {
  const [, navigate] = useLocation();
  const onCards = job.decisions.flatMap(({ options }) => options.map(({ id }) => id));
  return job.actions.map(({ id: name, label, question }) => {
    const perform = which(name) && !onCards.includes(name) && PERFORM[name];
    return (
      perform && (
        <Action
          key={name}
          look={name === 'start' || name === 'retry' ? 'primary' : undefined}
          question={question}
          run={() => perform(call, { id: job.id }).then(({ id }) => id === job.id || navigate(`/jobs/${id}`))}
        >
          {label}
        </Action>
      )
    );
  });
}

/** What it will conflict with, and where it can be seen elsewhere. */
export function ConflictsAndLinks({ job: { conflicts, base, preview, pullRequest } }: { job: Job }) {
  const link = (href: string, text: string) => (
    <a href={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
  return (
    <>
      <Notes texts={describeConflicts(conflicts, base).map((line) => `Will conflict ${line}`)} look="bad" />
      {preview && (
        <p className="plain faint">
          Preview: {preview.url && link(preview.url, preview.url)} {preview.reason}
        </p>
      )}
      {pullRequest && (
        <p className="plain faint">
          {link(pullRequest.url, `Pull request #${pullRequest.number}`)}
          {pullRequest.checks.map(({ name, state }) => `\n${state}: ${name}`)}
        </p>
      )}
    </>
  );
}

export function Checkpoints({ job }: { job: Job }) {
  const { id } = job;
  const { value, fault } = useLive(
    'jobs.checkpoints',
    { id },
    ({ jobId, type }) => jobId === id && (type === 'checkpoint' || type === 'job.state'),
  );
  return (
    <LoadedList from={{ value: value?.toReversed(), fault }} whenEmpty="It has no checkpoints.">
      {({ number, label, at }) => (
        <div key={number} className="card">
          <div className="spread">
            <span>
              <strong>{number}</strong> {label}{' '}
              <span className="faint">
                <Ago moment={at} />
              </span>
            </span>
            {can(job, 'undo') && (
              <Action
                label={`Rewind to ${number}`}
                question={`Stop its agent, and put its files as they were ${label}?`}
                run={() => call('jobs.rewind', { id, to: number })}
              >
                Rewind
              </Action>
            )}
          </div>
        </div>
      )}
    </LoadedList>
  );
}

export function Contenders({ id }: { id: string }) {
  return (
    <LoadedList from={useLive('bakeoff.compare', { id })}>
      {(one) => (
        <Row key={one.id} href={`/jobs/${one.id}/diff`} title={`${one.name} · ${one.id}`} badge={one.state}>
          {figuresOf(one).join(' · ')}
        </Row>
      )}
    </LoadedList>
  );
}
