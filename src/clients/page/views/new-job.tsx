import { useLocation } from 'wouter';
import { TIERS } from '../../../engines/tiers.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { ALL_FIELDS } from '../../../work/tasks/fields.ts';
import { requireNoConversation, startNamed } from '../../shared/start-from.ts';
import type { Input } from '../data/api.ts';
import { never, useLive } from '../data/live.ts';
import type { Send } from '../data/send.ts';
import { nameOf } from '../data/url.ts';
import { CheckboxField, ChoiceField, ChoicesField, MoreOptions } from '../form/fields.tsx';
import { AgentFields, HostField, ProjectField } from '../form/pickers.tsx';
import { BLANK_START, StartFields, withStart } from '../form/start-from.tsx';
import { View } from '../parts/basics.tsx';
import { NoProject, useProject, useProjects, useUsableEngines } from '../parts/fields.tsx';
import { MessageForm } from '../parts/message.tsx';
import { JobField, readField } from './job/fields.tsx';

const ON_FORM = ALL_FIELDS.filter(([, { isOnForm }]) => isOnForm);
const CHOICES = {
  engine: '',
  tier: '',
  agent: '',
  team: '',
  host: '',
  after: [] as string[],
  also: [] as string[],
  on: [] as string[],
  backlog: false,
  ...BLANK_START,
};
const DECLARED = Object.fromEntries(ON_FORM.map(([name, { type }]) => [name, type === 'switch' ? false : '']));

type Typed = typeof CHOICES & { folder: string; text: string; attach: string[] };

export function NewJob() {
  const { folder, paths } = useProject();
  const [, navigate] = useLocation();

  async function create({ text, on, engine, tier, agent, team, host, ...rest }: Typed, send: Send): Promise<void> {
    const job = {
      ...withStart(rest),
      ...Object.fromEntries(ON_FORM.map(([name]) => [name, readField(name, Reflect.get(rest, name))])),
      brief: text,
      also: rest.also.length > 0 ? rest.also : undefined,
      agent: agent || undefined,
      team: team || undefined,
      host: host || undefined,
    };
    if (on.length > 0) {
      requireNoConversation(job);
      const words = 'Each contender has its own. Set this back to the default, or take the contenders out.';
      if (engine || tier) throw new Refusal('invalid', words, { [engine ? 'engine' : 'tier']: words });
      const [first] = await send('bakeoff.start', { ...job, on });
      return navigate(`/jobs/${first?.id}/bake-off`);
    }
    const input = { ...job, engine: engine || undefined, tier: tier || undefined } as Input<'jobs.create'>;
    navigate(`/jobs/${(await send('jobs.create', input)).id}`);
  }
  return (
    <View title="New job" parent={{ name: 'the board', href: '/board' }}>
      {paths?.length === 0 && <NoProject />}
      {folder && (
        <MessageForm
          id="new job"
          title="A new job"
          label={({ start }) => startNamed(start)?.asks ?? 'What should the agent do?'}
          button="Create the job"
          choices={{ ...CHOICES, ...DECLARED, folder }}
          deliver={create}
        >
          {(choices) => <Choices {...choices} />}
        </MessageForm>
      )}
    </View>
  );
}

function Choices(values: typeof CHOICES & { folder: string }) {
  const { folder } = values;
  const teams = useLive('teams.list', { folder }, never).value ?? [];
  const engines = useUsableEngines();
  const contenders = [...engines, ...TIERS, ...engines.flatMap((engine) => TIERS.map((tier) => `${engine}:${tier}`))];
  const controls = (areSwitches: boolean) =>
    ON_FORM.filter(([, { type }]) => (type === 'switch') === areSwitches).map(([name]) => (
      <JobField key={name} name={name} folder={folder} />
    ));
  return (
    <>
      <ProjectField />
      <div className="options">
        {controls(true)}
        <CheckboxField label="Start later" name="backlog" />
      </div>
      <MoreOptions>
        <ChoicesField
          label="Also work in"
          name="also"
          className="whole"
          none="as the project's setting says"
          options={useProjects() ?? []}
          show={(path) => (path === folder ? 'No other repository' : nameOf(path))}
        />
        <StartFields {...values} />
        <AgentFields folder={folder} />
        <ChoiceField label="Team" name="team" none="one agent" options={teams.map(({ name }) => name)} />
        <HostField value={values.host} />
        {controls(false)}
        <JobField name="after" folder={folder} />
        <ChoicesField label="Bake-off between" name="on" none="no bake-off" options={contenders} />
      </MoreOptions>
    </>
  );
}
