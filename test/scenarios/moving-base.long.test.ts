import { once } from 'node:events';
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { editorThat, openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { eventually, readWhenWritten, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const subjects = (project) => project.git('log', '--format=%s', 'main');
const standingOf = (project) => eventually(async () => (await box.api.call('bases.list', { folder: project.path }))[0]);

test('after git pull --rebase the diff is the change alone, the approval holds, and a landed job can be reverted', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  const landed = await project.json(['merge', (await project.reviewed({ 'mine.txt': 'x' })).id]);
  const job = await project.reviewed({ 'a.txt': 'a' });
  await colleague.publish({ 'theirs.txt': 'x' });
  await project.git('pull', '--quiet', '--rebase');
  expect(await project.diffOf(job)).toEqual(['a.txt']);
  await project.json(['approve', job.decisions[0].id]);
  await box.reach(job, 'done');
  expect(await project.git('show', '--name-only', '--format=')).toBe('a.txt');
  await project.json(['revert', landed.id]);
  expect(project.read('mine.txt')).toBeUndefined();
});

test.for(['squash', 'merge'])(
  'a commit that the person dropped from the base does not come back by %s',
  async (strategy) => {
    const project = await Project.create(box);
    await project.configure('merge_strategy', strategy);
    project.write({ 'dropped.txt': 'x' });
    await project.git('add', '.');
    await project.git('commit', '--quiet', '-m', 'Dropped');
    const job = await project.reviewed({ 'a.txt': 'a' }, ['--check', 'true']);
    await project.git('reset', '--quiet', '--hard', 'HEAD^');
    await project.json(['say', job.id, project.message([{ write: 'b.txt', content: 'b' }])]);
    await box.reach(job, 'review');
    expect(await project.diffOf(job)).toEqual(['a.txt', 'b.txt']);
    await project.json(['merge', job.id]);
    expect([await project.git('ls-files'), await subjects(project)]).toEqual([
      'README.md\na.txt\nb.txt',
      expect.not.stringContaining('Dropped'),
    ]);
  },
);

test('a job that builds on a commit which was amended since is seen to conflict, and its agent resolves that', async () => {
  const project = await Project.create(box);
  await project.commit({ 'a.txt': 'old\n', 'dropped.txt': '' });
  const job = await project.reviewed({ 'a.txt': 'old, and more\n' });
  await project.git('rm', '--quiet', 'dropped.txt');
  project.write({ 'a.txt': 'new\n' });
  await project.git('commit', '--quiet', '--all', '--amend', '--no-edit');
  expect((await project.json(['radar']))[0].conflicts).toEqual([{ jobId: null, files: ['a.txt'] }]);
  box.script('Resolve its conflicts', [{ write: 'a.txt', content: 'new, and more\n' }]);
  await project.json(['resolve', job.id]);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  expect([project.read('a.txt'), project.read('dropped.txt')]).toEqual(['new, and more\n', undefined]);
});

test('jobs follow a base that is renamed, even twice', async () => {
  const project = await Project.create(box);
  const [job, later] = [
    await project.reviewed({ 'a.txt': 'a' }),
    await project.run([{ write: 'b.txt', content: 'b' }], ['--backlog']),
  ];
  await project.git('branch', '-m', 'main', 'old/trunk');
  await project.git('branch', '-m', 'trunk');
  expect(await project.json(['merge', job.id])).toMatchObject({
    base: 'trunk',
    reason: expect.stringContaining('merged into trunk'),
  });
  await project.json(['start', later.id]);
  expect((await box.decision(later, 'merge')).title).toContain('Merge into trunk');
});

test.for(['switch -qc trunk', 'branch -c main trunk'])(
  'a job follows a base that was copied by git %s and then deleted',
  async (copy) => {
    const project = await Project.create(box);
    const job = await project.reviewed({ 'a.txt': 'a' });
    for (const line of [copy, 'switch -q trunk', 'branch -qD main']) await project.git(...line.split(' '));
    expect(await project.json(['merge', job.id])).toMatchObject({ base: 'trunk', state: 'done' });
  },
);

test('a base that is behind shows on the board and the card, and one command each updates and pushes it', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  const tracking = await project.git('rev-parse', 'origin/main');
  await colleague.publish({ 'theirs.txt': 'x' });
  await project.commit({ 'mine.txt': 'x' });
  const job = await project.reviewed({ 'a.txt': 'a' });
  expect(await standingOf(project)).toMatchObject({ branch: 'main', upstream: 'origin/main', ahead: 1, behind: 1 });
  const told = 'main is 1 commit ahead of and 1 behind origin/main';
  expect([(await project.muxcrew(['ls'])).stdout, (await box.decision(job, 'merge')).warnings]).toEqual([
    expect.stringContaining(told),
    [`${told}.`],
  ]);
  // The person's --force-with-lease still protects what they have not seen.
  expect(await project.git('rev-parse', 'origin/main')).toBe(tracking);

  expect((await project.muxcrew(['base', 'push'])).stderr).toContain('muxcrew base update');
  project.write({ 'README.md': 'my edit', 'theirs.txt': 'in the way' });
  expect((await project.muxcrew(['base', 'update'])).stderr).toMatch(/in the way, and is untouched[\s\S]*theirs\.txt/);
  await box.exec('rm', ['theirs.txt'], { cwd: project.path });
  expect(await project.json(['base', 'update'])).toEqual({ outcome: 'main was rebased on origin/main.' });
  await project.json(['merge', job.id]);
  await project.json(['base', 'push']);
  await colleague.git('pull', '--quiet');
  expect([await colleague.git('ls-files'), project.read('README.md')]).toEqual([
    'README.md\na.txt\nmine.txt\ntheirs.txt',
    'my edit',
  ]);
  expect(await project.json(['base', 'show'])).toMatchObject({ ahead: 0, behind: 0 });
});

