import { ALL_FIELDS, FIELDS, shownValue } from '../../../../work/tasks/fields.ts';
import type { Input, Job } from '../../data/api.ts';
import { TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { JobField, readField } from './fields.tsx';

/** Changes what `muxcrew edit` can. The host has an action of its own, which moves a job at work too. */
export function EditJob({ job }: { job: Job }) {
  const { id, title, project, brief, kind, state } = job;
  const names = ALL_FIELDS.flatMap(([name, { scope }]) =>
    name !== 'host' && (kind === 'job' || scope === 'agent' || name === 'title') ? name : [],
  );
  const typed = (value: unknown) => (typeof value === 'number' ? String(value) : (value ?? ''));
  const saved: Record<string, unknown> = {
    brief,
    ...Object.fromEntries(names.map((name) => [name, typed(shownValue(job, name))])),
  };
  return (
    <details className="card">
      <summary>Edit</summary>
      <Form
        id={`job ${id}`}
        title={`An edit of "${title}"`}
        label="Save"
        saved={saved}
        submit={({ changed, was, send }) => {
          const read = (from: typeof saved, empty: (name: string) => unknown) =>
            Object.fromEntries(Object.keys(changed).map((name) => [name, readField(name, from[name]) ?? empty(name)]));
          const wanted = read(changed, (name) => (Reflect.get(FIELDS, name)?.canUnset ? null : ''));
          return send('jobs.edit', { id, ...wanted, was: read(was, () => null) } as Input<'jobs.edit'>);
        }}
      >
        {(values) => (
          <>
            <div className="options">
              {names.map((name) => (
                <JobField key={name} name={name} folder={project} job={job} />
              ))}
            </div>
            {(state === 'backlog' || state === 'queued' || values.brief !== brief) && (
              <TextAreaField label="Brief" name="brief" required />
            )}
          </>
        )}
      </Form>
    </details>
  );
}
