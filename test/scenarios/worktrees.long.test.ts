import { chmodSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('two jobs get .env, a port each and their set-up, and .env is in no diff', async () => {
  const project = await Project.create(box, {
    '.gitignore': '.env\nbuilt\nother.log\n',
    '.worktreeinclude': '.env\nnot-ignored.txt\n',
  });
  project.write({ '.env': 'SECRET=1', 'other.log': 'x', 'not-ignored.txt': 'x' });
  await project.configure('setup', 'cp .env built');
  const start = async () =>
    box.reach(await project.runScript('test -f built && echo $MUXCREW_PORT > port.txt', ['--title', 'same']), 'review');
  const jobs = await Promise.all([start(), start()]);
  expect(new Set(jobs.map((job) => Number(project.worktree(job).read('port.txt'))))).toEqual(
    new Set(jobs.map(({ port }) => port)),
  );
  expect(jobs[0].port).not.toBe(jobs[1].port);
  expect(['.env', 'other.log'].map((file) => project.worktree(jobs[0]).read(file))).toEqual(['SECRET=1', undefined]);
  expect((await project.json(['diff', jobs[0].id])).files.map(({ path }) => path)).toEqual(['port.txt']);
});

test('set-up and check are detected from the lockfile, and shown when the job starts', async () => {
  const project = await Project.create(box, {
    'package.json': '{"name":"x","scripts":{"test":"test -f a.txt"}}',
    'package-lock.json': '{"name":"x","lockfileVersion":3,"packages":{"":{"name":"x"}}}',
  });
  const env = { npm_config_offline: 'true', npm_config_audit: 'false' };
  const { stdout } = await project.muxcrew(
    ['run', project.message([{ write: 'a.txt', content: 'a' }]), '--engine', 'demo', '--wait'],
    { env },
  );
  expect(stdout).toMatch(/set-up: npm ci · check: npm test[\s\S]*The set-up passed[\s\S]*The check passed/);
});

test('a failed set-up stops the job before any agent starts', async () => {
  const project = await Project.create(box);
  await project.configure('setup', 'echo no compiler; exit 7');
  const job = await box.reach(await project.run([{ write: 'a.txt', content: 'a' }]), 'failed');
  expect(job).toMatchObject({
    reason: expect.stringMatching(/setup failed.*code 7:\nno compiler/),
    spend: { usd: 0, partial: false },
  });
  expect((await box.events(job)).map(({ type }) => type)).not.toContain('agent.started');
  await project.configure('setup', 'true');
  await project.json(['retry', job.id]);
  await box.reach(job, 'review');
});

test('a branch named work, or one with the name we picked, never moves', async () => {
  const project = await Project.create(box);
  await project.git('branch', 'work');
  const job = await project.run([{ write: 'a.txt', content: 'a' }], ['--backlog']);
  await project.git('branch', job.branch);
  await project.json(['start', job.id]);
  expect((await box.reach(job, 'review')).branch).toBe(`${job.branch}-2`);
  await project.json(['discard', job.id]);
  expect(new Set((await project.git('rev-parse', 'main', 'work', job.branch)).split('\n')).size).toBe(1);
});

test('a failing checkout filter starts no agent and leaves nothing half-made', async () => {
  const project = await Project.create(box, { '.gitattributes': '*.md filter=vault\n' });
  await project.git('config', 'filter.vault.smudge', 'false');
  await project.git('config', 'filter.vault.required', 'true');
  const job = await box.reach(await project.run([{ say: 'Hello.' }]), 'failed');
  expect(job.reason).toContain('filter vault');
  expect([
    existsSync(job.worktree),
    await project.git('branch', '--list', 'work*'),
    (await project.git('worktree', 'list')).split('\n').length,
  ]).toEqual([false, '', 1]);
});

test("an agent that switches to the person's branch has its work reviewed, and that branch stays put", async () => {
  const project = await Project.create(box);
  await project.git('branch', 'mine');
  const job = await box.reach(await project.runScript('git switch -q mine; echo x > a.txt'), 'review');
  expect([job.decisions[0].body, await project.git('rev-parse', 'mine')]).toEqual([
    expect.stringContaining('a.txt'),
    await project.git('rev-parse', 'main'),
  ]);
  expect((await box.event(job, 'notice')).text).toContain('left its worktree on the branch mine');
});

test('conflict markers that the agent left are not committed', async () => {
  const project = await Project.create(box);
  const script =
    'git switch -qc side; echo a > README.md; git commit -qam a; git switch -q -; echo b > README.md; git commit -qam b; git merge side; true';
  box.script('conflict markers are left', [{ say: 'They stay.' }]);
  expect((await box.reach(await project.runScript(script), 'failed')).reason).toContain(
    'conflict markers are left in README.md',
  );
});

test('discard keeps an unmerged commit, an edit and a new file under a recovery ref', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'committed.txt': 'c' });
  project.worktree(job).write({ 'README.md': 'edited', 'new.txt': 'n' });
  const { recoveryRef } = await project.json(['discard', job.id]);
  expect([existsSync(job.worktree), await project.git('branch', '--list', 'work/*')]).toEqual([false, '']);
  await project.git('reflog', 'expire', '--expire=now', '--all');
  await project.git('gc', '--quiet', '--prune=now');
  const contents = await Promise.all(
    ['committed.txt', 'README.md', 'new.txt'].map((file) => project.git('show', `${recoveryRef}:${file}`)),
  );
  expect([contents, await project.git('rev-parse', `${recoveryRef}^`)]).toEqual([['c', 'edited', 'n'], job.commit]);
  expect((await project.muxcrew(['retry', job.id])).stderr).toContain(`muxcrew restore ${job.id}`);
});

