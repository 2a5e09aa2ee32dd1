import { isScalar } from 'yaml';
import { messageOf } from '../lib/refusal.ts';
import { suggest } from '../lib/text/nearest.ts';
import { type Fault, readYaml } from '../lib/text/yaml-file.ts';
import { defaultOf, readField } from './expression.ts';
import {
  type AppView,
  type Field,
  type FieldType,
  fieldIn,
  isStored,
  type Manifest,
  MEASURES,
  type Model,
} from './manifest.ts';
import { KEYS, type ManifestFile, manifestFile } from './shape.ts';
import { toStored } from './values.ts';

/** `id` is ours, and the rest are Postgres's. */
const RESERVED = ['id', 'xmin', 'xmax', 'cmin', 'cmax', 'ctid', 'tableoid'];

type ViewFile = NonNullable<ManifestFile['views']>[string];

/** Reads a manifest, or refuses with the line of each fault. */
export function parseManifest(text: string, file: string): Manifest {
  const { data, document, refusal } = readYaml(manifestFile, KEYS, text, file);
  const reader = new Reader((path) => {
    const node = document.getIn(path, true);
    return isScalar(node) && typeof node.value === 'number' ? node.source : undefined;
  });
  const manifest = reader.read(data);
  if (reader.faults.length > 0) throw refusal(reader.faults);
  return manifest;
}

class Reader {
  readonly faults: Fault[] = [];
  /** A number as it is written, since YAML would make a double of it. */
  private readonly digitsAt: (path: string[]) => string | undefined;

  constructor(digitsAt: (path: string[]) => string | undefined) {
    this.digitsAt = digitsAt;
  }

  read({ name, icon = '▤', description = '', runtime = 'module', scopes = [], ...file }: ManifestFile): Manifest {
    const models = Object.entries(file.models ?? {}).map(([model, content]) =>
      this.model(model, content, Object.keys(file.models ?? {})),
    );
    const given = Object.entries(file.views ?? {}).flatMap(([view, content]) => this.view(view, content, models) ?? []);
    // Each model can be seen and filled, whether or not a view says how.
    const unlisted = models.filter((model) => !given.some((view) => view.kind === 'list' && view.model === model.name));
    const lists = unlisted.map(
      ({ name: model, fields }): AppView => ({
        name: `all-${model}`,
        kind: 'list',
        model,
        columns: fields.map((field) => field.name),
      }),
    );
    const views = [...given, ...lists];
    const entries: { view: string; label?: string }[] = [
      ...(file.menu ?? []),
      ...(file.menu ? lists : views).map((view) => ({ view: view.name })),
    ];
    const menu = entries.map(({ view, label = view.replace(/[-_]/g, ' ') }, index) => {
      if (!Object.hasOwn(file.views ?? {}, view) && !lists.some((one) => one.name === view))
        this.fault(['menu', index], `there is no view ${view}`);
      return { label, view };
    });
    if (runtime === 'module' && models.length === 0) this.fault(['models'], 'an app with no code needs a model');
    return { name, icon, description, runtime, models, views, menu, scopes: [...new Set(scopes)] };
  }

  private fault = (path: PropertyKey[], message: string) => void this.faults.push({ path, message });

  private attempt<Result>(path: string[], act: () => Result): Result | undefined {
    try {
      return act();
    } catch (error) {
      return this.fault(path, `${path.slice(-2).join('.')}: ${messageOf(error)}`);
    }
  }

  private model(name: string, content: NonNullable<ManifestFile['models']>[string], known: string[]): Model {
    const at = (field: string, ...rest: string[]) => ['models', name, 'fields', field, ...rest];
    const fields = Object.entries(content.fields).map(
      ([own, { type: written, required = false, compute, default: given }]): Field => {
        const [type, target] = written.split(/:(.*)/) as [FieldType, string?];
        const field = { name: own, type, target, required, compute };
        if (RESERVED.includes(own)) this.fault(at(own), `${own} is taken: every row has it already`);
        if (target !== undefined && !known.includes(target))
          this.fault(at(own), `there is no model ${target}. ${suggest(target, known)}`);
        if (compute && (required || given !== undefined || type === 'ref'))
          this.fault(at(own), `${own} is computed, so it is no ref and takes neither required nor default`);
        return {
          ...field,
          default: this.attempt(at(own, 'default'), () =>
            defaultFor(field, this.digitsAt(at(own, 'default')) ?? given),
          ),
        };
      },
    );
    const model = { name, fields, indexes: (content.indexes ?? []).map((one) => [one].flat()) };
    for (const field of fields) this.attempt(at(field.name, 'compute'), () => readField(model, field));
    for (const column of model.indexes.flat())
      if (!fields.some((field) => field.name === column && isStored(field)))
        this.fault(['models', name, 'indexes'], `${column} is no stored field of ${name}`);
    return model;
  }

  private view(name: string, content: ViewFile, models: Model[]): AppView | undefined {
    const fault = (key: string, message: string) => this.fault(['views', name, key], message);
    const onlyModel = models.length === 1 ? models[0] : undefined;
    const model = content.model ? models.find((one) => one.name === content.model) : onlyModel;
    if (!model)
      return fault('model', `the view ${name} needs a model, one of: ${models.map((one) => one.name).join(', ')}`);
    const {
      kind = content.group_by || content.measure || content.shape ? 'chart' : 'list',
      shape = 'bar',
      sort,
      group_by: groupBy = '',
      measure = 'count',
    } = content;
    for (const key of kind === 'list' ? (['shape', 'group_by', 'measure'] as const) : (['columns', 'sort'] as const))
      if (content[key]) fault(key, `${key} is not for a ${kind}`);
    const require = (key: string, field: string) =>
      fieldIn(model, field) ??
      fault(
        key,
        field ? `${model.name} has no field ${field}. ${suggest(field, model.fields)}` : `a chart needs ${key}`,
      );
    if (kind === 'list') {
      const { columns = model.fields.map((field) => field.name) } = content;
      for (const column of columns) require('columns', column);
      for (const part of sort?.split(',') ?? []) require('sort', part.trim().replace(/^-/, ''));
      return { name, kind, model: model.name, columns, sort };
    }
    require('group_by', groupBy);
    const [, word = 'sum', of = word === 'count' ? '' : measure] =
      /^(\w+)\( *(\w*) *\)$/.exec(measure) ?? /^(count)$/.exec(measure) ?? [];
    const how = MEASURES.find((one) => one === word);
    const measured = of ? require('measure', of) : undefined;
    if (!how || (how !== 'count' && (!of || (measured && !['int', 'decimal'].includes(measured.type)))))
      return fault('measure', 'a measure is count, or sum, avg, min or max of a number, like sum(total)');
    return { name, kind, model: model.name, shape, groupBy, measure: how, of: of || undefined };
  }
}

/** For text and json it is always a value. For the rest it is an expression if it is no value. */
function defaultFor(field: Field, given: unknown): Field['default'] {
  const isExpression =
    typeof given === 'string' && !['text', 'json'].includes(field.type) && /[()*]| [-+/] /.test(given);
  if (isExpression && given.length <= 1000 && defaultOf({ ...field, default: { expression: given } }))
    return { expression: given };
  const value = toStored({ ...field, name: 'it' }, given);
  return value === null ? undefined : { value };
}
