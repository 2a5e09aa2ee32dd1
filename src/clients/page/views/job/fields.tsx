// The controls of a job's declared fields, for a new job and for an edit.
import { FIELDS, type Field, type FieldName } from '../../../../work/tasks/fields.ts';
import { never, useLive } from '../../data/live.ts';
import { wordFor } from '../../data/words.ts';
import { CheckboxField, ChoiceField, ChoicesField, NumberField, numberIn, TextField } from '../../form/fields.tsx';
import { EngineField } from '../../form/pickers.tsx';

/** A control's value as the API takes it. An empty one is undefined. */
export function readField(name: string, typed: unknown): unknown {
  if (typed === '') return undefined;
  return Reflect.get(FIELDS, name)?.type === 'dollars' ? numberIn(String(typed)) : typed;
}

interface Props {
  name: FieldName;
  folder: string;
  /** For an edit. Only some of its fields can go back to the default. */
  job?: { id: string; titles: Record<string, string> };
}

export function JobField({ name, folder, job }: Props) {
  const { label, type, canUnset }: Field = FIELDS[name];
  const none = !job || canUnset ? 'default' : undefined;
  const others = useLive('jobs.list', type === 'ids' ? { folder, endedLimit: 0 } : undefined, never).value ?? [];
  if (name === 'engine') return <EngineField none={none} />;
  if (typeof type !== 'string') return <ChoiceField {...{ label, name, none }} options={type} show={wordFor} />;
  if (type === 'switch') return <CheckboxField label={label} name={name} />;
  if (type === 'dollars') return <NumberField label={`${label} in dollars`} name={name} />;
  if (type === 'text') return <TextField className="whole" label={label} name={name} />;
  return (
    <ChoicesField
      {...{ label, name }}
      none="nothing"
      options={others.flatMap(({ id }) => (id === job?.id ? [] : id))}
      show={(id) => others.find((one) => one.id === id)?.title ?? job?.titles[id] ?? id}
    />
  );
}