test("a submodule's files are there, and clean-up refuses to lose a commit made inside it", async () => {
  const library = await Project.create(box, { 'lib.txt': 'lib' });
  const project = await Project.create(box);
  await project.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.path, 'vendor');
  await project.commit({});
  const untouched = await project.reviewed({ 'a.txt': 'a' });
  expect(project.worktree(untouched).read('vendor/lib.txt')).toBe('lib');
  expect(await project.json(['merge', untouched.id])).toMatchObject({ cleanup: 'removed' });

  const job = await box.reach(
    await project.runScript('cd vendor; echo more > lib.txt; git commit -qam more'),
    'review',
  );
  expect(await project.muxcrew(['discard', job.id])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/vendor in .* has work that is nowhere else/),
  });
  expect(project.worktree(job).read('vendor/lib.txt')).toBe('more\n');
});

test('a worktree that was deleted by hand is made again from its branch', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  await box.exec('rm', ['-rf', job.worktree]);
  await project.json(['say', job.id, project.message([{ write: 'b.txt', content: 'b' }])]);
  expect((await box.decision(job, 'merge')).body).toMatch(/a\.txt[\s\S]*b\.txt/);
});

test("inside a job's worktree, commands mean its project", async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  expect((await project.worktree(job).json(['ls'])).map(({ id }) => id)).toEqual([job.id]);
});

test('a worktree whose link to the repository was replaced is refused, never made anew', async () => {
  const project = await Project.create(box);
  await project.configure('sandbox', false);
  const job = await box.reach(await project.runScript('echo x > a.txt; rm .git; git init -q'), 'failed');
  expect([job.reason, project.worktree(job).read('a.txt')]).toEqual([
    expect.stringContaining('no longer a worktree'),
    'x\n',
  ]);
});

test("a job's branch is never moved while the person has it checked out", async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  await project.worktree(job).git('switch', '--quiet', '--detach');
  await project.git('switch', '--quiet', job.branch);
  await project.commit({ 'mine.txt': 'x' });
  const mine = await project.git('rev-parse', 'HEAD');
  await project.muxcrew(['merge', job.id]);
  expect((await box.reach(job, 'failed')).reason).toContain(`checked out in ${project.path}`);
  await box.exec('rm', ['-rf', job.worktree]);
  await project.json(['retry', job.id]);
  expect((await box.reach(job, 'failed')).reason).toContain(`checked out in ${project.path}`);
  expect(await project.git('rev-parse', 'HEAD')).toBe(mine);
});

