// The usual fields of a `Form`. Each is named as the operation names its input, so that a refusal finds it.

import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Button, bringIntoSight, Fault } from '../parts/basics.tsx';
import { Checkbox, Choice, Text, TextArea } from '../parts/fields.tsx';
import { type Rules, useField } from './field.ts';

type Props<Control extends (props: never) => ReactNode, Value = string> = Omit<
  Parameters<Control>[0],
  'value' | 'defaultValue'
> &
  Rules<Value> & { name: string; label: string; help?: ReactNode };

type Field = Pick<ReturnType<typeof useField>, 'fault' | 'faultId' | 'isChanged' | 'isContested' | 'ref'>;

/** A control with its help and its fault. */
export function Labelled({ field, help, children }: { field: Field; help?: ReactNode; children: ReactNode }) {
  const box = useRef<HTMLDivElement>(null);
  const { fault, faultId, isChanged } = field;
  useEffect(() => {
    // A draft or a fault must not be folded away.
    if (!fault && !isChanged) return;
    for (let part = box.current?.closest('details'); part; part = part.parentElement?.closest('details'))
      part.open = true;
  }, [fault, isChanged]);
  return (
    <div ref={box} className="field">
      {children}
      <div id={faultId}>
        {help && <small className="faint">{help}</small>}
        {field.isContested && <small className="warn">This was changed elsewhere too. Both versions are below.</small>}
        <Fault ref={bringIntoSight}>{fault}</Fault>
      </div>
    </div>
  );
}

export const described = ({ fault, faultId, ref }: Field, required?: boolean) => ({
  ref,
  'aria-required': required,
  'aria-invalid': Boolean(fault),
  'aria-describedby': faultId,
});

/** `show` turns a stored value into what the input holds. It must leave what was typed as it is. */
export function TextField({
  required,
  check,
  help,
  alias,
  show = String,
  ...rest
}: Props<typeof Text> & { alias?: string; show?(text: string): string }) {
  const field = useField(rest.name, { label: rest.label, required, check, alias, show });
  return (
    <Labelled field={field} help={help}>
      <Text {...rest} {...described(field, required)} value={show(field.value ?? '')} onValue={field.set} />
    </Labelled>
  );
}

/** Its value is the text that was typed: a number's input would drop what it cannot read. `numberIn` reads it. */
export function NumberField(props: Props<typeof Text>) {
  const check = (text: string) =>
    Number.isNaN(numberIn(text)) ? 'This must be a number, such as 12 or 2.5.' : props.check?.(text);
  return <TextField inputMode="decimal" {...props} check={check} />;
}

/** Undefined for an empty field. */
export function numberIn(text = ''): number | undefined {
  if (!text.trim()) return undefined;
  return /^\s*-?(\d+\.?\d*|\.\d+)\s*$/.test(text) ? Number(text) : Number.NaN;
}

/** An empty field stands for the default, which an operation takes where an input is left out. */
export function withoutEmpty<Shape extends object>(values: Shape): Partial<Shape> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== '')) as Partial<Shape>;
}

/** For a name that becomes part of a file's name or of an address. */
export function NameField({ shape = /^[A-Za-z\d][\w-]*$/, ...props }: Props<typeof Text> & { shape?: RegExp }) {
  const check = (name: string) =>
    shape.test(name.trim()) ? props.check?.(name.trim()) : 'Use only letters, digits and dashes.';
  return <TextField required {...props} check={check} />;
}

export function TextAreaField({ required, check, help, alias, ...rest }: Props<typeof TextArea> & { alias?: string }) {
  const field = useField(rest.name, { label: rest.label, required, check, alias });
  return (
    <Labelled field={field} help={help}>
      <TextArea {...rest} {...described(field, required)} value={field.value ?? ''} onValue={field.set} />
    </Labelled>
  );
}

export function ChoiceField({
  required,
  check,
  help,
  alias,
  options,
  ...rest
}: Props<typeof Choice> & { alias?: string }) {
  const field = useField(rest.name, { label: rest.label, required, check, alias, isTyped: false, show: rest.show });
  const value = field.value ?? '';
  // What is shown must be what is sent, even while the options load or after one has gone.
  const all = options.includes(value) || (!value && rest.none) ? options : [value, ...options];
  const show = (option: string) => (option ? (rest.show ?? String)(option) : 'Choose one');
  return (
    <Labelled field={field} help={help}>
      <Choice {...rest} {...described(field, required)} options={all} show={show} value={value} onValue={field.set} />
    </Labelled>
  );
}

/** Several of the options, as a list. Each is picked in turn, and has a button that takes it out. */
export function ChoicesField({ check, help, options, show = String, ...rest }: Props<typeof Choice, string[]>) {
  const words = (chosen: string[]) => chosen.map((one) => show(one)).join(', ');
  const field = useField<string[]>(rest.name, { label: rest.label, check, isTyped: false, show: words });
  const { value: chosen, set } = field;
  return (
    <Labelled field={field} help={help}>
      <Choice
        {...rest}
        {...described(field)}
        {...{ show, options: options.filter((one) => !chosen.includes(one)) }}
        none={chosen.length > 0 ? 'add another' : (rest.none ?? 'none')}
        value=""
        onValue={(one) => set([...chosen, one])}
      />
      {chosen.map((one) => (
        <Button
          key={one}
          aria-label={`Remove ${show(one)}`}
          onClick={() => set(chosen.filter((other) => other !== one))}
        >
          <span className="one-line">{show(one)}</span> <X />
        </Button>
      ))}
    </Labelled>
  );
}

export function CheckboxField({ check, help, ...rest }: Props<typeof Checkbox, boolean>) {
  const field = useField<boolean>(rest.name, { label: rest.label, check, isTyped: false });
  return (
    <Labelled field={field} help={help}>
      <Checkbox
        {...rest}
        {...described(field)}
        checked={Boolean(field.value)}
        onChange={({ target }) => field.set(target.checked)}
      />
    </Labelled>
  );
}

/** The fields that most people leave as they are. */
export function MoreOptions({ children }: { children: ReactNode }) {
  return (
    <details className="more">
      <summary>More options</summary>
      <div className="options">{children}</div>
    </details>
  );
}
