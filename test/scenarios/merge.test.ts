import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { readWhenWritten, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

async function expectNothingLands(project, job, reason) {
  const base = await project.git('rev-parse', 'main');
  const result = await project.muxcrew(['merge', job.id]);
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(reason) });
  expect(await project.git('rev-parse', 'main')).toBe(base);
}

test('of two jobs that pass alone and fail together, the second does not land', async () => {
  const project = await Project.create(box);
  const check = ['--check', '! { test -f a.txt && test -f b.txt; }'];
  const jobs = await Promise.all([
    project.reviewed({ 'a.txt': 'a' }, check),
    project.reviewed({ 'b.txt': 'b' }, check),
  ]);
  const results = await Promise.all(jobs.map(({ id }) => project.muxcrew(['merge', id])));
  expect(results.map(({ exitCode }) => exitCode).sort()).toEqual([0, 1]);
  expect([project.read('a.txt'), project.read('b.txt')].filter(Boolean)).toHaveLength(1);
  const loser = await project.json(['show', jobs[results.findIndex(({ failed }) => failed)].id]);
  expect(loser).toMatchObject({
    state: 'review',
    reason: expect.stringContaining('the check fails once this is merged'),
    check: { passed: false },
  });
  expect(loser.decisions[0].body).not.toContain('Check passed');
});

test('a tree that has passed is not checked again, and a new one is', async () => {
  const project = await Project.create(box);
  const counter = box.path();
  const check = ['--check', `echo x >> ${counter}`];
  const [first, second] = [
    await project.reviewed({ 'a.txt': 'a' }, check),
    await project.reviewed({ 'b.txt': 'b' }, check),
  ];
  await project.json(['merge', first.id]);
  expect(readFileSync(counter, 'utf8')).toBe('x\nx\n');
  await project.json(['merge', second.id]);
  expect(readFileSync(counter, 'utf8')).toBe('x\nx\nx\n');
});

test('a conflict lands nothing and names the file', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'README.md': 'theirs\n' });
  await project.commit({ 'README.md': 'mine\n' });
  await expectNothingLands(project, job, /conflicts with main in README\.md/);
  expect(await project.git('status', '--porcelain')).toBe('');
  await project.json(['say', job.id, project.message([{ say: 'I resolved nothing.' }])]);
  expect((await box.reach(job, 'review')).reason).toContain('conflicts with main in README.md');
  await project.json(['merge', (await project.reviewed({ 'other.txt': 'x' })).id]);
});

test('a base that moves during the check is merged again', async () => {
  const project = await Project.create(box);
  const [gate, entered] = [box.path(), box.path()];
  const job = await project.reviewed({ 'a.txt': 'a' }, [
    '--check',
    `test ! -f one.txt || { echo in > ${entered}; ${shellWaitFor(gate)}; }`,
  ]);
  await project.commit({ 'one.txt': '1' });
  const merging = project.json(['merge', job.id]);
  await readWhenWritten(entered);
  await project.commit({ 'two.txt': '2' });
  writeFileSync(gate, '');
  expect((await merging).runs.filter(({ purpose }) => purpose === 'merge-check')).toHaveLength(2);
  expect(await project.git('ls-files')).toBe('README.md\na.txt\none.txt\ntwo.txt');
});

test("the person's staged, unstaged and untracked changes survive a merge elsewhere", async () => {
  const project = await Project.create(box, { 'staged.txt': '1', 'unstaged.txt': '1' });
  const job = await project.reviewed({ 'a.txt': 'a' });
  project.write({ 'staged.txt': '2', 'unstaged.txt': '2', 'untracked.txt': '2' });
  await project.git('add', 'staged.txt');
  const before = await project.git('status', '--porcelain');
  await project.json(['merge', job.id]);
  expect([await project.git('status', '--porcelain'), project.read('a.txt'), project.read('unstaged.txt')]).toEqual([
    before,
    'a',
    '2',
  ]);
});

test.each([
  ['an edit, even with autoStash', 'README.md', (project) => project.git('config', 'merge.autoStash', 'true')],
  ['an untracked file', 'new.txt', () => {}],
  ['an ignored file', 'new.txt', (project) => project.write({ '.git/info/exclude': 'new.txt\n' })],
])('%s in the way is named and untouched, and the merge works once it is gone', async (_name, file, arrange) => {
  const project = await Project.create(box);
  const job = await project.reviewed({ [file]: 'from the job\n' });
  await arrange(project);
  project.write({ [file]: 'mine\n' });
  await expectNothingLands(project, job, new RegExp(`back in review[\\s\\S]*${file}`));
  expect(project.read(file)).toBe('mine\n');
  await project.git('stash', '--all');
  await project.json(['merge', job.id]);
  expect(project.read(file)).toBe('from the job\n');
});

test('the merge goes to the recorded base after the person has switched branch', async () => {
  const project = await Project.create(box, {}, { branch: 'trunk' });
  const job = await project.reviewed({ 'a.txt': 'a' });
  await project.git('switch', '--quiet', '--create', 'other');
  await project.json(['merge', job.id]);
  expect([
    await project.git('show', 'trunk:a.txt'),
    await project.git('branch', '--show-current'),
    project.read('a.txt'),
  ]).toEqual(['a', 'other', undefined]);
});

