import { useState } from 'react';
import { listIn } from '../../../lib/text/clip.ts';
import { describeCleanup, describeImport } from '../../shared/job-extras.ts';
import { call } from '../data/api.ts';
import { Action, Form } from '../parts/actions.tsx';
import { Section } from '../parts/basics.tsx';
import { Text } from '../parts/fields.tsx';

export function GitHub({ folder }: { folder: string | undefined }) {
  const [imported, setImported] = useState('');
  const importIssues = async (into: string, numbers = '') =>
    setImported(
      describeImport(
        await call('github.import', { folder: into, numbers: listIn(numbers.replaceAll('#', '')).map(Number) }),
      ),
    );
  return (
    <Section title="GitHub">
      {folder && (
        <Form isMinor label="Import into the backlog" submit={({ numbers }) => importIssues(folder, numbers)}>
          <Text label="Issues of the project above" name="numbers" placeholder="all that are open" pattern="[#\d, ]*" />
          <output>{imported}</output>
        </Form>
      )}
      <Form
        isMinor
        label="Clone it"
        submit={({ repository = '', into = '' }) => call('github.clone', { repository, into })}
      >
        <Text label="A repository to clone" name="repository" placeholder="OWNER/NAME" required />
        <Text label="The new folder's whole path" name="into" required />
      </Form>
    </Section>
  );
}

export function MovedProject({ folder }: { folder: string }) {
  return (
    <Section title="If this project has moved">
      <Form isMinor label="Point muxcrew there" submit={({ to = '' }) => call('projects.move', { from: folder, to })}>
        <Text label="The whole path of its new folder" name="to" required />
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
