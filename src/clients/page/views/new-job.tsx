import { useLocation } from 'wouter';
import { TIERS } from '../../../engines/tiers.ts';
import { Refusal } from '../../../lib/refusal.ts';
import { listIn } from '../../../lib/text/clip.ts';
import { ALL_FIELDS, type Field } from '../../../work/tasks/fields.ts';
import type { Input } from '../data/api.ts';
import { never, useLive } from '../data/live.ts';
import type { Send } from '../data/send.ts';
import { wordFor } from '../data/words.ts';
import {
  CheckboxField,
  ChoiceField,
  ChoicesField,
  MoreOptions,
  NumberField,
  numberIn,
  TextField,
} from '../form/fields.tsx';
import { AgentFields, ProjectField } from '../form/pickers.tsx';
import { View } from '../parts/basics.tsx';
import { NoProject, useProject, useUsableEngines } from '../parts/fields.tsx';
import { MessageForm } from '../parts/message.tsx';

const ON_FORM = ALL_FIELDS.filter(([, { isOnForm }]) => isOnForm);
const CHOICES = {
  engine: '',
  tier: '',
  agent: '',
  team: '',
  after: [] as string[],
  on: [] as string[],
  backlog: false,
};
const DECLARED = Object.fromEntries(ON_FORM.map(([name, { type }]) => [name, type === 'switch' ? false : '']));

type Typed = typeof CHOICES & { folder: string; text: string; attach: string[] };

function read(type: Field['type'], typed: unknown): unknown {
  if (typeof typed !== 'string') return typed;
  return typed === '' ? undefined : type === 'dollars' ? numberIn(typed) : type === 'ids' ? listIn(typed) : typed;
}

function Control({ name, field: { label, type } }: { name: string; field: Field }) {
  if (typeof type !== 'string')
    return <ChoiceField label={label} name={name} none="default" options={type} show={wordFor} />;
  if (type === 'switch') return <CheckboxField label={label} name={name} />;
  if (type !== 'dollars') return <TextField label={label} name={name} />;
  return <NumberField label={`${label} in dollars`} name={name} />;
}

export function NewJob() {
  const { folder, paths } = useProject();
  const [, navigate] = useLocation();

  async function create({ text, on, engine, tier, agent, team, ...rest }: Typed, send: Send): Promise<void> {
    const job = {
      ...rest,
      ...Object.fromEntries(ON_FORM.map(([name, { type }]) => [name, read(type, Reflect.get(rest, name))])),
      brief: text,
      agent: agent || undefined,
      team: team || undefined,
    };
    if (on.length > 0) {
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
          label="What should the agent do?"
          button="Create the job"
          choices={{ ...CHOICES, ...DECLARED, folder }}
          deliver={create}
        >
          {(choices) => <Choices folder={choices.folder} />}
        </MessageForm>
      )}
    </View>
  );
}

function Choices({ folder }: { folder: string }) {
  const open = useLive('jobs.list', { folder, endedLimit: 0 }, never).value ?? [];
  const teams = useLive('teams.list', { folder }, never).value ?? [];
  const engines = useUsableEngines();
  const contenders = [...engines, ...TIERS, ...engines.flatMap((engine) => TIERS.map((tier) => `${engine}:${tier}`))];
  const controls = (areSwitches: boolean) =>
    ON_FORM.filter(([, { type }]) => (type === 'switch') === areSwitches).map(([name, field]) => (
      <Control key={name} name={name} field={field} />
    ));
  return (
    <>
      <ProjectField />
      <div className="options">
        {controls(true)}
        <CheckboxField label="Start later" name="backlog" />
      </div>
      <MoreOptions>
        <AgentFields folder={folder} />
        <ChoiceField label="Team" name="team" none="one agent" options={teams.map(({ name }) => name)} />
        {controls(false)}
        <ChoicesField
          label="After"
          name="after"
          none="nothing"
          options={open.map(({ id }) => id)}
          show={(id) => open.find((one) => one.id === id)?.title ?? id}
        />
        <ChoicesField label="Bake-off between" name="on" none="no bake-off" options={contenders} />
      </MoreOptions>
    </>
  );
}
