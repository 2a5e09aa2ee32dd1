import { useLocation } from 'wouter';
import type { Input, Job } from '../../data/api.ts';
import { TextAreaField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { EngineField, TierField } from '../../form/pickers.tsx';

export function ForkJob({ job: { id, title } }: { job: Job }) {
  const [, navigate] = useLocation();
  return (
    <Form
      id={`fork ${id}`}
      title={`A fork of "${title}"`}
      label="Create the fork"
      done=""
      blank={{ text: '', engine: '', tier: '' }}
      submit={async ({ values: { text, engine, tier }, send }) => {
        const wishes = { text: text.trim() ? text : undefined, engine: engine || undefined, tier: tier || undefined };
        navigate(`/jobs/${(await send('jobs.fork', { id, ...wishes } as Input<'jobs.fork'>)).id}`);
      }}
    >
      {() => (
        <>
          <TextAreaField
            label="What should the fork do?"
            name="text"
            help="It gets this job's files and conversation so far. With no message, it waits for one."
          />
          <div className="options">
            <EngineField none="the same" />
            <TierField />
          </div>
        </>
      )}
    </Form>
  );
}
