// A manifest as it is written.
import { z } from 'zod';
import { COLUMN_TYPES, idOf, SCOPES, SHAPES } from './manifest.ts';

const name = z
  .string()
  .regex(
    /^[a-z][a-z0-9_]{0,49}$/,
    'a name is up to 50 lower-case letters, digits and underscores, and starts with a letter',
  );
const line = (longest: number) => z.string().trim().min(1).max(longest);
const table = <Value extends z.ZodType>(value: Value, most: number) =>
  z.record(name, value).refine((all) => Object.keys(all).length <= most, `the limit is ${most}`);
const PLAIN_TYPES = Object.keys(COLUMN_TYPES).filter((type) => type !== 'ref');

/** A bare string stands for the object that has it under `key`. */
const shorthandFor = (key: string) => (given: unknown) => (typeof given === 'string' ? { [key]: given } : given);

const fieldType = z
  .string()
  .refine(
    (type) => PLAIN_TYPES.includes(type) || /^ref:./.test(type),
    `the types are ${PLAIN_TYPES.join(', ')} and ref:MODEL`,
  );

const field = z.preprocess(
  shorthandFor('type'),
  z.strictObject({
    type: fieldType,
    required: z.boolean().optional(),
    default: z.unknown().optional(),
    compute: line(1000).optional(),
  }),
);

const view = z.strictObject({
  kind: z.enum(['list', 'chart']).optional(),
  model: name.optional(),
  columns: z.array(name).min(1).max(101).optional(),
  sort: line(200).optional(),
  shape: z.enum(SHAPES).optional(),
  group_by: name.optional(),
  measure: line(200).optional(),
});

const index = z.union([name, z.array(name).min(1).max(8)]);
const model = z.strictObject({ fields: table(field, 100), indexes: z.array(index).max(20).optional() });
const menuEntry = z.preprocess(shorthandFor('view'), z.strictObject({ label: line(60).optional(), view: name }));

export const manifestFile = z.strictObject({
  name: line(40)
    .regex(/^[A-Za-z]/, 'start it with a letter from A to Z')
    .refine((text) => idOf(text).length <= 40, 'it is too long'),
  icon: line(16).optional(),
  description: line(1000).optional(),
  runtime: z.enum(['module', 'container']).optional(),
  models: table(model, 50).optional(),
  views: table(view, 50).optional(),
  menu: z.array(menuEntry).max(50).optional(),
  scopes: z.array(z.enum(SCOPES)).optional(),
});

export type ManifestFile = z.infer<typeof manifestFile>;
export const KEYS = [
  ...Object.keys({ ...manifestFile.shape, ...view.shape }),
  'fields',
  'indexes',
  'type',
  'required',
  'default',
  'compute',
  'label',
  'view',
];
