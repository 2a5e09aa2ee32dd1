import { useRef, useState } from 'react';
import { useFormContext } from 'react-hook-form';
import type { Field } from '../../../../apps/manifest.ts';
import type { Output } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { ChoiceField, TextAreaField, TextField } from '../../form/fields.tsx';
import { Button, Fault } from '../../parts/basics.tsx';
import { Text } from '../../parts/fields.tsx';
import { isRowChange, localTime, spaced, titled } from './rows.ts';

const HAS_DECIMAL_COMMA = (0.5).toLocaleString().includes(',');

/** A field's name in the form. The form's library keeps some plain names, such as `root` and `prototype`, for itself. */
export const keyOf = ({ name }: Field) => `field_${name}`;

export function valueToSend({ type }: Field, text = ''): string | null {
  if (type === 'datetime' && text) return new Date(text).toJSON() ?? text;
  // There, a phone's keys for numbers have no point.
  if (type === 'decimal' && HAS_DECIMAL_COMMA && /^-?\d*,\d+$/.test(text)) return text.replace(',', '.');
  return text || null;
}

interface Props {
  app: string;
  field: Field;
  /** What the form holds for it. */
  text: string;
  isNew: boolean;
}

export function RowField({ app, field, text, isNew }: Props) {
  const { type, target } = field;
  const form = useFormContext();
  const usual = isNew && field.default ? Object.values(field.default).join() : undefined;
  const shared = {
    name: keyOf(field),
    alias: `values.${field.name}`,
    label: `${titled(field.name)}${usual ? ` (default: ${usual})` : ''}`,
    required: field.required && !usual,
  };
  if (target) return <RefField {...{ app, text, shared }} model={target} />;
  if (type === 'bool') return <ChoiceField {...shared} none="not set" options={['true', 'false']} />;
  if (type === 'json') return <TextAreaField {...shared} className="code" autoCapitalize="off" spellCheck={false} />;
  const check = () => (isHalfFilled(shared.name) ? 'Fill in every part of this, or none.' : undefined);
  if (type === 'date') return <TextField {...shared} type="date" check={check} />;
  if (type === 'datetime')
    return <TextField {...shared} type="datetime-local" step={1} check={check} show={inLocalTime} />;
  if (type === 'text')
    return text.includes('\n') ? <TextAreaField {...shared} /> : <TextField {...shared} autoCapitalize="sentences" />;
  // A number's input would make a double of a decimal. A phone's keys for numbers may have no minus.
  const changeSign = () => form.setValue(shared.name, text.startsWith('-') ? text.slice(1) : `-${text}`);
  return (
    <div className="signed-number">
      <TextField {...shared} inputMode={type === 'int' ? 'numeric' : 'decimal'} />
      <Button className="quiet" aria-label="Change the sign" onClick={changeSign}>
        ±
      </Button>
    </div>
  );
}

/** The input of a date or time gives no text until all its parts are there, which would be saved as no value. */
const isHalfFilled = (name: string) => document.querySelector<HTMLInputElement>(`[name=${name}]`)?.validity.badInput;

/** A stored time is in UTC, and one that was typed is the browser's own. */
const inLocalTime = (text: string) => (text.endsWith('Z') ? localTime(text).replace(' ', 'T') : text);

interface RefProps extends Pick<Props, 'app' | 'text'> {
  model: string;
  shared: { name: string; label: string };
}

function RefField({ app, model, text, shared }: RefProps) {
  const [search, setSearch] = useState('');
  const live = useLive('rows.choices', { app, model, search, chosen: text ? Number(text) : undefined }, isRowChange);
  // The last choices stay while the next are asked for.
  const last = useRef<Output<'rows.choices'>>({ choices: [], count: 0 });
  last.current = live.value ?? last.current;
  const { choices, count } = last.current;
  const isLong = useRef(false);
  isLong.current ||= count > choices.length;
  const labels = new Map(choices.map(({ id, label }) => [String(id), label]));
  return (
    <div className={isLong.current ? 'options ref' : undefined}>
      <ChoiceField
        {...shared}
        none="none"
        options={[...labels.keys()]}
        show={(id) => labels.get(id) ?? id}
        help={count > choices.length && `${choices.length} of ${count} are listed. Search to find the others.`}
      />
      {isLong.current && (
        <Text
          label={`Search for a ${spaced(model)}`}
          type="search"
          value={search}
          onValue={setSearch}
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      <Fault>{live.fault}</Fault>
    </div>
  );
}
