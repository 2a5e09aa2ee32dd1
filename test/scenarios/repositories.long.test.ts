import { existsSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

/** An app whose check reads the library beside it. */
async function createPair(files = {}) {
  const folder = box.path('code');
  const create = (name, own) => Project.create(box, own, { path: join(folder, name) });
  const app = await create('app', { 'wants.txt': '1\n', Makefile: 'LIB = ../lib\n', ...files.app });
  const lib = await create('lib', { 'gives.txt': '1\n', ...files.lib });
  for (const one of [app, lib]) await one.json(['project', 'add']);
  await app.configure('check', 'test "$(cat wants.txt)" = "$(cat ../lib/gives.txt)"');
  await lib.configure('check', 'test ! -e broken');
  return { app, lib };
}

const writing = (files) => Object.entries(files).map(([write, content]) => ({ write, content }));
const BOTH = { 'wants.txt': '2\n', '../lib/gives.txt': '2\n' };
const start = (app, files = BOTH, more = []) => app.run([...writing(files), ...more], ['--also', '../lib']);
const tips = (...projects) => Promise.all(projects.map((one) => one.git('rev-parse', 'main')));
const commits = async (project) => Number(await project.git('rev-list', '--count', 'main'));
const cleaned = (job) =>
  expect.poll(async () => (await box.api.call('jobs.get', { id: job.id })).cleanup).toBe('removed');

/** Has a hook of the app's run once its base has moved, and so between the two fast-forwards. */
function betweenLandings(app, script) {
  app.write({ '.git/hooks/post-merge': `#!/bin/sh\nrm "$0"\nunset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE\n${script}\n` });
}

test('a change to two repositories has one diff and one decision, and lands in both', async () => {
  const { app, lib } = await createPair();
  const say = 'Done. <commit-message>Want two</commit-message> <commit-message lib>Give two</commit-message lib>';
  const job = await box.reach(await start(app, BOTH, [{ say }]), 'review');
  expect(job.repositories.map(({ worktree }) => [dirname(worktree), basename(worktree)])).toEqual([
    [dirname(job.worktree), 'app'],
    [dirname(job.worktree), 'lib'],
  ]);
  expect([await app.diffOf(job), job.diffSize.files]).toEqual([['wants.txt', '../lib/gives.txt'], 2]);
  const { title, body } = await box.decision(job, 'merge');
  expect(title).toBe('Merge into main of app and main of lib?');
  expect(body).toMatch(/app: Check passed[\s\S]*lib: Check passed[\s\S]*app: Commit[\s\S]*lib: Commit[\s\S]*Give two/);
  expect(body).not.toContain('with your own');

  await app.json(['merge', job.id]);
  const { reason, repositories } = await box.reach(job, 'done');
  expect(repositories.flatMap(({ landed }) => landed)).toEqual(await tips(app, lib));
  expect(reason).toMatch(/^merged into main of app as \w+, and into main of lib as \w+$/);
  expect([app.read('wants.txt'), lib.read('gives.txt')]).toEqual(['2\n', '2\n']);
  expect(await Promise.all([app, lib].map((one) => one.git('log', '-1', '--format=%s')))).toEqual([
    'Want two',
    'Give two',
  ]);
  await cleaned(job);
  expect(existsSync(dirname(job.worktree))).toBe(false);
  for (const one of [app, lib]) expect(await one.git('branch', '--format=%(refname:short)')).toBe('main');
  expect(await app.diffOf(job)).toEqual(['wants.txt', '../lib/gives.txt']);
});

test('a change to the other repository alone is checked in both, and goes back if it breaks the unchanged one', async () => {
  const { app, lib } = await createPair();
  box.script('in app (test', writing({ '../lib/gives.txt': '1\n', '../lib/notes.txt': 'n' }));
  const job = await box.reach(await start(app, { '../lib/gives.txt': '2\n' }), 'review');
  expect([await app.diffOf(job), (await box.decision(job, 'merge')).title]).toEqual([
    ['../lib/notes.txt'],
    'Merge into main of lib?',
  ]);
  await app.json(['merge', job.id]);
  const { actions } = await box.reach(job, 'done');
  expect([await commits(app), await commits(lib), actions.some(({ id }) => id === 'revert')]).toEqual([1, 2, true]);
  expect((await app.muxcrew(['say', job.id, 'More'])).stderr).toContain('has landed');
});

test.for([
  [
    'a red check in the second',
    'the check fails once this is merged with main of lib',
    async ({ lib }) => {
      await lib.configure('check', 'test ! -e broken || grep -q 1 gives.txt');
      await lib.commit({ broken: '' });
    },
  ],
  [
    'a red check in the first',
    'the check fails once this is merged with main of app',
    ({ app }) => app.configure('check', 'grep -q 1 ../lib/gives.txt'),
  ],
  ['a conflict in the second', 'conflicts with main of lib', ({ lib }) => lib.commit({ 'gives.txt': '3\n' })],
  [
    'an edit of yours in the second',
    'your checkout of lib is in the way',
    ({ lib }) => lib.write({ 'gives.txt': 'mine\n' }),
  ],
  [
    'a rebase under way in the second',
    'main is being rebased',
    async ({ lib }) => {
      await lib.commit({ 'other.txt': '' });
      await box.exec('git', ['rebase', '--exec', 'false', 'HEAD^'], { cwd: lib.path });
    },
  ],
])('with %s, neither lands', async ([, reason, spoil]) => {
  const { app, lib } = await createPair();
  const job = await box.reach(await start(app), 'review');
  await spoil({ app, lib });
  const before = await tips(app, lib);
  await app.muxcrew(['merge', job.id]);
  await expect.poll(async () => (await box.api.call('jobs.get', { id: job.id })).reason).toContain(reason);
  expect(await tips(app, lib)).toEqual(before);
});

test('a base that moves between the two landings is checked again, and the first does not land twice', async () => {
  const { app, lib } = await createPair();
  const job = await box.reach(await start(app), 'review');
  betweenLandings(app, `git -C ${lib.path} commit -q --allow-empty -m Meanwhile`);
  await app.json(['merge', job.id]);
  const { repositories } = await box.reach(job, 'done');
  expect([await commits(app), await commits(lib), lib.read('gives.txt')]).toEqual([2, 3, '2\n']);
  expect(repositories.flatMap(({ landed }) => landed)).toEqual(await tips(app, lib));
});

test('a daemon that dies between the two landings is followed by one that finishes them', async () => {
  const { app, lib } = await createPair();
  const job = await box.reach(await start(app), 'review');
  const [between, goOn] = [box.path(), box.path()];
  betweenLandings(app, `touch ${between}; while [ ! -e ${goOn} ]; do sleep 0.05; done`);
  await box.api.call('jobs.merge', { id: job.id });
  await eventually(() => existsSync(between));
  await expect(box.api.call('jobs.cancel', { id: job.id })).rejects.toThrow('too late');
  await box.killDaemon();
  writeFileSync(goOn, '');
  expect([await commits(app), await commits(lib)]).toEqual([2, 1]);
  await app.json(['ls']);
  await box.reach(job, 'done');
  expect([await commits(app), await commits(lib), lib.read('gives.txt')]).toEqual([2, 2, '2\n']);
});

test('where the second cannot follow, the card says what has landed, and the rest lands once it is resolved', async () => {
  const { app, lib } = await createPair();
  const job = await box.reach(await start(app), 'review');
  betweenLandings(app, `cd ${lib.path}; echo 3 > gives.txt; git commit -qam Meanwhile`);
  await app.muxcrew(['merge', job.id]);
  const [landed] = await tips(app);
  const partly = `Part of it has landed, on main of app as ${landed.slice(0, 8)}. The rest has not.`;
  const { reason, repositories } = await box.reach(job, 'review');
  expect([reason.includes(partly), repositories.map((one) => one.landed)]).toEqual([true, [[landed], []]]);
  const { id, body, options } = await box.decision(job, 'merge');
  expect([body.includes(partly), options[0].id]).toEqual([true, 'resolve']);

  box.script('The base has been merged', writing({ '../lib/gives.txt': '2\n' }));
  await app.json(['answer', id, 'resolve']);
  await expect.poll(async () => (await box.decision(job, 'merge')).title).toBe('Merge into main of lib?');
  await app.json(['merge', job.id]);
  await box.reach(job, 'done');
  expect([await tips(app), lib.read('gives.txt')]).toEqual([[landed], '2\n']);
});

test("each repository's settings are trusted, and its set-up and teardown run, for itself", async () => {
  const log = box.path();
  const config = (name) => ({
    '.gitignore': 'made\n',
    '.muxcrew/config.toml': `setup = "touch made"\nteardown = "echo ${name} $(ls ../) >> ${log}"\n`,
  });
  const { app, lib } = await createPair({ app: config('app'), lib: config('lib') });
  await app.configure('check', 'test -e made -a -e ../lib/made');
  const job = await start(app);
  for (const name of ['app', 'lib']) {
    await expect.poll(async () => (await box.decision(job, 'trust')).title).toContain(`config.toml in ${name}?`);
    await app.json(['approve', (await box.decision(job, 'trust')).id]);
  }
  const { worktree } = await box.reach(job, 'review');
  expect(existsSync(join(worktree, '../lib/made'))).toBe(true);
  await app.json(['discard', job.id]);
  await cleaned(job);
  expect([readFileSync(log, 'utf8'), lib.read('made')]).toEqual(['app app lib\nlib app lib\n', undefined]);
});

test('a repository that lies elsewhere is found by the path that the build names, and a setting makes it the default', async () => {
  const folder = box.path('code');
  const lib = await Project.create(box, { 'gives.txt': '1\n' }, { path: join(folder, 'libs/lib') });
  const app = await Project.create(box, { Makefile: 'LIB = ../libs/lib\n' }, { path: join(folder, 'app') });
  mkdirSync(join(folder, 'libs/other'));
  await app.json(['project', 'add']);
  await app.configure('also', '["../libs/lib"]');
  await app.configure('check', 'grep -q 2 ../libs/lib/gives.txt && test -d ../libs/other');
  const job = await app.reviewed({ '../lib/gives.txt': '2\n' });
  expect(readlinkSync(join(job.worktree, '../libs/lib'))).toBe(job.repositories[1].worktree);
  expect(lib.read('gives.txt')).toBe('1\n');
  expect((await app.run([], ['--backlog', '--no-also'])).repositories).toHaveLength(1);
});

test('a path that is no repository, or has the name of another, is refused before anything is made', async () => {
  const { app } = await createPair();
  const twin = await Project.create(box, {}, { path: join(box.path('elsewhere'), 'lib') });
  const plain = box.path('plain');
  mkdirSync(plain);
  await app.git('worktree', 'add', '--quiet', '../linked');
  for (const [paths, words] of [
    [[plain], 'is not in a git repository'],
    [['../missing'], 'is not in a git repository'],
    [['../lib', twin.path], 'have one folder name'],
    [['../linked'], 'are checkouts of one repository'],
  ]) {
    const { stderr, exitCode } = await app.muxcrew([
      'run',
      'Anything',
      '--engine',
      'demo',
      ...paths.flatMap((path) => ['--also', path]),
    ]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(words)]);
  }
  expect(await app.json(['ls'])).toEqual([]);
  expect((await box.api.call('projects.list', {})).map(({ path }) => path)).not.toContain(twin.path);
});

test('a waiver is for one repository, and a part that is taken off its base again is asked about anew', async () => {
  const { app, lib } = await createPair({ lib: { broken: '' } });
  const job = await start(app);
  await app.json(['answer', (await box.decision(job, 'base')).id, 'waive']);
  await box.reach(job, 'review');
  await app.configure('check', 'false');
  await app.muxcrew(['merge', job.id]);
  expect((await box.reach(job, 'review')).reason).toContain('main of app fails the check without this job');

  await app.configure('check', 'true');
  betweenLandings(app, `echo mine > ${lib.path}/gives.txt`);
  await app.muxcrew(['merge', job.id]);
  expect((await box.reach(job, 'review')).reason).toContain('Part of it has landed');
  await app.git('reset', '--quiet', '--hard', 'HEAD^');
  await lib.git('checkout', '.');
  await app.muxcrew(['merge', job.id]);
  await expect.poll(async () => (await box.decision(job, 'merge')).body).not.toContain('Part of it has landed');
  expect([await commits(app), await commits(lib), await app.diffOf(job)]).toEqual([1, 1, Object.keys(BOTH)]);
});
