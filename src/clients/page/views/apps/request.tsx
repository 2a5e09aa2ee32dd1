import { useLocation } from 'wouter';
import type { Input } from '../../data/api.ts';
import type { Send } from '../../data/send.ts';
import { MoreOptions, TextAreaField, withoutEmpty } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';
import { EngineField, TierField } from '../../form/pickers.tsx';

interface Props {
  id: string;
  title: string;
  label: string;
  button: string;
  file(request: Input<'apps.describe'>, send: Send): Promise<{ id: string }>;
}

/** Asks an agent to design or change an app, and opens its job. */
export function RequestForm({ id, title, label, button, file }: Props) {
  const [, navigate] = useLocation();
  return (
    <Form
      {...{ id, title }}
      label={button}
      blank={{ text: '', engine: '', tier: '' }}
      submit={async ({ values, send }) =>
        navigate(`/jobs/${(await file(withoutEmpty(values) as Input<'apps.describe'>, send)).id}`)
      }
    >
      <TextAreaField label={label} name="text" required />
      <MoreOptions>
        <EngineField />
        <TierField />
      </MoreOptions>
    </Form>
  );
}
