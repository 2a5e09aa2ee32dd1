import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
box.script('Fix the cause', [{ say: 'It passes for me.' }]);

const purposes = ({ runs }) => runs.map(({ purpose }) => purpose);
const linesIn = (file) => readFileSync(file, 'utf8').trim().split('\n');

test.for([
  ['a patched package', 'echo patched > node_modules/x', 'grep -q patched node_modules/x'],
  ['an empty folder', 'mkdir empty', 'test -d empty'],
  ['a stale ignored build', 'mkdir dist; touch dist/out', 'test -f dist/out'],
  [
    'an edit that git is told to overlook',
    'git update-index --skip-worktree README.md; echo x > README.md',
    'grep -q x README.md',
  ],
  ['an edit of its copy of .env', 'echo patched > .env', 'grep -q patched .env'],
  ['a file beside the worktree', 'touch ../beside', 'test -f ../beside || test -f ../../beside'],
  ['a temporary file', 'touch $TMPDIR/left', 'test -f $TMPDIR/left'],
])('a change that passes only thanks to %s is red, also after another job has landed', async ([, leave, needs]) => {
  const project = await Project.create(box, {
    '.gitignore': 'node_modules\ndist\n.env\n',
    '.worktreeinclude': '.env\n',
  });
  project.write({ '.env': 'mine' });
  await project.configure('setup', 'mkdir -p node_modules; echo stock > node_modules/x');
  await project.configure('check', `test -f .env && { test ! -f change || ${needs}; }`);
  await project.json(['merge', (await project.reviewed({ 'first.txt': 'x' })).id]);
  const job = await box.reach(await project.runScript(`touch change; ${leave}`), 'failed');
  expect([job.check.passed, job.reason]).toEqual([false, expect.stringContaining('still fails after 2 rounds')]);
  expect(purposes(job)).not.toContain('base-check');
});

test.for([true, false])('what one check leaves behind does not reach the next (sandbox: %s)', async (isSandboxed) => {
  const project = await Project.create(box, { '.gitignore': 'left\n' });
  await project.configure('sandbox', isSandboxed);
  await project.configure(
    'check',
    `test ! -e left && test ! -e $TMPDIR/left && mkdir left ${isSandboxed ? '' : '../left'} && touch left/x $TMPDIR/left`,
  );
  const jobs = [await project.reviewed({ 'a.txt': 'a' }), await project.reviewed({ 'b.txt': 'b' })];
  for (const { id } of jobs) expect(await project.json(['merge', id])).toMatchObject({ state: 'done' });
});

