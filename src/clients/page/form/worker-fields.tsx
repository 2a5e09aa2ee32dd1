// Pickers for who does some work, where the daemon checks the names when they are saved.
import { type ReactNode, useState } from 'react';
import { type Choices, modelsOf } from '../../shared/setting-keys.ts';
import { ofType, useLive } from '../data/live.ts';
import { Choice, Text } from '../parts/fields.tsx';
import { useField } from './field.ts';
import { ChoiceField, described, Labelled } from './fields.tsx';
import { TierField } from './pickers.tsx';

/** No model's name has a space. */
const ANOTHER = 'Another model…';
const NONE: Choices = { engines: [], usualEngine: null, agents: [], hosts: [] };

/** One request for a whole view, since the daemon may have to run each CLI for it. */
export function useChoices(folder: string | undefined): Choices {
  return useLive('config.choices', { folder: folder || undefined }, ofType(/^config|^library|^plugin/)).value ?? NONE;
}

interface WorkerProps {
  choices: Choices;
  /** What is chosen now. */
  worker: { engine?: string; agent?: string };
  /** Goes before each field's name. */
  prefix?: string;
}

/** The values `agent`, `engine`, `tier` and `model`, each empty for the default. Its form needs a `SaveAnyway`. */
export function WorkerFields({ choices, worker, prefix = '' }: WorkerProps) {
  return (
    <>
      <ChoiceField label="Agent" name={`${prefix}agent`} none="none" options={choices.agents.map(({ name }) => name)} />
      <ChoiceField
        label="Engine"
        name={`${prefix}engine`}
        none="default"
        options={choices.engines.map(({ id }) => id)}
      />
      <TierField name={`${prefix}tier`} />
      <ModelField label="Model" name={`${prefix}model`} none="default" options={modelsOf(choices, worker)} />
    </>
  );
}

interface ModelProps {
  label: string;
  name: string;
  none: string;
  options: string[];
  help?: ReactNode;
}

/** No engine's list of models is whole, so another name can be typed. */
export function ModelField({ label, name, none, options, help }: ModelProps) {
  const field = useField(name, { label });
  const value = field.value ?? '';
  const [hasAsked, setHasAsked] = useState(false);
  const isTyped = hasAsked || (value !== '' && options.length > 0 && !options.includes(value));
  function choose(option: string): void {
    setHasAsked(option === ANOTHER);
    if (option !== ANOTHER) field.set(option);
  }
  function type(text: string): void {
    setHasAsked(true);
    field.set(text);
  }
  return (
    <Labelled field={field} help={help}>
      <Choice
        {...(!isTyped && described(field))}
        {...{ label, none }}
        options={[...new Set([...(value && !isTyped ? [value] : []), ...options, ANOTHER])]}
        value={isTyped ? ANOTHER : value}
        onValue={choose}
      />
      {isTyped && <Text {...described(field)} label="The model's name" value={value} onValue={type} />}
    </Labelled>
  );
}

/** One of a form's `tools`. It shows once the daemon has refused a model as unknown, and submits as the button `force`. */
export function SaveAnyway() {
  const { fault } = useField('force', { label: 'Save it anyway', isTyped: false });
  return fault ? (
    // Safari gives a button no focus, so the press would count as leaving the form.
    <button type="submit" value="force" onMouseDown={(event) => event.preventDefault()}>
      Save it anyway
    </button>
  ) : null;
}
