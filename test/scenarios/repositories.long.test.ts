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

test.for([
  ['a new branch', 'git switch -qc side'],
  ['no branch', 'git switch -q --detach'],
])('what an agent commits after switching to %s is reviewed and lands', async ([, leave]) => {
  const project = await Project.create(box);
  const job = await project.runScript(`${leave}; echo a > a.txt; git add .; git commit -qm a; echo b > b.txt`);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  expect([project.read('a.txt'), project.read('b.txt')]).toEqual(['a\n', 'b\n']);
});

async function commitInSubmodule() {
  const library = await Project.create(box, { 'lib.txt': 'lib' });
  const project = await Project.create(box);
  await project.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.path, 'vendor');
  await project.commit({});
  const job = await project.runScript('cd vendor; echo more > lib.txt; git commit -qam more');
  return { project, job: await box.reach(job, 'review') };
}

test('a commit made inside a submodule lands only once the person has fetched it', async () => {
  const { project, job } = await commitInSubmodule();
  expect((await project.muxcrew(['merge', job.id])).stderr).toMatch(
    /submodule vendor .* your copy lacks\. Run git fetch/,
  );
  await project.git('-C', 'vendor', 'fetch', '--quiet', `${job.worktree}/vendor`);
  await project.json(['merge', job.id]);
  const landed = await project.git('rev-parse', 'main:vendor');
  expect(await project.git('-C', 'vendor', 'show', `${landed}:lib.txt`)).toBe('more');
});

test('a commit made inside a submodule outlasts gc', async () => {
  const { project, job } = await commitInSubmodule();
  await project.json(['cancel', job.id]);
  await box.query(`update jobs set moved_at = now() - interval '31 days' where id = '${job.id}'`);
  expect((await project.json(['gc'])).find(({ id }) => id === job.id).keptBecause).toContain('nowhere else');
  expect(await project.worktree(job).git('-C', 'vendor', 'show', 'HEAD:lib.txt')).toBe('more');
});

test('a staged change in the way of a merge stays staged, and all other changes stay too', async () => {
  const project = await Project.create(box, { 'other.txt': '1' });
  const job = await project.reviewed({ 'README.md': 'from the job\n', 'a.txt': 'a' });
  project.write({ 'README.md': 'staged\n' });
  await project.git('add', 'README.md');
  project.write({ 'README.md': 'hello\n', 'other.txt': '2', 'untracked.txt': '2' });
  const looks = [['rev-parse', 'main'], ['status', '--porcelain'], ['diff'], ['diff', '--cached']];
  const look = async () => {
    const seen = [];
    for (const args of looks) seen.push(await project.git(...args));
    return seen;
  };
  const before = await look();
  expect(await project.muxcrew(['merge', job.id])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('README.md'),
  });
  expect(await look()).toEqual(before);
});

test('a signer that hangs from the start of a job holds nothing up for long, and the work is kept', async () => {
  const project = await Project.create(box);
  project.write({ '.git/signer': '#!/bin/sh\nexec sleep 600\n' });
  await project.git('config', 'gpg.program', `${project.path}/.git/signer`);
  await project.git('config', 'commit.gpgsign', 'true');
  await project.configure('commit_timeout_seconds', 1);
  const job = await box.reach(await project.run([{ write: 'a.txt', content: 'a' }]), 'failed', 'review');
  const { stderr } = await project.muxcrew(['merge', job.id]);
  expect(`${job.reason} ${stderr}`).toContain('took more than 1s');
  expect([project.read('a.txt'), project.worktree(job).read('a.txt')]).toEqual([undefined, 'a']);
});
