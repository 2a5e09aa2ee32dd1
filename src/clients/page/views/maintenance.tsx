import { useState } from 'react';
import { listIn } from '../../../lib/text/clip.ts';
import { describeCleanup, describeImport } from '../../shared/job-extras.ts';
import { call } from '../data/api.ts';
import { nameOf, useParameter } from '../data/url.ts';
import { TextField } from '../form/fields.tsx';
import { Form } from '../form/form.tsx';
import { Action } from '../parts/actions.tsx';
import { Section } from '../parts/basics.tsx';

const numbersIn = (typed: string) =>
  listIn(
    typed
      .replaceAll('#', '')
      .trim()
      .replace(/[\s,]+/g, ','),
  ).map(Number);
const checkNumbers = (typed: string) =>
  numbersIn(typed).every((one) => Number.isInteger(one) && one > 0) ? undefined : 'Give their numbers, like 12, 15.';

export function GitHub({ folder }: { folder: string | undefined }) {
  const [imported, setImported] = useState({ folder, words: '' });
  return (
    <Section title="GitHub">
      {folder && (
        <Form
          id={`import ${folder}`}
          title={`Issues to import into ${nameOf(folder)}`}
          isMinor
          label="Import into the backlog"
          blank={{ numbers: '' }}
          done={imported.folder === folder ? imported.words : ''}
          submit={async ({ values, send }) => {
            const answer = await send('github.import', { folder, numbers: numbersIn(values.numbers) });
            setImported({ folder, words: describeImport(answer) });
          }}
        >
          <TextField
            label={`Issues of ${nameOf(folder)}`}
            name="numbers"
            placeholder="all that are open"
            check={checkNumbers}
          />
        </Form>
      )}
      <Form
        id="clone"
        title="A repository to clone"
        isMinor
        label="Clone it"
        blank={{ repository: '', into: '' }}
        done="It is cloned, and added as a project."
        submit={({ values, send }) =>
          send('github.clone', { repository: values.repository.trim(), into: values.into.trim() })
        }
      >
        <TextField label="Repository" name="repository" placeholder="OWNER/NAME" required />
        <TextField label="The new folder's whole path" name="into" required />
      </Form>
    </Section>
  );
}

export function MovedProject({ folder }: { folder: string }) {
  const [, choose] = useParameter('project');
  return (
    <Section title={`If ${nameOf(folder)} has moved`}>
      <Form
        id={`move ${folder}`}
        title={`The new folder of ${nameOf(folder)}`}
        isMinor
        label="Point muxcrew there"
        blank={{ to: '' }}
        submit={async ({ values, send }) =>
          choose((await send('projects.move', { from: folder, to: values.to.trim() })).path)
        }
      >
        <TextField label="The whole path of its new folder" name="to" required />
      </Form>
    </Section>
  );
}

export function Disk() {
  const [report, setReport] = useState('');
  const collect = async (isDry: boolean, withKept = false) =>
    setReport(describeCleanup(await call('disk.collect', { isDry, withKept }), isDry));
  return (
    <Section title="Disk">
      <div className="row">
        <Action run={() => collect(true)}>See what ended jobs hold</Action>
        <Action question="Free their worktrees, journals and checkpoints?" run={() => collect(false)}>
          Free it
        </Action>
        <Action
          look="danger"
          question="Delete their ignored files too? There is no other copy."
          run={() => collect(false, true)}
        >
          Delete kept files
        </Action>
      </div>
      <output>{report}</output>
    </Section>
  );
}
