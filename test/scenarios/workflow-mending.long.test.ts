import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

async function start(describe) {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  project.write({ '.muxcrew/workflows/w.yaml': stringify({ steps: describe((...steps) => project.message(steps)) }) });
  return { project, job: await project.json(['workflow', 'run', 'w']) };
}
const roomOf = ({ id }) => box.api.call('crew.room', { id });

test('after a command has failed, a message goes to the last agent, and the command runs again', async () => {
  const { project, job } = await start((scene) => [
    { id: 'build', prompt: scene({ write: 'a', content: '' }) },
    { id: 'test', needs: 'build', run: 'test -e $NAME', env: { NAME: 1 } },
  ]);
  await box.reach(job, 'failed');
  await project.json(['say', job.id, project.message([{ write: '1', content: '' }])]);
  expect((await box.reach(job, 'review')).diffSize.files).toBe(2);
});

test('a refusal with a note sends a plan back, and the new one is asked about; a command takes no message', async () => {
  const { project, job } = await start((scene) => [
    { id: 'plan', prompt: scene({ say: 'First.' }) },
    { id: 'agree', needs: 'plan', ask: '{{ steps.plan.output }}' },
    { id: 'wait', needs: 'agree', run: 'sleep 60' },
  ]);
  await project.json(['deny', (await box.decision(job, 'step')).id, '--note', project.message([{ say: 'Second.' }])]);
  expect((await box.decision(job, 'step')).body).toBe('Second.');
  await project.json(['say', job.id, project.message([{ say: 'Third.' }])]);
  await expect.poll(async () => (await box.decision(job, 'step')).body).toBe('Third.');
  expect((await project.json(['show', job.id])).runs.filter(({ purpose }) => purpose === 'lead')).toHaveLength(1);
  await project.json(['approve', (await box.decision(job, 'step')).id]);
  const command = await eventually(async () => (await roomOf(job)).members.find(({ name }) => name === 'wait'));
  expect((await project.muxcrew(['say', command.id, 'pass'])).stderr).toContain('is a command');
  await project.json(['cancel', job.id]);
});

test('a gate cancels its job only by the option that says so, or by a deny with no note', async () => {
  const { project, job } = await start(() => [
    { id: 'list', run: 'echo "# no heading"' },
    { id: 'agree', needs: 'list', ask: '{{ steps.list.output }}' },
  ]);
  const { id, options, sections } = await box.decision(job, 'step');
  expect([options.map(({ label, notePrompt }) => [label, Boolean(notePrompt)]), sections]).toEqual([
    [
      ['Go on', false],
      ['Ask for changes', true],
      ['Cancel the job', false],
    ],
    [{ kind: 'code', text: '# no heading' }],
  ]);
  await expect(box.api.call('decisions.answer', { id, options: ['change'], note: ' ' })).rejects.toThrow('few words');
  expect((await project.json(['deny', id])).answer.options).toEqual(['cancel']);
  await box.reach(job, 'cancelled');
});

test('where no judge can begin, the person picks, and a command sees that attempt', async () => {
  const { project, job } = await start((scene) => [
    {
      id: 'try',
      prompt: scene({ write: 'a', content: '' }, { say: 'Mine.' }),
      strategy: { parallel: 2, isolated_worktrees: true },
    },
    { id: 'test', needs: 'try', run: 'test -e a' },
    { id: 'end', needs: ['try', 'test'], prompt: scene({ say: 'Done.' }) },
  ]);
  const { id, sections } = await box.decision(job, 'attempt');
  expect(sections.slice(2)).toEqual([
    { kind: 'note', text: expect.stringContaining('Attempt 2 is by try-2, on demo') },
    { kind: 'summary', heading: 'Attempt 2 says', text: 'Mine.' },
  ]);
  await project.json(['answer', id, '2']);
  expect((await box.reach(job, 'review')).summary).toBe('Done.');
});

test('a scheduled file that merely appears waits for trust, and its routine follows a rename', async () => {
  const project = await Project.create(box);
  const folder = join(project.path, '.muxcrew/workflows');
  project.write({
    '.muxcrew/workflows/a.yaml': stringify({
      name: 'n',
      on: { schedule: '0 0 29 2 *' },
      steps: [{ id: 'x', run: 'true' }],
    }),
  });
  await project.json(['workflow', 'ls']);
  const asked = await eventually(async () => (await project.json(['inbox'])).find(({ kind }) => kind === 'trust'));
  expect(await project.json(['routine', 'ls'])).toEqual([]);
  expect((await project.muxcrew(['inbox'])).stdout).not.toContain('null');
  await project.json(['approve', asked.id]);
  await expect.poll(() => project.json(['routine', 'ls'])).toHaveLength(1);
  renameSync(join(folder, 'a.yaml'), join(folder, 'b.yaml'));
  await project.json(['workflow', 'ls']);
  await expect.poll(() => project.json(['routine', 'ls'])).toMatchObject([{ prompt: '.muxcrew/workflows/b.yaml' }]);
});
