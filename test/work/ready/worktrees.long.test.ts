import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { readyIn, untilMergeIsReady, untilReady } from '../../support/ready.ts';
import { eventually, shellWaitFor } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({ hasDefaults: true, runsAhead: true });
const shared = join(box.root, 'shared');
beforeAll(async () => {
  mkdirSync(shared);
  await box.api.call('config.set', { key: 'allow_writes', value: JSON.stringify([shared]) });
});

const FILES = { '.gitignore': 'made\n.env\nnode_modules\n', 'lib/schema': 'one\n', 'src/code': 'one\n' };
const WRITES = [{ write: 'src/new', content: 'x' }];
const read = (...path) => readFileSync(join(...path), 'utf8');
const pathOf = (id) => join(box.home.worktrees, id);
const ranSetup = async (job) =>
  (await box.events(job)).some(({ type, name }) => type === 'shell.started' && name === 'set-up');
const finish = async (project, options) => box.reach(await project.run(WRITES, [], options), 'review');
const logged = (project, text) =>
  eventually(
    () =>
      read(box.home.log)
        .split('\n')
        .some((line) => line.includes(`"${project.path}"`) && line.includes(text)),
    text,
  );

/** A project in which one job has had this set-up. */
async function inUse(setup, { files = {}, settings = {}, options } = {}) {
  const project = await Project.create(box, { ...FILES, ...files });
  for (const [key, value] of Object.entries({ setup, ...settings })) await project.configure(key, value);
  return { project, first: await finish(project, options) };
}

describe('a ready worktree', () => {
  test("has its job's path, id, port and environment, and a branch; the job lands only its own change", async () => {
    const setup = 'echo "$PWD $MUXCREW_JOB $MUXCREW_PORT $FLAVOUR$WINDOWID" > made; echo generated > lib/untracked';
    const { project } = await inUse(setup, { options: { env: { FLAVOUR: 'mint', WINDOWID: '1' } } });
    const [id] = await untilReady(box, project);
    const job = await finish(project, { env: { FLAVOUR: 'mint', WINDOWID: '2' } });
    expect([job.id, await ranSetup(job)]).toEqual([id, false]);
    expect(read(job.worktree, 'made')).toBe(`${job.worktree} ${job.id} ${job.port} mint\n`);
    expect(await project.worktree(job).git('branch', '--show-current')).toBe(job.branch);
    expect(await project.diffOf(job)).toEqual(['src/new']);
    await project.json(['merge', job.id]);
    expect([project.read('src/new'), project.read('lib/untracked')]).toEqual(['x', undefined]);
  });

  test('is not for a job with another environment, nor once a copied file has changed', async () => {
    const files = { '.worktreeinclude': '.env\n', '.env': 'old\n' };
    const { project } = await inUse('echo "$TOKEN" | cat - .env > made', {
      files,
      settings: { ready_worktrees: 1 },
      options: { env: { TOKEN: 'first' } },
    });
    const before = await untilReady(box, project);
    const other = await finish(project, { env: { TOKEN: 'second' } });
    expect([await ranSetup(other), read(other.worktree, 'made')]).toEqual([true, 'second\nold\n']);
    expect((await box.events(other)).map(({ text }) => text)).toContain(
      "No ready worktree fits: this job's environment differs in TOKEN.",
    );
    expect((await finish(project, { env: { TOKEN: 'first' } })).id).toBe(before[0]);
    for (const _ of [1, 2]) await finish(project, { env: { TOKEN: 'second' } });
    const madeWith = async () => read(pathOf((await untilReady(box, project))[0]), 'made');
    await eventually(async () => (await madeWith().catch(() => '')) === 'second\nold\n');
    project.write({ '.env': 'new\n' });
    expect(read((await finish(project, { env: { TOKEN: 'second' } })).worktree, 'made')).toBe('second\nnew\n');
  });

  test.for([
    ['follows a change that its set-up has not read', 'cp lib/schema made', { 'src/code': 'two\n' }, true],
    ['is not used after a change that it has read', 'cp lib/schema made', { 'lib/schema': 'two\n' }, false],
    [
      'nor after a file has come that it may have looked for',
      'cat src/extra > made; true',
      { 'src/extra': '2' },
      false,
    ],
    ['nor at another commit, if it has asked git', 'git show HEAD:src/code > made', { 'src/code': 'two\n' }, false],
  ])('%s', async ([, setup, change, isUsed]) => {
    const { project } = await inUse(setup, { settings: { ready_worktrees: 1 } });
    const [id] = await untilReady(box, project);
    await project.commit(change);
    const job = await finish(project);
    await box.exec('sh', ['-c', setup], { cwd: project.path });
    expect([job.id === id, read(job.worktree, 'made')]).toEqual([isUsed, project.read('made')]);
    for (const [name, content] of Object.entries(change)) expect(read(job.worktree, name)).toBe(content);
    expect(await project.diffOf(job)).toEqual(['src/new']);
  });

  test.for([
    ['git rev-parse --abbrev-ref HEAD > made', "it asks for its branch's name"],
    ['sleep 600 > /dev/null 2>&1 &', 'it leaves a process running'],
    [`mkdir ${shared}/once`, 'exit code 1'],
  ])('is not kept for the set-up %s, and nobody is told', async ([setup, reason]) => {
    const { project, first } = await inUse(setup);
    await logged(project, reason);
    expect((await project.git('worktree', 'list')).split('\n')).toHaveLength(2);
    const { decisions } = await box.api.call('inbox.list', { folder: project.path });
    expect(decisions.map(({ jobId, kind }) => [jobId, kind])).toEqual([[first.id, 'merge']]);
  });

  test('is neither used nor made once the project has a post-checkout hook', async () => {
    const { project } = await inUse('cp .env made || true', { settings: { ready_worktrees: 1 } });
    await untilReady(box, project);
    project.write({ '.git/hooks/post-checkout': '#!/bin/sh\ngit branch --show-current >> .env\n' });
    const job = await finish(project);
    expect(read(job.worktree, 'made')).toBe(`${job.branch}\n`);
    await logged(project, 'has a post-checkout hook');
  });

  test('waits for a project that has moved, and then goes with its teardown', async () => {
    const [setup, teardown] = ['touch', 'rm'].map((verb) => `${verb} ${shared}/moved-$MUXCREW_JOB`);
    const { project } = await inUse(setup, { settings: { teardown } });
    const [id] = await untilReady(box, project);
    const moved = new Project(box);
    renameSync(project.path, moved.path);
    await box.json(['gc']);
    await moved.json(['project', 'move', project.path]);
    await eventually(() => !existsSync(join(box.home.ready, id)), 'its removal');
    expect([existsSync(pathOf(id)), existsSync(join(shared, `moved-${id}`))]).toEqual([false, false]);
    expect(await moved.git('worktree', 'list')).not.toContain(id);
  });

  test('is made for a job in the backlog too; gc lists it, and tears it down', async () => {
    const [setup, teardown] = ['touch', 'rm'].map((verb) => `${verb} ${shared}/db-$MUXCREW_JOB`);
    const { project } = await inUse(setup, { settings: { teardown } });
    const filed = await project.run(WRITES, ['--backlog']);
    const [spare] = (await untilReady(box, project, 2)).filter((id) => id !== filed.id);
    await project.json(['start', filed.id]);
    expect(await ranSetup(await box.reach(filed, 'review'))).toBe(false);
    expect((await box.muxcrew(['gc', '--dry-run'])).stdout).toMatch(
      new RegExp(`${spare} .*A ready worktree[^]*ready worktree`),
    );
    expect(readdirSync(shared)).toContain(`db-${spare}`);
    await box.json(['gc']);
    expect([existsSync(pathOf(spare)), existsSync(join(shared, `db-${spare}`)), await readyIn(box, project)]).toEqual([
      false,
      false,
      [],
    ]);
  });

  test('that a killed daemon was making is stopped, torn down and removed by the next', async () => {
    const gate = join(shared, 'gate');
    writeFileSync(gate, '');
    const setup = `touch ${shared}/half-$MUXCREW_JOB; ${shellWaitFor(gate)}; rm ${gate}`;
    const { project, first } = await inUse(setup, { settings: { teardown: `rm ${shared}/half-$MUXCREW_JOB` } });
    const begun = () => readdirSync(shared).find((name) => name.startsWith('half-') && name !== `half-${first.id}`);
    const id = (await eventually(begun)).slice('half-'.length);
    await box.killDaemon();
    await box.json(['up']);
    await eventually(() => !existsSync(join(box.home.ready, id)), 'its removal');
    expect([begun(), existsSync(pathOf(id))]).toEqual([undefined, false]);
    expect(await project.git('worktree', 'list')).not.toContain(id);
    expect((await box.exec('sh', ['-c', `grep -l half-'[$]'MUXCREW_JOB /proc/[0-9]*/cmdline`])).stdout).toBe('');
  });
});

