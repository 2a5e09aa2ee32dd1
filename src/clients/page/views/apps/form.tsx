import { asText, type Field, isStored, labelOf, type Model } from '../../../../apps/manifest.ts';
import { type App, call } from '../../data/api.ts';
import { never, useLive } from '../../data/live.ts';
import { capitalized } from '../../data/words.ts';
import { Action, type Fields, Form } from '../../parts/actions.tsx';
import { Button } from '../../parts/basics.tsx';
import { Choice, Text, TextArea } from '../../parts/fields.tsx';

export type Row = Record<string, unknown>;

const MOST_CHOICES = 1000;

/** As its input holds it. A time is the browser's own. */
function typedFor(field: Field, value: unknown): string {
  if (field.type !== 'datetime' || !value) return asText(field, value);
  return new Date(String(value)).toLocaleString('sv').replace(' ', 'T').replace(/:00$/, '');
}

export function RowForm({ app, model, row, close }: { app: App; model: Model; row?: Row; close(): void }) {
  const [which, fields] = [{ app: app.id, model: model.name }, model.fields.filter(isStored)];
  // Only what was changed is sent, so a new row gets its defaults and an old one keeps what others have changed.
  async function save(typed: Fields): Promise<void> {
    const changed = fields.filter((field) => (typed[field.name] ?? '') !== typedFor(field, row?.[field.name]));
    const values = Object.fromEntries(
      changed.map(({ name, type }) => [
        name,
        type === 'datetime' && typed[name] ? new Date(typed[name]).toISOString() : (typed[name] ?? null),
      ]),
    );
    await (row
      ? call('rows.update', { ...which, id: Number(row.id), values })
      : call('rows.add', { ...which, values }));
    close();
  }
  return (
    <>
      <Form label="Save the row" submit={save}>
        {fields.map((field) => (
          <Input key={field.name} app={app} field={field} value={typedFor(field, row?.[field.name])} isNew={!row} />
        ))}
      </Form>
      <div className="row">
        <Button onClick={close}>Back</Button>
        {row && (
          <Action
            look="danger"
            question="Delete this row?"
            run={() => call('rows.remove', { ...which, id: Number(row.id) }).then(close)}
          >
            Delete
          </Action>
        )}
      </div>
    </>
  );
}

function Input({ app, field, value, isNew }: { app: App; field: Field; value: string; isNew: boolean }) {
  const { name, type } = field;
  const usual = isNew && field.default ? Object.values(field.default).join() : undefined;
  const shared = {
    name,
    label: `${capitalized(name.replaceAll('_', ' '))}${usual ? ` (default: ${usual})` : ''}`,
    defaultValue: value,
    required: field.required && !usual,
  };
  const target = app.manifest.models.find((model) => model.name === field.target);
  const others = useLive(
    'rows.list',
    target && { app: app.id, model: target.name, sort: labelOf(target), limit: MOST_CHOICES },
    never,
  ).value;
  if (target && others && others.count <= MOST_CHOICES) {
    const labels = new Map(others.rows.map((row) => [String(row.id), String(row[labelOf(target)] ?? row.id)]));
    return <Choice {...shared} none="none" options={[...labels.keys()]} show={(id) => labels.get(id) ?? id} />;
  }
  if (type === 'bool') return <Choice {...shared} none="not set" options={['true', 'false']} />;
  if (type === 'json' || value.includes('\n')) return <TextArea {...shared} />;
  // A decimal is typed as text, since a number's input would make a double of it.
  return (
    <Text
      {...shared}
      type={type === 'date' ? 'date' : type === 'datetime' ? 'datetime-local' : 'text'}
      step={type === 'datetime' ? 1 : undefined}
    />
  );
}
