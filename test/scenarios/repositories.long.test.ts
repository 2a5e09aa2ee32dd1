import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

async function undoAndLand(project, files) {
  const job = await project.reviewed({ ...files, 'slip.txt': 'slip' });
  await project.json(['undo', job.id]);
  await box.reach(job, 'review');
  return project.json(['merge', job.id]);
}

test('in a sparse checkout, what is left out stays, and a new file outside the cone lands', async () => {
  const project = await Project.create(box, { 'in/a.txt': 'a', 'out/b.txt': 'b' });
  await project.git('sparse-checkout', 'set', 'in');
  await undoAndLand(project, { 'in/a.txt': 'changed', 'other/c.txt': 'c' });
  expect(await project.git('ls-tree', '-r', '--name-only', 'main')).toBe('README.md\nin/a.txt\nother/c.txt\nout/b.txt');
  expect([project.read('in/a.txt'), project.read('out/b.txt'), await project.git('status', '--porcelain')]).toEqual([
    'changed',
    undefined,
    '',
  ]);
});

test('a project that is itself a linked worktree lands on its own branch', async () => {
  const main = await Project.create(box);
  const linked = new Project(box);
  await main.git('worktree', 'add', '--quiet', '-b', 'side', linked.path);
  await undoAndLand(linked, { 'a.txt': 'a' });
  expect([linked.read('a.txt'), main.read('a.txt'), await main.git('rev-list', '--count', 'main')]).toEqual([
    'a',
    undefined,
    '1',
  ]);
});

test('a filter cleans what is stored, and smudges what an undo puts back', async () => {
  const project = await Project.create(box, { '.gitattributes': '*.dat filter=case\n' });
  await project.git('config', 'filter.case.clean', 'tr a-z A-Z');
  await project.git('config', 'filter.case.smudge', 'tr A-Z a-z');
  const job = await box.reach(
    await project.run([
      { write: 'a.dat', content: 'one' },
      { write: 'a.dat', content: 'two' },
    ]),
    'review',
  );
  await project.json(['undo', job.id]);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  expect([project.read('a.dat'), await project.git('show', 'main:a.dat')]).toEqual(['one', 'ONE']);
});