test('a commit added after the card was posted makes the old card refuse', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  await project.worktree(job).commit({ 'late.txt': 'x' });
  await expectNothingLands(project, job, /has changed since it was reviewed.*void/);
  const renewed = await box.decision(job, 'merge');
  expect([renewed.id === job.decisions[0].id, renewed.body]).toEqual([false, expect.stringContaining('late.txt')]);
});

test('merge_strategy = merge makes a merge commit, and merge_on_done asks nobody', async () => {
  const project = await Project.create(box);
  await project.configure('merge_strategy', 'merge');
  await project.configure('merge_on_done', true);
  expect(await project.run([{ write: 'a.txt', content: 'a' }], ['--wait'])).toMatchObject({ state: 'done' });
  expect((await project.git('log', '-1', '--format=%p')).split(' ')).toHaveLength(2);
});

test('a hook in an ignored folder runs, and its complaint goes to the agent', async () => {
  const project = await Project.create(box, { '.gitignore': '.hooks\n' });
  project.write({ '.hooks/pre-commit': '#!/bin/sh\ntest -f licence.txt || { echo NEEDS_A_LICENCE; exit 1; }\n' });
  await project.git('config', 'core.hooksPath', '.hooks');
  box.script('NEEDS_A_LICENCE', [{ say: 'I cannot.' }]);
  const job = await box.reach(await project.run([{ write: 'a.txt', content: 'a' }]), 'failed');
  expect([job.reason, project.worktree(job).read('a.txt')]).toEqual([
    expect.stringMatching(/after 2 rounds[\s\S]*NEEDS_A_LICENCE/),
    'a',
  ]);
  box.script('NEEDS_A_LICENCE', [{ write: 'licence.txt', content: 'x' }]);
  await project.json(['retry', job.id]);
  await box.reach(job, 'review');
});

test('a hook that changes the tree voids the approval', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho x > smuggled.txt\ngit add smuggled.txt\n' });
  await expectNothingLands(project, job, /hook changed smuggled\.txt.*void/);
  expect((await box.decision(job, 'merge')).body).toContain('smuggled.txt');
  await project.json(['merge', job.id]);
});

test.each([
  ['fails', 'exit 1', /failed to sign/],
  ['hangs', 'exec sleep 600', /took more than 1s/],
])('nothing unsigned lands when the signer %s', async (_name, script, reason) => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  project.write({ '.git/signer': `#!/bin/sh\n${script}\n` });
  await project.git('config', 'gpg.program', join(project.path, '.git/signer'));
  await project.git('config', 'commit.gpgsign', 'true');
  await project.configure('commit_timeout_seconds', 1);
  await expectNothingLands(project, job, reason);
});

test('a set-up that fails at the merge lands nothing, and the merge works once it is mended', async () => {
  const project = await Project.create(box);
  const broken = box.path();
  await project.configure('setup', `test ! -e ${broken}`);
  const job = await project.reviewed({ 'a.txt': 'a' }, ['--check', 'true']);
  await project.commit({ 'b.txt': 'b' });
  writeFileSync(broken, '');
  await expectNothingLands(project, job, /setup failed/);
  await box.exec('rm', [broken]);
  expect(await project.json(['merge', job.id])).toMatchObject({ state: 'done', check: { passed: true } });
});

test('the card flags changes to what executes, to the check and to guarded paths', async () => {
  const project = await Project.create(box, { 'ci/check.sh': 'true', 'package.json': '{"scripts":{"test":"true"}}' });
  const script = `echo exit > ci/check.sh; echo '{"scripts":{}}' > package.json; echo {} > .mcp.json; echo x > server.pem; echo x > plain.txt`;
  const { body } = await box.decision(await project.runScript(script, ['--check', 'sh ./ci/check.sh']), 'merge');
  expect([...body.matchAll(/^! (\S+)/gm)].map((match) => match[1])).toEqual([
    '.mcp.json',
    'ci/check.sh',
    'package.json',
    'server.pem',
  ]);
});

test('an edit by hand during review is not left out: it gets a card of its own', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' }, ['--check', 'touch report.xml']);
  project.worktree(job).write({ 'by-hand.txt': 'x' });
  await expectNothingLands(project, job, /worktree has changed/);
  expect((await box.decision(job, 'merge')).body).toContain('by-hand.txt');
  await project.json(['merge', job.id]);
});

test.each([
  ['a file that the person deleted', (project) => box.exec('rm', ['README.md'], { cwd: project.path }), /README\.md/],
  ['a lock on the branch', (project) => project.write({ '.git/refs/heads/main.lock': '' }), /main\.lock/],
])('%s stops the merge, and the checkout stays as it was', async (_name, arrange, reason) => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'README.md': 'from the job', 'a.txt': 'a' });
  await arrange(project);
  const before = await project.git('status', '--porcelain');
  await expectNothingLands(project, job, reason);
  expect(await project.git('status', '--porcelain')).toBe(before);
});

test('a check that the base has gained since the job began applies to its merge', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  await project.commit({ 'package.json': '{"scripts":{"test":"test ! -f a.txt"}}' });
  await expectNothingLands(project, job, /the check fails once this is merged/);
});
