import './editor.css';
import type { Input } from '../../data/api.ts';
import { useLive } from '../../data/live.ts';
import { nameOf } from '../../data/url.ts';
import { Form } from '../../form/form.tsx';
import { Loaded } from '../../parts/basics.tsx';
import { CodeField } from './code-field.tsx';

/** A file as a form. A change that no event tells of, such as another editor's, is found when saving. */
export function Editor({ job, folder, path, line }: Input<'files.read'> & { line?: number }) {
  const which = { job, folder, path };
  const file = useLive('files.read', which, (event) =>
    event.type === 'file.saved'
      ? event.path === path
      : event.jobId === job && /^(checkpoint|job\.state)$/.test(event.type),
  );
  return (
    <Loaded from={file}>
      {(saved) => (
        <Form
          id={`file ${job ?? folder} ${path}`}
          title={`The file ${nameOf(path)}`}
          saved={saved}
          keeps="in-tab"
          label="Save"
          className="file-form"
          submit={({ values, send }) => send('files.write', { ...which, ...values })}
        >
          <CodeField path={path} line={line} lineBreak={lineBreakOf(saved.text)} />
        </Form>
      )}
    </Loaded>
  );
}

const lineBreakOf = (text: string) => (text.includes('\r\n') && !/(?<!\r)\n/.test(text) ? '\r\n' : '\n');
