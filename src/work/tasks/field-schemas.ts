import { z } from 'zod';
import { inputs } from '../../core/api/operation.ts';
import { amount } from '../../core/config/schema.ts';
import { ALL_FIELDS, type FIELDS, type Field, type FieldName, type NamesWith } from './fields.ts';

interface Values {
  text: string;
  dollars: number;
  ids: string[];
  switch: boolean;
}
type ValueOf<Name extends FieldName, Type = (typeof FIELDS)[Name]['type']> = Type extends readonly (infer Choice)[]
  ? Choice
  : Values[Type & keyof Values];
type Schema<Value> = z.ZodType<Value, Value>;
type Given<Names extends FieldName> = { [Name in Names]: z.ZodOptional<Schema<ValueOf<Name>>> };
type Changed<Names extends FieldName> = {
  [Name in Names]: z.ZodOptional<Schema<ValueOf<Name> | (Name extends NamesWith<{ canUnset: true }> ? null : never)>>;
};

function schemaOf({ type, label, longest = 1000, canUnset }: Field): z.ZodType {
  if (typeof type !== 'string') return z.enum(type);
  const text = z
    .string()
    .min(canUnset ? 1 : 0)
    .max(longest, `The ${label.toLowerCase()} is over the limit of ${longest} characters.`);
  return { text, dollars: amount, ids: z.array(inputs.id).max(50), switch: z.boolean() }[type];
}

function schemas(which: (field: Field) => unknown, isChange: boolean) {
  const entries = ALL_FIELDS.filter(([, field]) => which(field)).map(([name, field]) => {
    const schema = isChange && field.canUnset ? schemaOf(field).nullable() : schemaOf(field);
    return [name, schema.optional().describe(field.help)];
  });
  return Object.fromEntries(entries);
}

export const newFields: Given<FieldName> = schemas(() => true, false);
export const fieldsForAgents: Given<NamesWith<{ isForAgents: true }>> = schemas(
  ({ isForAgents }) => isForAgents,
  false,
);
export const changedFields: Changed<FieldName> = schemas(() => true, true);
/** What can be changed for a job's next run. */
export const runChanges: Changed<NamesWith<{ scope: 'agent' | 'run' }>> = schemas(
  ({ scope }) => scope !== 'task',
  true,
);
export const plainFields: Changed<NamesWith<{ isPlain: true }>> = schemas(({ isPlain }) => isPlain, true);
