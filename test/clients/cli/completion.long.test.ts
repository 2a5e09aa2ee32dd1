import { expect, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test('ids are completed with what they stand for, and Tab starts no daemon', async () => {
  const project = await Project.create(box);
  const choices = async (...words) =>
    (await project.muxcrew(['completion', 'fish', '--choices', '--described', '--', ...words], { reject: true }))
      .stdout;
  const job = await project.run([{ run: 'touch a' }], ['--title', 'Fix $(it)']);
  const decision = await box.decision(job);
  await box.reach(job, 'waiting');
  await box.api.call('wiki.create', { folder: project.path, title: 'Hot fixes', text: 'Soon.' });

  const line = `${job.id}\twaiting: Fix $(it)`;
  expect(await choices('diff', '--stat', '')).toBe(line);
  expect(await choices('run', '--after', job.id[0])).toBe(line);
  expect(await choices('wiki', 'attach', 'hot-fixes', '')).toBe(line);
  expect(await choices('say', job.id, '')).toBe('');
  expect(await choices('wiki', 'show', '')).toBe('hot-fixes\tHot fixes');
  expect(await choices('approve', '')).toBe(`${decision.id}\tRun this command? · Fix $(it)`);

  await box.json(['down']);
  expect(await choices('diff', '')).toBe('');
  expect((await box.json(['status'])).running).toBe(false);
});
