// Undo, revert, the radar and recovery for a job over several repositories.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { Project } from '../support/project.ts';
import { eventually, Sandbox, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const BOTH = { 'a.txt': 'new\n', '../lib/l.txt': 'new\n' };
const ALSO = ['--also', '../lib'];

async function createPair(files = {}, sandbox = box) {
  const folder = sandbox.path('code');
  const app = await Project.create(sandbox, { 'a.txt': 'old\n' }, { path: join(folder, 'app') });
  const lib = await Project.create(sandbox, { 'l.txt': 'old\n', ...files }, { path: join(folder, 'lib') });
  return { app, lib };
}

const get = ({ id }) => box.api.call('jobs.get', { id });
const labelsOf = async ({ id }) => (await box.api.call('jobs.checkpoints', { id })).map(({ label }) => label);
const bothIn = (project) => Object.keys(BOTH).map((name) => project.read(name));
const cleaned = (job, state = 'removed') => expect.poll(async () => (await get(job)).cleanup).toBe(state);
const worktreesOf = async (project) => (await project.git('worktree', 'list')).split('\n').length;

/** A job whose change to the app has landed, while that to the library has come to conflict. */
async function landPartly({ app, lib }) {
  const job = await app.reviewed(BOTH, ALSO);
  const meanwhile = `cd ${lib.path}; echo theirs > l.txt; git commit -qam Meanwhile`;
  app.write({
    '.git/hooks/post-merge': `#!/bin/sh\nrm "$0"\nunset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE\n${meanwhile}\n`,
  });
  await app.muxcrew(['merge', job.id]);
  expect(bothIn(app)).toEqual(['new\n', 'theirs\n']);
  return box.reach(job, 'review');
}

test('one list of checkpoints covers both, for undo, drop and a base that is brought in, until gc frees it', async () => {
  const lines = (first, last) => `${first}\n${'same\n'.repeat(20)}${last}\n`;
  const { app, lib } = await createPair({ 'long.txt': lines('a', 'z') });
  const job = await app.reviewed({ ...BOTH, '../lib/long.txt': lines('A', 'Z') }, ALSO);
  const files = app.worktree(job);
  expect(await labelsOf(job)).toHaveLength(4);
  const rewind = async (to) => {
    const { rewound } = await box.api.call('jobs.rewind', { id: job.id, to });
    await box.reach(job, to === 1 ? 'waiting' : 'review');
    return rewound.paths;
  };
  expect(await rewind()).toEqual(['../lib/long.txt']);
  expect([await rewind(), bothIn(files)]).toEqual([['../lib/l.txt'], ['new\n', 'old\n']]);
  expect([await rewind(1), bothIn(files)]).toEqual([['a.txt'], ['old\n', 'old\n']]);
  expect(await rewind(4)).toEqual(['a.txt', '../lib/l.txt', '../lib/long.txt']);

  const { patch } = await box.api.call('jobs.diff', { id: job.id });
  const hunk = patch.slice(patch.lastIndexOf('\n@@ ') + 1);
  await box.api.call('jobs.drop', { id: job.id, paths: ['../lib/long.txt'], hunk });
  expect(files.read('../lib/long.txt')).toBe(lines('A', 'z'));
  await box.reach(job, 'review');
  expect((await lib.muxcrew(['drop', job.id, 'README.md'], { env: { PWD: lib.path } })).stderr).toContain(
    'does not change ../lib/README.md',
  );
  const { dropped } = await lib.json(['drop', job.id, 'l.txt', '../app/a.txt'], { env: { PWD: lib.path } });
  await box.reach(job, 'review');
  expect([dropped.paths, dropped.isAllGone, await app.diffOf(job)]).toEqual([
    ['a.txt', '../lib/l.txt'],
    false,
    ['../lib/long.txt'],
  ]);
  expect([await rewind(), bothIn(files)]).toEqual([Object.keys(BOTH), ['new\n', 'new\n']]);

  await lib.commit({ 'later.txt': 'later' });
  box.script('The base has been merged', [{ say: 'Nothing to resolve.' }]);
  await app.json(['resolve', job.id]);
  await box.reach(job, 'review');
  expect(await labelsOf(job)).toContain('after main of lib was brought in');
  expect([await rewind(), await app.diffOf(job)]).toEqual([
    ['../lib/later.txt'],
    ['a.txt', '../lib/l.txt', '../lib/long.txt'],
  ]);

  const listed = async (...flags) => (await app.json(['gc', ...flags])).find(({ id }) => id === job.id);
  expect(await listed('--older-than', '0')).toBeUndefined();
  await app.json(['cancel', job.id]);
  expect((await listed('--older-than', '0')).keptBecause).toBeNull();
  for (const one of [app, lib])
    expect([await one.git('for-each-ref', '--format=%(refname)'), await worktreesOf(one)]).toEqual([
      `refs/heads/main\nrefs/muxcrew/recovery/${job.id}`,
      1,
    ]);
  // The hunk that was dropped is nowhere else.
  expect(await lib.git('log', '-p', `refs/muxcrew/recovery/${job.id}`)).toContain('+Z');
});

test("a workflow's undo that the daemon dies in, between the two repositories, is finished in both", async () => {
  const [armed, reached, gate] = [box.path(), box.path(), box.path()];
  const { app, lib } = await createPair({ '.gitattributes': 'l.txt filter=slow\n' });
  const pause = `if [ -e ${armed} ]; then rm ${armed}; touch ${reached}; ${shellWaitFor(gate)}; fi; cat`;
  await lib.git('config', 'filter.slow.smudge', pause);
  await app.configure('engine', 'demo');
  await app.configure('also', '["../lib"]');
  const steps = [
    { id: 'first', run: 'touch ../lib/first' },
    { id: 'agree', needs: 'first', ask: 'Go on?' },
    { id: 'edit', needs: 'agree', run: 'echo new > a.txt; echo new > ../lib/l.txt' },
  ];
  app.write({ '.muxcrew/workflows/w.yaml': stringify({ steps }) });
  const job = await app.json(['workflow', 'run', 'w']);
  await app.json(['approve', (await box.decision(job, 'step')).id]);
  const files = app.worktree(await box.reach(job, 'review'));
  writeFileSync(armed, '');
  const undoing = box.api.call('jobs.rewind', { id: job.id }).catch(() => 'cut off');
  await eventually(() => existsSync(reached));
  await box.killDaemon();
  expect([await undoing, files.read('a.txt')]).toEqual(['cut off', 'old\n']);
  await box.json(['up']);
  writeFileSync(gate, '');
  expect([...bothIn(files), files.read('../lib/first')]).toEqual(['old\n', 'old\n', '']);
  expect((await get(job)).reason).toContain('step edit is still to do');
  await app.json(['retry', job.id]);
  await box.reach(job, 'review');
  expect(bothIn(files)).toEqual(['new\n', 'new\n']);
});

test('one revert takes both back, on the branches that they landed on, or with a red check neither', async () => {
  const { app, lib } = await createPair();
  const [job, alone] = [await app.reviewed(BOTH, ALSO), await app.reviewed({ 'b.txt': 'b' })];
  for (const { id } of [job, alone]) await app.json(['merge', id]);
  await lib.git('switch', '--quiet', '-c', 'elsewhere');
  await lib.configure('check', 'grep -q new ../app/a.txt');
  const red = await box.reach(await box.api.call('jobs.revert', { id: job.id }), 'waiting', 'failed');
  expect([red.check.passed, app.read('a.txt')]).toEqual([false, 'new\n']);
  await app.json(['discard', red.id]);

  await lib.configure('check', 'grep -qxFf l.txt ../app/a.txt');
  const revert = await app.json(['revert', job.id]);
  expect([revert.state, app.read('a.txt'), await lib.git('show', 'main:l.txt'), lib.read('l.txt')]).toEqual([
    'done',
    'old\n',
    'old',
    'new\n',
  ]);
  expect((await app.muxcrew(['revert', job.id])).stderr).toContain('has a revert already');
  await app.configure('also', '["../lib"]');
  expect((await app.json(['revert', alone.id])).repositories).toHaveLength(1);
});

test('after a partial landing an undo keeps what has landed, and a revert is the way back', async () => {
  const { app, lib } = await createPair();
  const job = await landPartly({ app, lib });
  const files = app.worktree(job);
  const { rewound } = await app.json(['rewind', job.id, '1']);
  expect([rewound.paths, bothIn(files)]).toEqual([['../lib/l.txt'], ['new\n', 'old\n']]);
  expect(rewound.warning).toContain('What has landed on main of app stays');
  await box.reach(job, 'waiting');
  expect(await app.diffOf(job)).toEqual([]);
  await app.json(['rewind', job.id, '3']);
  await box.reach(job, 'review');
  expect(await app.diffOf(job)).toEqual(['../lib/l.txt']);

  const canRevert = async () => (await get(job)).actions.some(({ id }) => id === 'revert');
  expect([await canRevert(), (await app.muxcrew(['revert', job.id])).stderr]).toEqual([
    false,
    expect.stringContaining(`muxcrew cancel ${job.id}`),
  ]);
  await app.json(['cancel', job.id]);
  expect(await canRevert()).toBe(true);
  const revert = await app.json(['revert', job.id]);
  expect([revert.state, bothIn(app)]).toEqual(['done', ['old\n', 'theirs\n']]);

  await lib.git('revert', '--no-edit', 'HEAD');
  await app.json(['retry', job.id]);
  await box.reach(job, 'review');
  expect((await box.decision(job, 'merge')).warnings.join()).toContain(`Job ${revert.id} reverts the part`);
  await app.json(['merge', job.id]);
  expect(bothIn(app)).toEqual(['old\n', 'new\n']);
  await app.json(['revert', job.id]);
  expect(bothIn(app)).toEqual(['old\n', 'old\n']);
});

test('a revert takes back both commits of a repository that landed twice, and its agent gets the conflicts of all', async () => {
  const { app, lib } = await createPair();
  const job = await landPartly({ app, lib });
  await lib.git('revert', '--no-edit', 'HEAD');
  await app.json([
    'say',
    job.id,
    app.message([
      { write: 'b.txt', content: 'b\n' },
      { write: 'README.md', content: 'more\n' },
    ]),
  ]);
  await box.reach(job, 'review');
  await app.json(['merge', job.id]);
  expect((await box.reach(job, 'done')).repositories.map(({ landed }) => landed.length)).toEqual([2, 1]);

  await app.commit({ 'README.md': 'later\n' });
  await lib.commit({ 'l.txt': 'later\n' });
  const resolved = ['README.md', '../lib/l.txt'].map((write) => ({ write, content: 'resolved\n' }));
  box.script('conflict markers in: README.md, ../lib/l.txt', resolved);
  const revert = await box.reach(await box.api.call('jobs.revert', { id: job.id }), 'review');
  await app.json(['merge', revert.id]);
  expect([...bothIn(app), app.read('README.md'), app.read('b.txt')]).toEqual([
    'old\n',
    'resolved\n',
    'resolved\n',
    undefined,
  ]);
});

test('restore brings back both worktrees with their edits and kept files, also after half a clean-up', async () => {
  const { app, lib } = await createPair({ '.gitignore': 'out\n' });
  const job = await app.reviewed(BOTH, ALSO);
  const files = app.worktree(job);
  const mine = { 'mine.txt': 'a', '../lib/mine.txt': 'b', '../lib/out/result': 'c' };
  files.write(mine);
  async function discardAndRestore(state) {
    await box.api.call('jobs.discard', { id: job.id });
    await cleaned(job, state);
    expect(existsSync(job.worktree)).toBe(false);
    await app.json(['restore', job.id]);
    await box.reach(job, 'review');
    expect([...bothIn(files), ...Object.keys(mine).map((name) => files.read(name))].join('')).toBe('new\nnew\nabc');
  }
  await discardAndRestore('removed');
  // With a file in the place of its kept folder, the library's worktree cannot go.
  mkdirSync(join(box.home.kept, job.id));
  writeFileSync(join(box.home.kept, job.id, 'lib'), '');
  await discardAndRestore('kept');
  await app.json(['merge', job.id]);
  expect([app.read('mine.txt'), lib.read('mine.txt')]).toEqual(['a', 'b']);
});

test("the radar and the card's warnings cover the other repository's base, its jobs and its upstream", async () => {
  const { app, lib } = await createPair();
  await lib.git('branch', 'theirs');
  await lib.git('branch', '--set-upstream-to', 'theirs');
  await lib.git(
    'update-ref',
    'refs/heads/theirs',
    await lib.git('commit-tree', '-p', 'main', '-m', 'On', 'main^{tree}'),
  );
  const job = await app.reviewed(BOTH, ALSO);
  const [inLib, inBoth] = [
    await lib.reviewed({ 'l.txt': 'other\n' }),
    await lib.reviewed({ 'l.txt': 'other\n', '../app/a.txt': 'other\n' }, ['--also', '../app']),
  ];
  const conflictsOf = async ({ id }) =>
    (await lib.json(['radar'])).find((one) => one.id === id).conflicts.map(({ jobId, files }) => [jobId, ...files]);
  expect(await conflictsOf(job)).toEqual([
    [inBoth.id, 'a.txt', '../lib/l.txt'],
    [inLib.id, '../lib/l.txt'],
  ]);
  expect(await conflictsOf(inBoth)).toEqual([[job.id, 'l.txt', '../app/a.txt']]);
  expect(await conflictsOf(inLib)).toEqual([[job.id, 'l.txt']]);

  for (const { id } of [inLib, inBoth]) await lib.json(['discard', id]);
  await lib.commit({ 'l.txt': 'theirs\n' });
  expect((await app.muxcrew(['radar'])).stdout).toContain('with main of lib in ../lib/l.txt');
  expect((await get(job)).reason).toContain('main of lib');
  await expect.poll(async () => (await box.decision(job, 'merge')).warnings.join()).toMatch(/In lib, main .*behind/);
});

test('after a power cut both worktrees come back, and so does the second checkout of a landing', async () => {
  const { app, lib } = await createPair();
  const [landing, job] = [
    await app.reviewed(BOTH, ALSO),
    await app.reviewed({ 'b.txt': 'b', '../lib/m.txt': 'm' }, ALSO),
  ];
  await app.json(['merge', landing.id]);
  await box.json(['down']);
  await box.query(`update jobs set state = 'merging', cleanup = null where id = '${landing.id}'`);
  await lib.git('reset', '--quiet', '--mixed', 'HEAD^');
  const record = await new Project(box, job.repositories[1].worktree).git('rev-parse', '--absolute-git-dir');
  for (const file of [
    ...['b.txt', '../lib/m.txt', '../lib/.git'].map((name) => join(job.worktree, name)),
    ...['index.lock', '../lib7/gitdir', '../lib7/commondir'].map((name) => join(record, name)),
    join(lib.path, 'l.txt'),
    box.home.booted,
  ]) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, '');
    utimesSync(file, 1, 1);
  }
  await box.json(['up']);
  expect(['b.txt', '../lib/m.txt'].map((name) => app.worktree(job).read(name))).toEqual(['b', 'm']);
  expect((await app.muxcrew(['log', job.id])).stdout).toContain('put back: ../lib/m.txt');
  expect([join(record, 'index.lock'), join(record, '../lib7')].filter(existsSync)).toEqual([]);
  await box.reach(landing, 'done');
  expect([bothIn(app), await lib.git('status', '--porcelain')]).toEqual([['new\n', 'new\n'], '']);
});