test('a job whose only output is ignored keeps its worktree until it is discarded', async () => {
  const project = await Project.create(box, { '.gitignore': 'out\n' });
  const job = await project.run([{ write: 'out/report.html', content: 'x' }], ['--wait']);
  expect([job.cleanup, job.reason]).toEqual(['kept', expect.stringMatching(/no changes[\s\S]*out\/report/)]);
  await project.json(['discard', job.id]);
  expect(existsSync(job.worktree)).toBe(false);
});

test('a branch that git will not delete is named, and its job can still be restored', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  project.worktree(job).write({ 'b.txt': 'b' });
  project.write({ '.git/packed-refs.lock': '' });
  const { stdout } = await project.muxcrew(['discard', job.id]);
  expect(stdout).toMatch(new RegExp(`packed-refs.lock[^]*git branch -D ${job.branch}`));
  rmSync(join(project.path, '.git/packed-refs.lock'));
  await project.json(['restore', job.id]);
  expect(project.worktree(job).read('b.txt')).toBe('b');
});

// The words are git's own, on a disk that was full.
test.for([
  ['work/', 'error closing file packed-refs.new: No space left on device'],
  ['recovery/', "cannot update ref: couldn't write 'recovery.lock'"],
  ['recovery/', "sha1 file 'index.lock' write error. Out of diskspace"],
])('clean-up is finished once there is room, after git says of %s: %s', async ([ref, words]) => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  const [hook, full] = ['hooks/reference-transaction', 'full'].map((name) => join(project.path, '.git', name));
  project.write({
    '.git/full': words,
    '.git/hooks/reference-transaction': `#!/bin/sh\ngrep -q ${ref} && test -f ${full} || exit 0\ncat ${full} >&2; rm ${full}; exit 1`,
  });
  chmodSync(hook, 0o755);
  expect(await project.json(['discard', job.id])).toMatchObject({ cleanup: 'removed', reason: 'discarded' });
  expect([existsSync(full), await project.git('branch', '--list', job.branch)]).toEqual([false, '']);
});

test('a branch that its agent has left is not moved until its commits are under a ref', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  const tip = await project.git('rev-parse', job.branch);
  const lock = `.git/refs/muxcrew/left/${job.id}.lock`;
  project.write({ [lock]: '' });
  await project.worktree(job).git('switch', '--quiet', '--detach', 'main');
  await project.json(['say', job.id, project.message([{ write: 'b.txt', content: 'b' }])]);
  expect((await project.json(['wait', job.id, '--until', 'failed,review'])).reason).toContain(lock);
  expect(await project.git('rev-parse', job.branch)).toBe(tip);
  rmSync(join(project.path, lock));
  await project.json(['retry', job.id]);
  await box.reach(job, 'review');
  expect(await project.git('rev-parse', `refs/muxcrew/left/${job.id}`)).toBe(tip);
});

test('.worktreeinclude gives the same copies with any line ends, and is refused by name in UTF-16', async () => {
  const project = await Project.create(box, { '.gitignore': '*.local\n' });
  project.write({ 'a.local': 'a', 'b.local': 'b', 'other.local': 'x' });
  for (const end of ['\r', '\r\n', ' \n']) {
    project.write({ '.worktreeinclude': ['\ufeff# mine', 'a.local', 'b.local', ''].join(end) });
    const worktree = project.worktree(await project.reviewed({ 'c.txt': '' }));
    expect(['a', 'b', 'other'].map((name) => worktree.read(`${name}.local`))).toEqual(['a', 'b', undefined]);
  }
  for (const start of ['\ufeff', '']) {
    project.write({ '.worktreeinclude': Buffer.from(`${start}*.local\r\n`, 'utf16le') });
    expect((await box.reach(await project.run([]), 'failed')).reason).toContain('.worktreeinclude is not UTF-8');
  }
});
