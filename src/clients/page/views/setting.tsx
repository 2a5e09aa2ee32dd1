import { type ReactNode, useContext, useState } from 'react';
import { useFormContext } from 'react-hook-form';
import { type Choices, fromTyped, type Key, namesFor, readSetting, wasOf } from '../../shared/setting-keys.ts';
import type { Output } from '../data/api.ts';
import { nameOfSetting } from '../data/setting-names.ts';
import { nameOf } from '../data/url.ts';
import { wordFor } from '../data/words.ts';
import { FieldsOfForm, useField } from '../form/field.ts';
import { described, Labelled, TextAreaField, TextField } from '../form/fields.tsx';
import { Form } from '../form/form.tsx';
import { ModelField, SaveAnyway } from '../form/worker-fields.tsx';
import { Button, Notes } from '../parts/basics.tsx';
import { Choice } from '../parts/fields.tsx';

interface Props {
  setting: Key;
  layers: Output<'config.layers'>;
  choices: Choices;
  /** Given for a project's own section. */
  folder?: string;
}

/** One key of the config. It is saved when it is chosen, or when its field is left. An empty field inherits. */
export function Setting({ setting, layers, choices, folder }: Props) {
  const { key, names, isList } = setting;
  const [warning, setWarning] = useState<string>();
  const label = nameOfSetting(key);
  const { own, inherited, from } = readSetting(layers, setting);
  const usual = setting.choices ? wordFor(inherited) : inherited;
  const none = `${folder ? 'Inherited' : 'Default'}: ${usual}`;
  const origin = own
    ? `This project's own. ${isList ? 'It adds to' : 'It would inherit'}: ${usual}${from ? `, ${from}` : ''}.`
    : `Inherited${from ? `: ${from}` : ''}.`;
  const help = (
    <>
      {setting.help} {isList && 'Put commas between them. '}
      {folder && (own || from) && <span className="origin">{origin}</span>}
    </>
  );
  const common = { name: 'value', label, help };
  const options = names ? namesFor(choices, setting) : setting.choices;
  return (
    <Form
      id={`setting ${key} ${folder ?? ''}`}
      title={folder ? `${label} in ${nameOf(folder)}` : label}
      className="setting"
      keeps="in-tab"
      autosave="leave"
      saved={{ value: own, stored: wasOf(layers, setting) }}
      submit={async ({ values, was, send, button }) => {
        const value = fromTyped(setting, values.value);
        const answer = await send('config.set', { key, value, was: was.stored, folder, force: button === 'force' });
        setWarning(answer.warning);
      }}
      tools={<Tools label={label} reset={own && (folder ? 'Inherit' : 'Use the default')} />}
    >
      <div>
        {names === 'model' ? (
          <ModelField {...common} none={none} options={[...(options ?? [])]} />
        ) : options ? (
          <SettingChoice {...common} {...{ setting, none, options }} />
        ) : own.includes('\n') ? (
          <TextAreaField {...common} />
        ) : (
          <TextField {...common} placeholder={none} />
        )}
      </div>
      <Notes look="warn" texts={warning ? [warning] : []} />
    </Form>
  );
}

interface ChoiceProps {
  setting: Key;
  label: string;
  help: ReactNode;
  none: string;
  options: readonly string[];
}

function SettingChoice({ setting, label, help, none, options }: ChoiceProps) {
  const show = setting.names ? String : wordFor;
  const field = useField('value', { label, show: (value: string) => (value ? show(value) : none) });
  const isWanted = (value: string) =>
    !setting.widens || value !== 'true' || confirm(`Turn on "${label}"? ${setting.help}`);
  return (
    <Labelled field={field} help={help}>
      <Choice
        {...{ label, none, show, ...described(field) }}
        options={[...new Set([...options, ...(field.value ? [field.value] : [])])]}
        value={field.value}
        onValue={(value) => isWanted(value) && field.set(value)}
      />
    </Labelled>
  );
}

/** Save is for a draft that came back after a reload, whose field was never entered and so cannot be left. */
function Tools({ label, reset }: { label: string; reset: string }) {
  const { setValue } = useFormContext();
  const isChanged = useContext(FieldsOfForm).changed.length > 0;
  return (
    <>
      {isChanged && <button type="submit">Save</button>}
      <SaveAnyway />
      {reset && !isChanged && (
        <Button
          className="quiet"
          aria-label={`${reset}: ${label}`}
          onClick={({ currentTarget: { form } }) => {
            setValue('value', '');
            form?.requestSubmit();
          }}
        >
          {reset}
        </Button>
      )}
    </>
  );
}