test('an upstream that is taken away or given while a job is open is noticed', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  await colleague.publish({ 'theirs.txt': 'x' });
  const job = await project.reviewed({ 'a.txt': 'a' });
  const warnings = async () => (await box.decision(job, 'merge')).warnings;
  await expect.poll(warnings).toEqual(['main is 1 commit behind origin/main.']);
  await project.git('branch', '--unset-upstream');
  await expect.poll(warnings).toEqual([]);
  await project.git('branch', '--set-upstream-to', 'origin/main');
  await expect.poll(warnings).toHaveLength(1);
});

test('an update that conflicts changes nothing, and a branch that follows another is not pushed to it', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  await colleague.publish({ 'README.md': 'theirs' });
  await project.commit({ 'README.md': 'mine' });
  const before = await project.git('rev-parse', 'main');
  expect((await project.muxcrew(['base', 'update'])).stderr).toContain('conflict in README.md');
  expect([await project.git('rev-parse', 'main'), await project.git('status', '--porcelain')]).toEqual([before, '']);
  await project.git('switch', '--quiet', '--create', 'feature', 'origin/main');
  expect((await project.muxcrew(['base', 'push'])).stderr).toContain('which is another branch');
});

test('a remote that wants a password gets no prompt, and one that never answers delays nothing', async () => {
  const [asked, requests] = [box.path(), []];
  const server = createServer((request, response) => {
    requests.push(request.url);
    if (request.url.startsWith('/locked')) response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const env = { GIT_ASKPASS: editorThat(box, `touch ${asked}`), SSH_ASKPASS: editorThat(box, `touch ${asked}`) };
  const [locked, silent] = [(await Project.withUpstream(box)).project, (await Project.withUpstream(box)).project];
  await locked.git('remote', 'set-url', 'origin', `http://127.0.0.1:${server.address().port}/locked`);
  await silent.git('remote', 'set-url', 'origin', `http://127.0.0.1:${server.address().port}/silent`);
  await locked.run([{ write: 'a.txt', content: 'a' }], [], { env });
  const job = await silent.reviewed({ 'a.txt': 'a' });
  expect([(await standingOf(locked)).fault, existsSync(asked)]).toEqual([
    expect.stringContaining('prompts disabled'),
    false,
  ]);
  await eventually(() => requests.some((url) => url.startsWith('/silent')));
  await silent.json(['merge', job.id]);
  await silent.reviewed({ 'b.txt': 'b' });
});

test('the dashboard shows the base, updates it, edits the commit message and pushes', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  await colleague.publish({ 'theirs.txt': 'x' });
  const job = await project.reviewed({ 'a.txt': 'a' });
  const dashboard = await openDashboard(box, project, {
    env: { EDITOR: editorThat(box, 'echo My words > "$1"') },
    columns: 120,
    rows: 40,
  });
  await dashboard.shows('main is 1 commit behind origin/main  B update');
  await dashboard.press('B');
  await dashboard.shows('main was fast-forwarded');
  await dashboard.press('M');
  await dashboard.answer('e');
  await dashboard.shows('My words');
  await dashboard.answer('y');
  await box.reach(job, 'done');
  await dashboard.shows('main is 1 commit ahead of origin/main  ^ push');
  await dashboard.press('^');
  await dashboard.shows('Push main?');
  await dashboard.press('Enter');
  await dashboard.shows('main was pushed');
  expect(await project.git('log', '-1', '--format=%s', 'origin/main')).toBe('My words');
});

test('a job made from a linked worktree goes on when that is removed', async () => {
  const [main, linked] = [await Project.create(box), new Project(box)];
  await main.git('worktree', 'add', '--quiet', '-b', 'side', linked.path);
  await linked.configure('check', 'test -f b.txt');
  const job = await linked.run(
    [
      { write: 'a.txt', content: 'a' },
      { write: 'b.txt', content: 'b' },
    ],
    ['--backlog'],
  );
  await main.git('worktree', 'remove', linked.path);
  await main.json(['start', job.id]);
  await box.reach(job, 'review');
  expect(await main.json(['merge', job.id])).toMatchObject({ checkCommand: 'test -f b.txt', cleanup: 'removed' });
  expect(await main.git('show', 'side:a.txt')).toBe('a');
});

test('a repository that is moved is known again by its worktrees, with its settings', async () => {
  const project = await Project.create(box);
  await project.configure('check', 'test -f README.md');
  const job = await project.reviewed({ 'a.txt': 'a' });
  const place = box.path('moved');
  renameSync(project.path, place);
  const moved = new Project(box, place);
  expect((await box.muxcrew(['merge', job.id])).stderr).toContain(`muxcrew project move ${project.path}`);
  expect((await moved.json(['ls'])).map(({ id }) => id)).toEqual([job.id]);
  await moved.json(['say', job.id, moved.message([{ write: 'b.txt', content: 'b' }])]);
  await box.reach(job, 'review');
  expect(await moved.json(['merge', job.id])).toMatchObject({
    project: place,
    checkCommand: 'test -f README.md',
    cleanup: 'removed',
  });
  expect(moved.read('b.txt')).toBe('b');
});

test.for([false, true])(
  'project move finds one with no worktree, also if its new folder has had jobs: %s',
  async (isUsed) => {
    const project = await Project.create(box);
    const job = await project.run([{ write: 'a.txt', content: 'a' }], ['--backlog']);
    const place = box.path('moved');
    renameSync(project.path, place);
    const moved = new Project(box, place);
    if (isUsed) await moved.reviewed({ 'b.txt': 'b' });
    await moved.json(['project', 'move', project.path]);
    await moved.json(['start', job.id]);
    await box.reach(job, 'review');
    await moved.json(['merge', job.id]);
    expect(moved.read('a.txt')).toBe('a');
  },
);

test.for(['merge -q --no-edit', 'rebase -q'])(
  'a commit that the agent took in by git %s, and the person then dropped, does not land',
  async (how) => {
    const project = await Project.create(box);
    const [started, moved, merged, dropped] = [1, 2, 3, 4].map(() => box.path());
    const job = await project.runScript(
      `touch a; git add a; git commit -qm a; echo in > ${started}; ${shellWaitFor(moved)}; git ${how} main; echo in > ${merged}; ${shellWaitFor(dropped)}`,
    );
    await readWhenWritten(started);
    await project.commit({ dropped: '' });
    writeFileSync(moved, '');
    await readWhenWritten(merged);
    await project.git('reset', '--quiet', '--hard', 'HEAD^');
    writeFileSync(dropped, '');
    await box.reach(job, 'review');
    await project.json(['merge', job.id]);
    expect(await project.git('ls-files')).toBe('README.md\na');
  },
);

test("a base's distance from its upstream is still followed after its repository has moved", async () => {
  const { project } = await Project.withUpstream(box);
  await project.reviewed({ 'a.txt': 'a' });
  await standingOf(project);
  const place = box.path('moved');
  renameSync(project.path, place);
  const moved = new Project(box, place);
  await moved.json(['ls']);
  for (const ahead of [1, 2]) {
    await moved.json(['merge', (await moved.reviewed({ [`${ahead}.txt`]: '' })).id]);
    await expect.poll(() => standingOf(moved)).toMatchObject({ ahead });
  }
});

test('a job does not follow a rename from before its time', async () => {
  const project = await Project.create(box, {}, { branch: 'wip' });
  await box.exec('git', ['branch', '-m', 'release'], {
    cwd: project.path,
    env: { GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z' },
  });
  await project.git('switch', '--quiet', '--create', 'wip');
  const job = await project.reviewed({ 'a.txt': 'a' });
  await project.git('switch', '--quiet', 'release');
  await project.git('branch', '-D', 'wip');
  expect((await project.muxcrew(['merge', job.id])).stderr).toContain('wip no longer exists');
});