test('both repositories can move, and the job goes on from a backup in another home', async () => {
  const [old, next] = [new Sandbox(), new Sandbox()];
  onTestFinished(() => Promise.all([old.close(), next.close()]));
  const before = await createPair({}, old);
  await old.json(['up']);
  await before.app.configure('check', 'grep -qxFf a.txt ../lib/l.txt');
  await before.app.configure('also', '["../lib"]');
  const job = await before.app.reviewed(BOTH);
  const folder = old.path('moved');
  renameSync(dirname(before.app.path), folder);
  const [app, lib] = ['app', 'lib'].map((name) => new Project(old, join(folder, name)));
  // The library has a checkout in the app's check folder, and is not the app.
  for (const one of [lib, app]) await one.json(['ls']);
  expect((await app.json(['show', job.id])).repositories.map(({ project }) => project)).toEqual([app.path, lib.path]);
  expect(await app.json(['config', 'get', '--project', 'also'])).toEqual([lib.path]);
  await app.json(['gc']);
  expect([readdirSync(old.home.checks), await worktreesOf(app), await worktreesOf(lib)]).toEqual([[], 2, 2]);

  const { file } = await old.json(['backup', old.root]);
  await old.json(['down', '--all']);
  await next.json(['restore', file]);
  rmSync(old.home.worktrees, { recursive: true });
  const there = new Project(next, app.path);
  await there.json(['undo', job.id]);
  const { worktree } = await next.reach(job, 'waiting', 'failed');
  expect([worktree.startsWith(next.home.worktrees), bothIn(there.worktree({ worktree }))]).toEqual([
    true,
    ['new\n', 'old\n'],
  ]);
  await there.json(['rewind', job.id, '3']);
  await next.reach(job, 'review');
  await there.json(['merge', job.id]);
  expect(bothIn(app)).toEqual(['new\n', 'new\n']);
});
