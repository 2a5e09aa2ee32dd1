import { useLocation } from 'wouter';
import { DEFAULT_STARTS, ROUTINE_KINDS } from '../../../automation/routines/kinds.ts';
import { parseDollars } from '../../../lib/text/quantities.ts';
import { timeZones } from '../../../lib/time/zones.ts';
import type { Input, Output } from '../data/api.ts';
import { wordFor } from '../data/words.ts';
import {
  CheckboxField,
  ChoiceField,
  NameField,
  NumberField,
  numberIn,
  TextAreaField,
  TextField,
  withoutEmpty,
} from '../form/fields.tsx';
import { Form } from '../form/form.tsx';
import { ProjectField } from '../form/pickers.tsx';
import { SaveAnyway, useChoices, WorkerFields } from '../form/worker-fields.tsx';
import { addressOfRoutine } from '../parts/firing.tsx';

type Routine = Output<'routines.add'>;
type Values = ReturnType<typeof valuesOf>;

function valuesOf({
  prompt = '',
  cron = '',
  zone = '',
  agent = '',
  engine = '',
  tier = '',
  model = '',
  ...rest
}: Partial<Routine>) {
  return {
    ...{ prompt, cron, zone, agent, engine, tier, model },
    url: rest.url ?? '',
    budget: String(rest.budget ?? ''),
    askMinutes: String(rest.askMinutes ?? 0),
    maxStarts: String(rest.maxStarts ?? DEFAULT_STARTS),
    catchUp: rest.catchUp ?? false,
  };
}

const orNull = (text: string) => text.trim() || null;
/** An emptied field is sent too, so that it is either taken back or refused. */
const READERS: Partial<Record<keyof Values, (text: string) => unknown>> = {
  ...{ agent: orNull, engine: orNull, tier: orNull, model: orNull, url: orNull },
  budget: (text) => parseDollars(text) ?? null,
  askMinutes: (text) => numberIn(text) ?? 0,
  maxStarts: numberIn,
};

function toSettings(values: Partial<Values>): Omit<Input<'routines.add'>, 'name'> {
  const read = ([key, value]: [string, unknown]) => {
    const reader = READERS[key as keyof Values];
    return [key, reader ? reader(value as string) : value];
  };
  return Object.fromEntries(Object.entries(values).map(read));
}

export function RoutineEditor({ routine }: { routine: Routine }) {
  const { name, kind, project: folder } = routine;
  return (
    <Form
      id={`routine ${folder} ${name}`}
      title={`The routine ${name}`}
      label="Save"
      saved={valuesOf(routine)}
      submit={({ changed, was, send, button }) =>
        send('routines.edit', { folder, name, ...toSettings(changed), was: toSettings(was), force: button === 'force' })
      }
      tools={<SaveAnyway />}
    >
      {(values) => <Settings {...{ kind, folder, values }} />}
    </Form>
  );
}

export function NewRoutineForm({ folder = '' }: { folder: string | undefined }) {
  const [, navigate] = useLocation();
  const { timeZone: zone } = Intl.DateTimeFormat().resolvedOptions();
  return (
    <Form
      id="new routine"
      title="A new routine"
      label="Add it"
      blank={{ name: '', folder, kind: 'chat' as (typeof ROUTINE_KINDS)[number], ...valuesOf({ zone }) }}
      submit={async ({ values: { name, folder, kind, url, maxStarts, ...values }, send, button }) => {
        const own = { ...values, ...(kind === 'watch' && { url }), ...(kind === 'manager' && { maxStarts }) };
        const which = { name: name.trim(), folder: folder || undefined, kind, force: button === 'force' };
        navigate(addressOfRoutine(await send('routines.add', { ...toSettings(withoutEmpty(own)), ...which })));
      }}
      tools={<SaveAnyway />}
    >
      {(values) => (
        <>
          <div className="options">
            <NameField label="Name" name="name" />
            <ProjectField mayBeNone />
            <ChoiceField label="Kind" name="kind" options={ROUTINE_KINDS} show={wordFor} />
          </div>
          <Settings kind={values.kind} folder={values.folder} values={values} />
        </>
      )}
    </Form>
  );
}

const checkBudget = (text: string) =>
  text.trim() && parseDollars(text) === undefined ? 'Give US dollars, like 2.50.' : undefined;

function Settings({ kind, folder, values }: { kind: Routine['kind']; folder: string; values: Values }) {
  return (
    <>
      <TextAreaField label="Prompt" name="prompt" />
      {kind === 'watch' && (
        <TextField label="Page" name="url" inputMode="url" placeholder="the first address in the prompt" />
      )}
      <TextField
        label="Cron line"
        name="cron"
        required
        help="Minute, hour, day, month and weekday: 0 9 * * 1-5 is nine on weekdays."
      />
      <div className="options">
        <ChoiceField
          label="Time zone"
          name="zone"
          options={timeZones(values.zone)}
          show={(zone) => zone.replaceAll('_', ' ')}
        />
        {kind === 'manager' && <NumberField label="Starts in a pass" name="maxStarts" required />}
        <NumberField label="Minutes to wait for you" name="askMinutes" />
        <TextField label="Budget in dollars" name="budget" inputMode="decimal" placeholder="none" check={checkBudget} />
      </div>
      <div className="options">
        <WorkerFields choices={useChoices(folder)} worker={values} />
      </div>
      <CheckboxField label="Catch up after sleep" name="catchUp" />
    </>
  );
}
