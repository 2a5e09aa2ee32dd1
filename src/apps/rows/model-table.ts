import { type SQL, sql } from 'drizzle-orm';
import { Refusal } from '../../lib/refusal.ts';
import { suggest } from '../../lib/text/nearest.ts';
import { readField } from '../expression.ts';
import { type Field, fieldIn, labelOf, type Model } from '../manifest.ts';
import { tableName } from '../names.ts';
import type { App } from '../tables.ts';

/** One model's table, as parts of SQL. No name reaches SQL unless the manifest has it. */
export class ModelTable {
  readonly model: Model;
  readonly name: string;
  readonly sql: SQL;
  private readonly app: Pick<App, 'id' | 'manifest'>;

  constructor(app: Pick<App, 'id' | 'manifest'>, name: string) {
    const { models } = app.manifest;
    const model = models.find((one) => one.name === name);
    if (!model)
      throw new Refusal('missing', `${app.id} has no model ${JSON.stringify(name)}. ${suggest(name, models)}`);
    this.app = app;
    this.model = model;
    this.name = tableName(app.id, model.name);
    this.sql = sql.raw(this.name);
  }

  field(name: string): Field {
    const field = fieldIn(this.model, name);
    if (field) return field;
    throw new Refusal(
      'invalid',
      `${this.model.name} has no field ${JSON.stringify(name.slice(0, 80))}. ${suggest(name, this.model.fields)}`,
    );
  }

  read(field: Field): SQL {
    return readField(this.model, field);
  }

  /** The table that a `ref` points at. */
  targetOf({ target }: Field): ModelTable | undefined {
    return target === undefined ? undefined : new ModelTable(this.app, target);
  }

  /** What stands for a row where another points at it: its first text, or with none its id. */
  get label(): SQL {
    return sql`coalesce(nullif(${this.read(this.field(labelOf(this.model)))}::text, ''), id::text)`;
  }
}