test('a pass is used again only with the same set-up and the same included files', async () => {
  const project = await Project.create(box, { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
  project.write({ '.env': 'good' });
  const job = await project.reviewed({ 'a.txt': 'a' }, ['--check', 'test ! -f a.txt || grep -q good .env']);
  project.write({ '.env': 'bad' });
  expect((await project.muxcrew(['merge', job.id])).stderr).toContain('the check fails once this is merged');
});

test('no inherited path leads the set-up, the agent, a hook or the check into the checkout', async () => {
  const project = await Project.create(box, { 'bin/tool': '#!/bin/sh\nexit 0\n' });
  const [seen, alias] = [box.path(), box.path('alias')];
  symlinkSync(project.path, alias);
  const note = `echo "$PWD $DB $FLAGS $LINKED $NEAR $(which tool)" >> ${seen}`;
  project.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${note}\n` });
  await project.configure('setup', note);
  const env = {
    PATH: `${project.path}/bin:${box.bin}`,
    DB: `sqlite://${project.path}/db`,
    FLAGS: `-I${project.path}`,
    LINKED: `${alias}/bin`,
    NEAR: `${project.path}0`,
  };
  await box.reach(await project.runScript(`touch a.txt; ${note}`, ['--check', note], { env }), 'review');
  const lines = linesIn(seen);
  expect(lines).toHaveLength(5);
  for (const line of lines) {
    const here = line.split(' ')[0];
    expect(line).toBe(`${here} sqlite://${here}/db -I${here} ${here}/bin ${project.path}0 ${here}/bin/tool`);
  }
});

test('a command that npm link has put on the PATH runs the code of the job', async () => {
  const manifest = '{"name":"shop","bin":"cli.sh","scripts":{"test":"shop"}}';
  const project = await Project.create(box, { 'package.json': manifest, 'cli.sh': '#!/bin/sh\nexit 0\n' });
  symlinkSync(join(project.path, 'cli.sh'), join(box.bin, 'shop'));
  const job = await box.reach(await project.runScript('sed -i "s/exit 0/exit 1/" cli.sh'), 'failed');
  expect(job.check.passed).toBe(false);
});

test('a check runs as in CI, on every file of a sparse checkout', async () => {
  const project = await Project.create(box, { 'in/a.txt': 'a', 'out/b.txt': 'b' });
  await project.git('sparse-checkout', 'set', 'in');
  const check = 'test "$CI" = true && test -f out/b.txt && test -z "$(git status --porcelain)"';
  expect((await project.reviewed({ 'in/a.txt': 'changed' }, ['--check', check])).check.passed).toBe(true);
  expect(project.read('out/b.txt')).toBeUndefined();
});

async function onRedBase() {
  const project = await Project.create(box, { broken: '' });
  const job = await project.run(
    [{ write: 'a.txt', content: 'a' }],
    ['--check', 'test ! -f broken || ! echo WAS_BROKEN'],
  );
  return { project, job, decision: await box.decision(job, 'base') };
}

test('a red base is named, costs no round of fixes, and is checked again once it is mended', async () => {
  const { project, job, decision } = await onRedBase();
  const waiting = await project.json(['show', job.id]);
  expect([waiting.reason, purposes(waiting), decision.body]).toEqual([
    'the base is red too: main fails the check without this job',
    ['work', 'check', 'base-check'],
    expect.stringContaining('WAS_BROKEN'),
  ]);
  await project.git('rm', '--quiet', 'broken');
  await project.commit({});
  await project.json(['answer', decision.id, 'again']);
  await box.reach(job, 'review');
  expect(await project.json(['merge', job.id])).toMatchObject({ state: 'done' });
});

test('on a red base the person can have the agent mend it, or land the job all the same, or name another check', async () => {
  const [mended, unchecked, other] = await Promise.all([onRedBase(), onRedBase(), onRedBase()]);
  box.script('make it pass all the same', [{ run: 'git rm -q broken' }]);
  await mended.project.json(['answer', mended.decision.id, 'fix']);
  await mended.project.json(['approve', (await box.decision(mended.job)).id]);
  expect((await box.reach(mended.job, 'review')).check.passed).toBe(true);

  await unchecked.project.json(['answer', unchecked.decision.id, 'waive']);
  expect((await box.decision(unchecked.job, 'merge')).title).toBe('Merge into main, with its check failing?');
  expect(await unchecked.project.json(['merge', unchecked.job.id])).toMatchObject({
    state: 'done',
    check: { passed: false },
  });

  await other.project.json(['retry', other.job.id, '--check', 'true']);
  expect((await box.reach(other.job, 'review')).decisions.map(({ kind }) => kind)).toEqual(['merge']);
});

test('a job that mends a red base lands as usual, and one that meets it at the merge is told', async () => {
  const project = await Project.create(box);
  await project.configure('check', 'test ! -f broken');
  const early = await project.reviewed({ 'a.txt': 'a' });
  await project.commit({ broken: '' });
  expect((await project.muxcrew(['merge', early.id])).stderr).toContain('the base is red too');
  expect((await box.decision(early, 'merge')).options.map(({ id }) => id)).toContain('waive');
  const repair = await box.reach(await project.runScript('rm broken'), 'review');
  expect(purposes(await project.json(['merge', repair.id]))).toEqual(['work', 'check']);
  expect(await project.json(['merge', early.id])).toMatchObject({ state: 'done' });
});

test('an agent that breaks the set-up hears of it, and can start to mend it', async () => {
  const project = await Project.create(box, { 'package.json': '{}' });
  await project.configure('setup', '! grep -q broken package.json || ! echo NO_SUCH_PACKAGE');
  box.script('NO_SUCH_PACKAGE', [{ write: 'package.json', content: '{"name":"mended"}' }]);
  const job = await project.reviewed({ 'package.json': '{"name":"broken"}' }, ['--check', 'true']);
  expect(purposes(job)).toEqual(['work', 'check', 'base-check', 'work', 'check']);
});

test('an agent whose change fails only with what the base has gained gets those files to fix it', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  box.script('CLASH', [{ read: 'new.txt' }, { write: 'fixed.txt', content: '' }]);
  const check = '! { test -f a.txt && test -f new.txt; } || test -f fixed.txt || ! echo CLASH';
  const job = await project.run([{ write: 'a.txt', content: 'a' }, { waitFor: gate }], ['--check', check]);
  await box.event(job, 'tool.finished');
  await project.commit({ 'new.txt': 'from the base' });
  writeFileSync(gate, '');
  await box.reach(job, 'review');
  expect((await box.event(job, 'tool.finished')).status).toBe('ok');
  expect([project.worktree(job).read('new.txt'), await project.diffOf(job)]).toEqual([
    'from the base',
    ['a.txt', 'fixed.txt'],
  ]);
});