describe("the merge's check", () => {
  const manifest = {
    name: 'shop',
    scripts: {
      postinstall: 'mkdir -p node_modules && cp lib/schema node_modules/built',
      test: 'grep -q one node_modules/built',
    },
    dependencies: { local: 'file:vendor' },
  };
  const files = { ...FILES, 'package.json': JSON.stringify(manifest), 'vendor/package.json': '{"name":"local"}' };

  async function mergeAfterBaseMoved(written, beforeMerge = () => {}) {
    const project = await Project.create(box, files);
    await project.configure('ready_worktrees', 1);
    const job = await project.reviewed(written);
    await untilMergeIsReady(box, project);
    await beforeMerge(project);
    const seen = (await box.events(job)).length;
    const { exitCode } = await project.muxcrew(['merge', job.id]);
    const steps = (await box.events(job))
      .slice(seen)
      .flatMap(({ type, name }) => (type === 'shell.started' ? name : []));
    return { project, exitCode, steps };
  }

  test('needs no set-up of its own, if that has read nothing that changes', async () => {
    const { project, ...merged } = await mergeAfterBaseMoved({ 'src/new': 'x' }, (one) =>
      one.commit({ 'src/code': '2' }),
    );
    expect([merged, project.read('src/new')]).toEqual([{ exitCode: 0, steps: ['check'] }, 'x']);
  });

  test('is red where a fresh clone would be', async () => {
    const { project, steps } = await mergeAfterBaseMoved({ 'src/new': 'x' }, (one) =>
      one.commit({ 'lib/schema': 'two' }),
    );
    expect([steps.slice(0, 2), project.read('src/new')]).toEqual([['set-up', 'check'], undefined]);
  });
});
