import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const spending = (usd) => ({ use: { inputTokens: 1, usd } });
const get = ({ id }) => box.api.call('jobs.get', { id });

test('a fork of a job at work has its commits and files in every repository, and the two go on apart', async () => {
  const folder = box.path('code');
  const [app, lib] = [
    await Project.create(box, {}, { path: join(folder, 'app') }),
    await Project.create(box, {}, { path: join(folder, 'lib') }),
  ];
  const steps = [
    spending(0.5),
    { write: 'kept.txt', content: 'a\n' },
    { write: '../lib/open.txt', content: 'b\n' },
    { run: 'touch late.txt' },
  ];
  const job = await app.run(steps, ['--also', '../lib']);
  const asked = await box.decision(job);
  await app.worktree(job).commit({});
  app.worktree(job).write({ 'open.txt': 'c\n' });
  await lib.git('switch', '--quiet', '--create', 'elsewhere');

  const fork = await app.json(['fork', job.id]);
  expect(fork).toMatchObject({ state: 'waiting', runs: [], reason: expect.stringMatching(/^it is a fork of job/) });
  expect(fork.repositories.map(({ base }) => base)).toEqual(['main', 'main']);
  expect(await app.diffOf(fork)).toEqual(['kept.txt', 'open.txt', '../lib/open.txt']);
  expect(await app.worktree(fork).git('status', '--porcelain')).toBe('?? open.txt');
  expect(await app.worktree(fork).git('rev-parse', 'HEAD')).toBe(await app.worktree(job).git('rev-parse', 'HEAD'));
  expect((await box.decision(fork, 'paused')).options.map(({ id }) => id)).toContain('hand-in');

  await app.json(['say', fork.id, app.message([spending(0.25), { write: 'own.txt', content: 'd\n' }])]);
  await app.json(['approve', asked.id]);
  const [first, second] = [await box.reach(job, 'review'), await box.reach(fork, 'review')];
  expect(await app.diffOf(job)).toEqual(['kept.txt', 'late.txt', 'open.txt', '../lib/open.txt']);
  expect(await app.diffOf(fork)).toEqual(['kept.txt', 'open.txt', 'own.txt', '../lib/open.txt']);
  expect([first.spend.usd, second.spend.usd]).toEqual([0.5, 0.25]);

  await app.json(['discard', job.id]);
  await expect.poll(async () => (await get(job)).cleanup).toBe('removed');
  expect(await app.diffOf(await app.json(['fork', job.id]))).toContain('late.txt');

  await app.json(['merge', fork.id]);
  await box.reach(fork, 'done');
  const later = await app.json(['fork', fork.id, app.message([{ write: 'more.txt', content: 'e\n' }])]);
  await box.reach(later, 'review');
  expect([await app.diffOf(later), app.worktree(later).read('own.txt')]).toEqual([['more.txt'], 'd\n']);
});

test("a fork of a job that began with the checkout's changes is not refused over them", async () => {
  const project = await Project.create(box);
  project.write({ 'README.md': 'begun\n' });
  const job = await project.reviewed({ 'README.md': 'begun\nand more\n' }, ['--with-changes']);
  const fork = await project.json(['fork', job.id, project.message([{ write: 'b.txt', content: 'b\n' }])]);
  await box.reach(fork, 'review');
  await project.json(['merge', fork.id]);
  await box.reach(fork, 'done');
  expect([project.read('README.md'), await project.git('status', '--porcelain')]).toEqual(['begun\nand more\n', '']);
});

test('what cannot be forked or resumed is refused, and nothing is made', async () => {
  const project = await Project.create(box);
  const job = await project.run([], ['--backlog']);
  const chat = await box.api.call('threads.start', {
    kind: 'chat',
    folder: project.path,
    engine: 'demo',
    text: project.message([{ say: 'Hello.' }]),
  });
  const plain = new Project(box);
  await plain.json(['project', 'add', '--in-place']);
  const inPlace = await plain.run([], ['--backlog']);
  for (const [where, args, words] of [
    [project, ['fork', chat.id], /kind chat/],
    [project, ['fork', job.id, '--engine', 'codex'], /Codex is not installed/],
    [plain, ['fork', inPlace.id], /edits in place/],
    [plain, ['run', '--resume'], /edited in place/],
    [project, ['run', '--resume', 'abcd'], /No conversation "abcd"/],
    [project, ['run', '--resume', '../x'], /conversation's id/],
    [project, ['run', '--resume', 'abcd', '--engine', 'demo'], /demo agent cannot resume/],
    [project, ['run', '--resume', 'abcd', '--team', 'a'], /cannot be used with/],
    [project, ['run', '--resume', 'add a test'], /No job was made/],
  ]) {
    const { exitCode, stderr } = await where.muxcrew(args);
    expect([args, exitCode > 0, stderr]).toEqual([args, true, expect.stringMatching(words)]);
  }
  expect(await project.json(['run', '--resume'])).toEqual([]);
  expect(await box.api.call('jobs.list', { folder: project.path })).toHaveLength(1);
  expect(existsSync(job.worktree)).toBe(false);
});
