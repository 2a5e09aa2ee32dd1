// The chaos run cuts the power of a real file system. These tests lay out by hand the damage that it only sometimes meets.
import { mkdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const LONG = 'a line\n'.repeat(2000);

function leave(file, content = '') {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  utimesSync(file, 1, 1);
}

async function rebootAfter(damage) {
  await box.json(['down']);
  await damage();
  leave(box.home.booted);
  await box.json(['up']);
}

test("files that never reached the disk come back, the person's own edit stays, and git works", async () => {
  const project = await Project.create(box, {
    'long.txt': LONG,
    'zeros.txt': 'some text',
    'own.txt': 'one\ntwo\n',
    '.gitignore': '.env',
    '.worktreeinclude': '.env',
  });
  project.write({ '.env': 'mine' });
  const job = await project.reviewed({ 'new.txt': 'new' });
  const [at, inGit] = [(name) => join(job.worktree, name), (name) => join(project.path, '.git', name)];
  await project.git('pack-refs', '--all');
  await rebootAfter(() => {
    for (const file of [at('new.txt'), at('README.md'), at('.env'), at('.git')]) leave(file);
    leave(at('long.txt'), LONG.slice(0, 4096));
    leave(at('zeros.txt'), '\0'.repeat(9));
    leave(at('own.txt'), 'one\n');
    const stale = [
      'index.lock',
      'refs/heads/main.lock',
      'packed-refs.new',
      `worktrees/${job.id}/index.lock`,
      `objects/ab/${'c'.repeat(38)}`,
    ];
    for (const name of [...stale, 'worktrees/check-half/gitdir', 'worktrees/check-half/commondir']) leave(inGit(name));
  });
  const names = ['new.txt', 'README.md', '.env', 'long.txt', 'zeros.txt', 'own.txt'];
  expect(names.map((name) => project.worktree(job).read(name))).toEqual([
    'new',
    'hello\n',
    'mine',
    LONG,
    'some text',
    'one\n',
  ]);
  expect((await project.muxcrew(['log', job.id])).stdout).toContain(
    'The machine stopped before these files were on disk',
  );
  await project.git('fsck');
  project.worktree(job).write({ 'own.txt': 'one\ntwo\n' });
  await eventually(async () => !(await project.muxcrew(['merge', job.id])).failed);
  expect([project.read('new.txt'), await project.git('status', '--porcelain')]).toEqual(['new', '']);
  await box.event(job, 'job.cleaned');
  expect(await project.git('branch', '--list', 'work/*')).toBe('');
});

test('a file that the person has emptied since stays empty after a reboot', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'new.txt': 'new' });
  const [file, record] = [join(job.worktree, 'README.md'), join(project.path, '.git', 'worktrees', job.id)];
  await rebootAfter(async () => {
    for (const ref of (await project.git('for-each-ref', '--format=%(refname)', 'refs/muxcrew')).split('\n'))
      await project.git('update-ref', '-d', ref);
    for (const name of ['muxcrew-ready', 'logs/HEAD']) utimesSync(join(record, name), 1, 1);
    leave(file);
    utimesSync(file, 100, 100);
  });
  expect(project.worktree(job).read('README.md')).toBe('');
});

test.for([
  ['before', 'HEAD^'],
  ['after', 'HEAD'],
])('a merge that was cut %s the branch moved ends whole, beside an edit of the person', async ([, tip]) => {
  const project = await Project.create(box, { 'a.txt': 'old', 'b.txt': 'old', 'mine.txt': 'old' });
  const job = await project.reviewed({ 'a.txt': 'new', 'b.txt': 'new', 'c.txt': 'new' });
  await project.json(['merge', job.id]);
  await rebootAfter(async () => {
    await box.query(`update jobs set state = 'merging', cleanup = null where id = '${job.id}'`);
    await project.git('reset', '--quiet', '--mixed', tip);
    leave(join(project.path, 'a.txt'));
    leave(join(project.path, 'c.txt'), 'new');
    leave(join(project.path, 'mine.txt'), 'mine');
    if (tip === 'HEAD^') rmSync(join(project.path, 'b.txt'));
  });
  await box.reach(job, 'done');
  expect(['a.txt', 'b.txt', 'c.txt'].map((name) => project.read(name))).toEqual(['new', 'new', 'new']);
  expect(await project.git('status', '--porcelain')).toBe(' M mine.txt');
});

test.for([
  ['ends whole', 'mine', 'done', 'agent'],
  ['gives them back if a later edit is in its way', 'later', 'review', 'mine'],
])('a merge that was cut while it replaced copied changes %s', async ([, last, state, first]) => {
  const project = await Project.create(box, { 'a.txt': 'old', 'b.txt': 'old' });
  const mine = { 'a.txt': 'mine', 'b.txt': 'mine', 'c.txt': 'mine' };
  project.write(mine);
  const job = await project.reviewed({ 'a.txt': 'agent' }, ['--with-changes']);
  await project.json(['merge', job.id]);
  await rebootAfter(async () => {
    await box.query(`update jobs set state = 'merging', cleanup = null where id = '${job.id}'`);
    await project.git('reset', '--quiet', state === 'done' ? '--soft' : '--mixed', 'HEAD^');
    leave(join(project.path, 'a.txt'));
    leave(join(project.path, 'b.txt'), 'mine');
    leave(join(project.path, 'c.txt'), last);
  });
  await box.reach(job, state);
  expect(Object.keys(mine).map((name) => project.read(name))).toEqual([first, 'mine', last]);
});
