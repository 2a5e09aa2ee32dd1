import { useLocation } from 'wouter';
import { listIn } from '../../../lib/text/clip.ts';
import { ALL_FIELDS, type Field } from '../../../work/tasks/fields.ts';
import { call, type Input } from '../data/api.ts';
import { never, useLive } from '../data/live.ts';
import { wordFor } from '../data/words.ts';
import type { Fields } from '../parts/actions.tsx';
import { View } from '../parts/basics.tsx';
import { AgentFields, Checkbox, Choice, NoProject, Text, useProject } from '../parts/fields.tsx';
import { MessageForm } from '../parts/message.tsx';

const ON_FORM = ALL_FIELDS.filter(([, { isOnForm }]) => isOnForm);

function read(type: Field['type'], typed: string | undefined): unknown {
  if (type === 'switch') return Boolean(typed);
  if (typed === undefined) return undefined;
  return type === 'dollars' ? Number(typed) : type === 'ids' ? listIn(typed) : typed;
}

function Control({ name, field: { label, type } }: { name: string; field: Field }) {
  if (typeof type !== 'string')
    return <Choice label={label} name={name} none="default" options={type} show={wordFor} />;
  if (type === 'switch') return <Checkbox label={label} name={name} />;
  if (type !== 'dollars') return <Text label={label} name={name} />;
  return <Text label={`${label} in dollars`} name={name} type="number" min={0} step="any" inputMode="decimal" />;
}

export function NewJob() {
  const { folder = '', picker, paths } = useProject();
  const open = useLive('jobs.list', folder ? { folder, endedLimit: 0 } : undefined, never).value ?? [];
  const teams = useLive('teams.list', folder ? { folder } : undefined, never).value ?? [];
  const [, navigate] = useLocation();

  async function send(
    { text, attach }: { text: string; attach: string[] },
    { backlog, after, bakeoff, engine, tier, ...choices }: Fields,
  ): Promise<void> {
    const job = {
      ...choices,
      folder,
      brief: text,
      attach,
      after: listIn(after),
      backlog: Boolean(backlog),
      ...Object.fromEntries(ON_FORM.map(([name, { type }]) => [name, read(type, choices[name])])),
    };
    if (bakeoff) {
      const [first] = await call('bakeoff.start', { ...job, on: listIn(bakeoff) });
      return navigate(`/jobs/${first?.id}/bake-off`);
    }
    const { id } = await call('jobs.create', { ...job, engine, tier } as Input<'jobs.create'>);
    navigate(`/jobs/${id}`);
  }
  const controls = (areSwitches: boolean) =>
    ON_FORM.filter(([, { type }]) => (type === 'switch') === areSwitches).map(([name, field]) => (
      <Control key={name} name={name} field={field} />
    ));
  return (
    <View title="New job" parent={{ name: 'the board', href: '/board' }}>
      {paths?.length === 0 && <NoProject />}
      {folder && (
        <MessageForm
          context={{ folder }}
          purpose="job"
          label="What should the agent do?"
          button="Create the job"
          send={send}
          more={
            <>
              <AgentFields folder={folder} />
              <Choice label="Team" name="team" none="one agent" options={teams.map(({ name }) => name)} />
              {controls(false)}
              <Choice
                label="After"
                name="after"
                none="nothing"
                options={open.map(({ id }) => id)}
                show={(id) => open.find((one) => one.id === id)?.title ?? id}
              />
              <Text label="Bake-off between" name="bakeoff" placeholder="easy, complex" />
            </>
          }
        >
          <div className="whole">{picker}</div>
          {controls(true)}
          <Checkbox label="Start later" name="backlog" />
        </MessageForm>
      )}
    </View>
  );
}
