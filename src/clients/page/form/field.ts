import { createContext, useContext, useId, useLayoutEffect } from 'react';
import { useController } from 'react-hook-form';

export interface FieldInfo {
  label: string;
  /** Another name that an operation has for it. */
  alias?: string;
  /** False for a choice, whose loss would not matter. */
  isTyped?: boolean;
  /** Its value in words, for when both sides of a conflict are shown. */
  show?(value: never): string;
}

export interface Rules<Value> {
  required?: boolean;
  /** Says what is wrong, if something is. The daemon has the last word. */
  check?(value: Value): string | undefined;
}

export const FieldsOfForm = createContext({
  fields: new Map<string, FieldInfo>(),
  changed: [] as string[],
  conflicts: [] as string[],
});

/** One value of the form around it. An editor of any kind becomes a field by this, and draws `fault` beside itself. */
export function useField<Value = string>(name: string, { required, check, ...info }: FieldInfo & Rules<Value>) {
  const { fields, changed, conflicts } = useContext(FieldsOfForm);
  useLayoutEffect(() => {
    fields.set(name, info);
    return () => void fields.delete(name);
  });
  const validate = (value: Value) => (required && !String(value ?? '').trim() ? 'Fill this in.' : check?.(value));
  const { field, fieldState } = useController({ name, rules: { validate } });
  return {
    value: field.value as Value,
    set: field.onChange as (value: Value) => void,
    /** For the element that takes the focus when the value is refused. */
    ref: field.ref,
    fault: fieldState.error?.message,
    faultId: useId(),
    isContested: conflicts.includes(name),
    isChanged: changed.includes(name.split('.')[0] ?? name),
  };
}