test('neighbours resolve at any depth, and are untouched by the clean-up', async () => {
  const top = box.path('code');
  const project = await Project.create(
    box,
    {
      Makefile: 'A = ../core/x\nB = ../../other/lib/y\nC = ../missing\n',
      'deep/package.json': '{"x":"file:../../app/README.md"}',
    },
    { path: join(top, 'team/app') },
  );
  new Project(box, top).write({ 'team/core/x': 'x', 'other/lib/y': 'y', 'team/private/z': 'z' });
  const look = 'cat ../core/x ../../other/lib/y && test ! -e ../private && cat ../app/a.txt';
  const job = await box.reach(await project.runScript(`touch a.txt; { ${look}; } > seen`, ['--check', look]), 'review');
  expect((await project.worktree(job).json(['ls'])).map(({ id }) => id)).toEqual([job.id]);
  await project.json(['merge', job.id]);
  expect([project.read('seen'), existsSync(join(box.home.worktrees, job.id)), project.read('../core/x')]).toEqual([
    'xy',
    false,
    'x',
  ]);
});

test("gc frees the checks' folders, and git forgets them", async () => {
  const project = await Project.create(box);
  await project.json(['merge', (await project.reviewed({ 'a.txt': 'a' }, ['--check', 'true'])).id]);
  expect(await project.git('worktree', 'list')).toContain(box.home.checks);
  await project.json(['gc']);
  expect([readdirSync(box.home.checks), await project.git('worktree', 'list')]).toEqual([
    [],
    expect.not.stringContaining('check'),
  ]);
});

test('a waiver ends when the base is mended, and when the agent works again', async () => {
  const project = await Project.create(box, { broken: '' });
  await project.configure('merge_on_done', true);
  const job = await project.run([{ write: 'bad', content: '' }], ['--check', 'test ! -f broken && test ! -f bad']);
  await project.json(['answer', (await box.decision(job, 'base')).id, 'waive']);
  await box.reach(job, 'review');
  await project.json(['say', job.id, project.message([{ write: 'more', content: '' }])]);
  await project.json(['answer', (await box.decision(job, 'base')).id, 'waive']);
  await box.reach(job, 'review');
  await project.git('rm', '--quiet', 'broken');
  await project.commit({});
  expect((await project.muxcrew(['merge', job.id])).stderr).toContain('the check fails once this is merged');
});

test("a job that adds a project's first dependency is set up for its check", async () => {
  const manifest = (more) => JSON.stringify({ scripts: { test: 'node app.js' }, ...more });
  const project = await Project.create(box, {
    'package.json': manifest(),
    'app.js': '',
    'lib/package.json': '{"name":"lib","version":"1.0.0"}',
    'lib/index.js': '',
  });
  const steps = [
    { write: 'package.json', content: manifest({ dependencies: { lib: 'file:lib' } }) },
    { write: 'app.js', content: 'require("lib")' },
  ];
  const env = { npm_config_offline: 'true', npm_config_audit: 'false' };
  expect((await box.reach(await project.run(steps, [], { env }), 'review')).check.passed).toBe(true);
});
