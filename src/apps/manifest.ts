// A manifest as it is kept, once it has been read and checked.

export const SCOPES = ['jobs:read', 'jobs:create', 'jobs:start', 'spend:read', 'wiki:read'] as const;
export type Scope = (typeof SCOPES)[number];

export const COLUMN_TYPES = {
  text: 'text',
  int: 'bigint',
  decimal: 'numeric',
  bool: 'boolean',
  date: 'date',
  datetime: 'timestamp with time zone',
  json: 'jsonb',
  ref: 'bigint',
} as const;
export type FieldType = keyof typeof COLUMN_TYPES;

export const SHAPES = ['bar', 'line', 'pie'] as const;
export const MEASURES = ['count', 'sum', 'avg', 'min', 'max'] as const;

export interface Field {
  name: string;
  type: FieldType;
  /** For a `ref`, the model that it points at. */
  target?: string;
  required: boolean;
  /** A value as it would be typed, or an expression. */
  default?: { value: string } | { expression: string };
  compute?: string;
}

export interface Model {
  name: string;
  fields: Field[];
  indexes: string[][];
}

export type AppView = { name: string; model: string } & (
  | { kind: 'list'; columns: string[]; sort?: string }
  | { kind: 'chart'; shape: (typeof SHAPES)[number]; groupBy: string; measure: (typeof MEASURES)[number]; of?: string }
);

export interface Manifest {
  name: string;
  icon: string;
  description: string;
  runtime: 'module' | 'container';
  models: Model[];
  views: AppView[];
  menu: { label: string; view: string }[];
  scopes: Scope[];
}

export const MANIFEST = 'app.yaml';
export const ID_FIELD: Field = { name: 'id', type: 'int', required: false };

export const idOf = (name: string) =>
  name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .match(/[a-z\d]+/g)
    ?.join('-') ?? '';
export const isStored = ({ compute }: Field) => compute === undefined;
export const fieldIn = ({ fields }: Pick<Model, 'fields'>, name: string) =>
  [ID_FIELD, ...fields].find((field) => field.name === name);

/** What stands for a row where another points at it. */
export const labelOf = ({ fields }: Model) => fields.find(({ type }) => type === 'text')?.name ?? 'id';

/** A value as it is shown and typed. */
export function asText(field: Field, value: unknown): string {
  if (value === null || value === undefined) return '';
  return field.type === 'json' ? JSON.stringify(value) : String(value);
}
