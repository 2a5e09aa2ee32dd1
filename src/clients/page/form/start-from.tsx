import { useEffect, useState } from 'react';
import { messageOf } from '../../../lib/refusal.ts';
import { BASES, inputOfStart, type Option, type Picker, STARTS, startNamed } from '../../shared/start-from.ts';
import { call } from '../data/api.ts';
import { capitalized } from '../data/words.ts';
import { ChoiceField } from './fields.tsx';

const PICKED = STARTS.flatMap(({ input, picker }) => (picker ? input : []));

/** Each picker has a value of its own, so that one's choice never passes for another's. */
export const BLANK_START = { start: '', base: '', ...Object.fromEntries(PICKED.map((input) => [input, ''])) };

type Values = { folder: string; engine: string; start: string; base: string };

/** The form's values, with the inputs that these fields stand for in their place. */
export function withStart<Typed extends Pick<Values, 'start' | 'base'>>({ start: name, base, ...rest }: Typed) {
  const start = startNamed(name);
  return {
    ...rest,
    ...(Object.fromEntries(PICKED.map((input) => [input, undefined])) as object),
    ...(inputOfStart(start, start && String(Reflect.get(rest, start.input))) as object),
    base: base || undefined,
  };
}

export function StartFields({ folder, engine, start: name }: Values) {
  const start = startNamed(name);
  const where = { folder, engine: engine || undefined };
  return (
    <>
      <ChoiceField
        label="Start from"
        name="start"
        className="whole"
        alias={start?.picker ? undefined : start?.input}
        none="the base"
        show={capitalized}
        options={STARTS.map((one) => one.name)}
      />
      {start?.picker && <PickerField key={name} name={start.input} picker={start.picker} {...where} />}
      <PickerField name="base" picker={BASES} folder={folder} none="the branch that is checked out" />
    </>
  );
}

interface PickerProps {
  name: string;
  picker: Picker;
  folder: string;
  engine?: string;
  /** Without this, a choice is required. */
  none?: string;
}

function PickerField({ name, picker, folder, engine, none }: PickerProps) {
  const [found, setFound] = useState<{ options: Option[]; help?: string }>({ options: [] });
  useEffect(() => {
    let isCurrent = true;
    setFound({ options: [], help: none ? undefined : 'Looking…' });
    picker
      .list(call, { folder, engine })
      .then((options) => ({ options, help: options.length > 0 || none ? undefined : picker.none }))
      .catch((error) => ({ options: [], help: none ? undefined : messageOf(error) }))
      .then((answer) => isCurrent && setFound(answer));
    return () => {
      isCurrent = false;
    };
  }, [picker, folder, engine, none]);
  function show(value: string): string {
    const { label = value, note } = found.options.find((one) => one.value === value) ?? {};
    return note ? `${label} (${note})` : label;
  }
  const options = found.options.map(({ value }) => value);
  return (
    <ChoiceField
      className="whole"
      label={picker.title}
      required={!none}
      help={found.help}
      {...{ name, none, options, show }}
    />
  );
}
