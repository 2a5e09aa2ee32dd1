import { asText, type Field, isStored, type Model } from '../../../../apps/manifest.ts';
import type { App } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import type { Send } from '../../data/send.ts';
import { dropDraft } from '../../form/drafts.ts';
import { Form } from '../../form/form.tsx';
import type { Submission } from '../../form/use-submit.ts';
import { Action } from '../../parts/actions.tsx';
import { Button, Empty, Loaded, Section } from '../../parts/basics.tsx';
import { keyOf, RowField, valueToSend } from './row-field.tsx';
import { isRowChange, spaced, titled } from './rows.ts';

interface Props {
  app: App;
  model: Model;
  /** Undefined for a new row. */
  id: number | undefined;
  close(): void;
}

export function RowForm(props: Props) {
  const { app, model, id, close } = props;
  const which = id === undefined ? undefined : { app: app.id, model: model.name, where: [`id:eq:${id}`] };
  const live = useLive('rows.list', which, isRowChange);
  const name = which ? `${titled(model.name)} ${id}` : `New ${spaced(model.name)}`;
  const gone = (
    <Empty title="There is no such row.">
      It may have been deleted. <Button onClick={close}>Back</Button>
    </Empty>
  );
  return (
    <Section title={name}>
      {which ? (
        <Loaded from={live}>{({ rows: [row] }) => (row ? <Fields {...props} {...{ name, row }} /> : gone)}</Loaded>
      ) : (
        <Fields {...props} name={name} />
      )}
    </Section>
  );
}

function Fields({ app, model, id, close, name, row }: Props & { name: string; row?: Record<string, unknown> }) {
  const [which, fields] = [{ app: app.id, model: model.name }, model.fields.filter(isStored)];
  const formId = `row ${app.id} ${model.name} ${id ?? 'new'}`;
  const texts = Object.fromEntries(fields.map((field) => [keyOf(field), row ? asText(field, row[field.name]) : '']));
  // Only what was changed is sent, so a new row gets its defaults and an old one keeps what others have changed.
  async function submit({ changed, was, send }: Submission<typeof texts>): Promise<void> {
    const forChanged = (read: (field: Field) => unknown) =>
      Object.fromEntries(fields.filter((field) => keyOf(field) in changed).map((field) => [field.name, read(field)]));
    const values = forChanged((field) => valueToSend(field, changed[keyOf(field)]));
    await (id === undefined
      ? send('rows.add', { ...which, values })
      : send('rows.update', { ...which, id, values, was: forChanged((field) => was[keyOf(field)]) }));
    close();
  }
  async function remove(send: Send): Promise<void> {
    await send('rows.remove', { ...which, id: Number(id) });
    dropDraft(formId);
    close();
  }
  return (
    <Form
      id={formId}
      title={`${name} in ${app.name}`}
      {...(row ? { saved: texts } : { blank: texts })}
      label="Save the row"
      submit={submit}
      back={close}
      tools={
        row && (
          <Action look="danger" question="Delete this row?" run={remove}>
            Delete
          </Action>
        )
      }
    >
      {(values) =>
        fields.map((field) => (
          <RowField key={field.name} app={app.id} field={field} text={values[keyOf(field)] ?? ''} isNew={!row} />
        ))
      }
    </Form>
  );
}
