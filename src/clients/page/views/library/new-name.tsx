import { useLocation } from 'wouter';
import { call } from '../../data/api.ts';
import { to } from '../../data/url.ts';
import { NameField } from '../../form/fields.tsx';
import { Form } from '../../form/form.tsx';

const SHAPES = { agent: /^[\p{L}\d][\p{L}\d._-]*$/u, skill: /^[\p{L}\d][\p{L}\d._-]*$/u, workflow: undefined };

interface Props {
  noun: keyof typeof SHAPES;
  folder: string | undefined;
}

/** Opens the editor of a new file, unless its name is taken. */
export function NewNameForm({ noun, folder }: Props) {
  const [, navigate] = useLocation();
  return (
    <Form
      id={`new ${noun} ${folder}`}
      title={`A new ${noun}`}
      blank={{ name: '' }}
      label={noun === 'workflow' ? 'Draw it' : 'Write it'}
      submit={async ({ values }) => {
        const name = values.name.trim();
        await call(`${noun}s.source`, { folder, name, isNew: true });
        navigate(to(`/${noun}s/${encodeURIComponent(name)}`, { project: folder }));
      }}
    >
      <NameField label={`The name of a new ${noun}`} name="name" shape={SHAPES[noun]} />
    </Form>
  );
}
