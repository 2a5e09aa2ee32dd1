import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const get = ({ id }) => box.api.call('jobs.get', { id });
const pathsSinceStart = async (project, { id }) =>
  (await project.json(['diff', id, '--since-start'])).files.map(({ path }) => path);

async function commitOn(project, branch, files) {
  const isNew = (await project.git('branch', '--list', branch)) === '';
  await project.git('switch', '--quiet', ...(isNew ? ['-c'] : []), branch);
  await project.commit(files);
  await project.git('switch', '--quiet', '-');
  return project.git('rev-parse', branch);
}

async function refusal(project, args) {
  const { exitCode, stderr } = await project.muxcrew(args);
  expect(exitCode).toBe(1);
  return stderr;
}

/** Waits until a stacked job is in review on the base. */
async function restacked(job, base = 'main') {
  await expect.poll(async () => get(job), { timeout: 30_000 }).toMatchObject({ base, state: 'review' });
  return get(job);
}

test('--from continues a branch that has diverged, and that branch moves only when asked', async () => {
  const project = await Project.create(box);
  await project.configure('check', 'test -e README.md');
  const tip = await commitOn(project, 'half', { 'a.txt': 'one\n', '.muxcrew/config.toml': 'check = "false"\n' });
  await project.commit({ 'main.txt': 'later\n' });

  const job = await project.reviewed({ 'a.txt': 'two\n', 'b.txt': 'new\n' }, ['--from', 'half']);
  expect(job).toMatchObject({ startedFrom: 'the branch half', check: { command: 'test -e README.md', passed: true } });
  expect(await project.diffOf(job)).toEqual(['.muxcrew/config.toml', 'a.txt', 'b.txt']);
  expect((await project.json(['diff', job.id, '--since-start'])).patch).toContain('-one\n+two');
  expect((await box.decision(job, 'merge')).body).toMatch(/Look closely.*\.muxcrew\/config\.toml/);

  // This one waits in the backlog while its branch moves on.
  const steps = [{ write: 'a.txt', content: 'three\n' }];
  const later = await project.run(steps, ['--from', 'half', '--backlog']);
  await commitOn(project, 'half', { 'meanwhile.txt': 'mine\n' });
  await project.json(['start', later.id]);
  await box.reach(later, 'review');
  expect(await pathsSinceStart(project, later)).toEqual(['a.txt']);
  const asked = await box.decision(later, 'merge');
  expect(asked.body).toContain('half has moved since this job began');
  await project.json(['answer', asked.id, 'into-branch']);
  await restacked(later, 'half');
  expect(await project.diffOf(later)).toEqual(['a.txt']);
  const before = await project.git('rev-parse', 'half');
  await project.json(['merge', later.id]);
  expect(await project.git('rev-parse', 'half^', 'half^^')).toBe(`${before}\n${tip}`);
  expect(await project.git('show', 'half:a.txt')).toBe('three');
  expect(project.read('a.txt')).toBeUndefined();

  await project.json(['merge', job.id]);
  expect(['a.txt', 'b.txt', 'main.txt'].map((name) => project.read(name))).toEqual(['two\n', 'new\n', 'later\n']);
  expect(await project.git('rev-parse', 'half^')).toBe(before);
});

test('--from fetches a remote branch, and what cannot be started from is refused before a job is made', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  await commitOn(colleague, 'theirs', { 'theirs.txt': 'x\n' });
  await colleague.git('push', '--quiet', 'origin', 'theirs');
  const tree = await project.git('rev-parse', 'HEAD^{tree}');
  await project.git('branch', 'alien', await project.git('commit-tree', '-m', 'Alien', tree));
  await project.git('branch', 'other');

  const run = (...flags) => refusal(project, ['run', 'x', '--engine', 'demo', ...flags]);
  expect(await run('--from', 'nope')).toContain('has no branch nope, and neither has origin');
  expect(await run('--from', 'main~1')).toContain('cannot be the name of a branch');
  expect(await run('--from', 'alien')).toContain('no commit in common');
  expect(await run('--from', 'main')).toContain('Name another with --base');
  expect(await run('--from', 'other', '--with-changes')).toContain('--from cannot go with --with-changes');
  expect(await run('--base', 'nope')).toContain('no local branch nope');
  expect(await run('--base', 'other', '--with-changes')).toContain('cannot go with --base other');
  expect(await refusal(project, ['adopt', 'other'])).toContain('nothing to adopt');
  expect(await refusal(project, ['adopt', './gone'])).toContain('There is no folder');
  expect(await box.api.call('jobs.list', { folder: project.path })).toEqual([]);

  await project.git('switch', '--quiet', '--detach');
  const job = await project.reviewed({ 'b.txt': 'b\n' }, ['--from', 'theirs', '--base', 'other']);
  expect(await project.git('branch', '--remotes', '--list', '*/theirs')).toBe('');
  await project.json(['merge', job.id]);
  expect(await project.git('diff', '--name-only', 'main', 'other')).toBe('b.txt\ntheirs.txt');
});

test.each(['squash', 'merge'])('a stacked job follows the one below onto the base, by %s', async (strategy) => {
  const project = await Project.create(box);
  await project.configure('merge_strategy', strategy);
  const first = await project.reviewed({ 'a.txt': 'one\n', '.muxcrew/config.toml': 'check = "false"\n' });
  const second = await project.reviewed({ 'a.txt': 'two\n' }, ['--base', first.id]);
  const third = await project.reviewed({ 'a.txt': 'three\n' }, ['--base', second.branch]);
  expect(third).toMatchObject({ base: second.branch, stackedOn: second.id, checkCommand: null });
  expect(await project.diffOf(second)).toEqual(['a.txt']);
  expect(await refusal(project, ['merge', second.id])).toContain(`job ${first.id}, which has to land first`);

  await project.json(['say', first.id, project.message([{ write: '.muxcrew/config.toml', content: '# none\n' }])]);
  await box.reach(first, 'review');
  await project.json(['merge', first.id]);
  for (const job of [second, third]) {
    expect(await restacked(job)).toMatchObject({ stackedOn: null, reason: 'ready to merge, unchecked' });
    expect(await project.diffOf(job)).toEqual(['a.txt']);
    await project.json(['merge', job.id]);
  }
  expect([project.read('a.txt'), project.read('.muxcrew/config.toml')]).toEqual(['three\n', '# none\n']);
});

test('a stacked job keeps only its own change when the one below is undone, and then discarded', async () => {
  const project = await Project.create(box);
  const first = await project.reviewed({ 'a.txt': 'a\n', 'undone.txt': 'u\n' });
  const second = await project.reviewed({ 'b.txt': 'b\n' }, ['--base', first.id]);
  await project.json(['undo', first.id]);
  expect(await project.diffOf(second)).toEqual(['b.txt']);
  await project.json(['discard', first.id]);
  await restacked(second);
  expect(project.worktree(second).read('a.txt')).toBeUndefined();
  await project.json(['merge', second.id]);
  expect(await project.git('ls-files')).toBe('README.md\nb.txt');
});

test('--with-changes lands over the edits that it copied, and never over a later one', async () => {
  const names = ['staged', 'unstaged', 'partly', 'deleted', 'reverted'];
  const project = await Project.create(box, {
    '.gitignore': 'ignored\n',
    ...Object.fromEntries(names.map((name) => [name, 'old\n'])),
  });
  project.write({ staged: 'mine\n', partly: 'half\n' });
  await project.git('add', 'staged', 'partly');
  project.write({ unstaged: 'mine\n', partly: 'mine\n', reverted: 'mine\n', 'new/file': 'mine\n', ignored: 'x' });
  rmSync(join(project.path, 'deleted'));
  const look = async () => [
    await project.git('status', '--porcelain'),
    await project.git('diff'),
    await project.git('diff', '--cached'),
  ];
  const atStart = await look();

  const job = await project.reviewed({ unstaged: 'agent\n', reverted: 'old\n' }, ['--with-changes']);
  expect(await look()).toEqual(atStart);
  expect(await project.diffOf(job)).toEqual(['deleted', 'new/file', 'partly', 'staged', 'unstaged']);
  expect(await pathsSinceStart(project, job)).toEqual(['reverted', 'unstaged']);

  project.write({ 'new/file': 'later\n', unrelated: 'later\n' });
  const edited = await look();
  expect(await refusal(project, ['merge', job.id])).toContain('new/file');
  expect([await look(), project.read('new/file')]).toEqual([edited, 'later\n']);

  // A later edit that is only in the index counts too.
  project.write({ 'new/file': 'mine\n', staged: 'later\n' });
  await project.git('add', 'staged');
  project.write({ staged: 'mine\n' });
  await refusal(project, ['merge', job.id]);
  expect(await project.git('show', ':staged')).toBe('later');

  await project.git('add', 'staged');
  await project.json(['merge', job.id]);
  expect(await project.git('status', '--porcelain')).toBe(' M reverted\n?? unrelated');
  expect(['unstaged', 'partly', 'new/file', 'deleted'].map((name) => project.read(name))).toEqual([
    'agent\n',
    'mine\n',
    'mine\n',
    undefined,
  ]);
});

test('adopt checks a worktree with no agent, and leaves the original as it was', async () => {
  const project = await Project.create(box, {
    '.muxcrew/config.toml': 'check = "test -e fixed || test ! -e loose.txt"\n',
  });
  const byHand = new Project(box);
  await project.git('worktree', 'add', '--quiet', '-b', 'by-hand', byHand.path);
  await byHand.commit({ 'committed.txt': 'c\n' });
  byHand.write({ 'loose.txt': 'l\n' });
  const look = () => byHand.git('status', '--porcelain=v2', '--branch');
  const before = await look();

  // No agent CLI is installed here.
  const job = await byHand.json(['adopt', '.']);
  expect(job).toMatchObject({ project: project.path, base: 'main' });
  const question = await box.decision(job, 'trust');
  await project.json(['approve', question.id]);
  expect((await box.reach(job, 'failed')).check.command).toContain('test -e fixed');
  await project.json(['retry', job.id]);
  const failed = await box.reach(job, 'failed');
  expect(failed.runs.filter(({ engine }) => engine)).toEqual([]);

  await project.json(['edit', job.id, '--engine', 'demo']);
  await project.json(['say', job.id, project.message([{ write: 'fixed', content: '' }])]);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['committed.txt', 'fixed', 'loose.txt']);
  await project.json(['merge', job.id]);

  await commitOn(project, 'plain', { 'plain.txt': 'p\n' });
  const second = await box.reach(await project.json(['adopt', 'plain']), 'review');
  expect(second.runs.map(({ purpose }) => purpose)).toEqual(['check']);
  await project.json(['discard', second.id]);
  await expect.poll(() => existsSync(second.worktree) || existsSync(job.worktree), { timeout: 30_000 }).toBe(false);
  await project.json(['gc']);
  expect([await look(), byHand.read('loose.txt'), project.read('loose.txt')]).toEqual([before, 'l\n', 'l\n']);
  expect(await project.git('show', 'plain:plain.txt')).toBe('p');
});

test("a colleague's branch runs nothing outside the sandbox, lends its name to no job, and brings none of the base", async () => {
  const { project, colleague } = await Project.withUpstream(box);
  await colleague.publish({ 'filter.sh': '#!/bin/sh\ncat\n' });
  await project.git('pull', '--quiet');
  await project.git('config', 'filter.own.smudge', 'sh ./filter.sh');
  await project.json(['project', 'add']);
  await project.configure('branch_pattern', '{title}');
  await colleague.publish({ 'later.txt': 'on main\n' });
  const mark = join(box.home.root, 'mark');
  await colleague.git('switch', '--quiet', '-c', 'theirs');
  await colleague.commit({
    'filter.sh': `#!/bin/sh\ntouch ${mark}; cat\n`,
    '.gitattributes': 'z.txt filter=own\n',
    '.gitmodules': '[submodule "itself"]\npath = .\n',
    'z.txt': 'z\n',
  });
  await colleague.git('push', '--quiet', 'origin', 'theirs');
  await project.configure('check', 'true');
  const job = await project.reviewed({ 'mine.txt': '' }, ['--from', 'theirs', '--title', 'theirs']);
  expect(await project.diffOf(job)).toEqual(['.gitattributes', '.gitmodules', 'filter.sh', 'mine.txt', 'z.txt']);
  expect([existsSync(mark), job.branch === 'theirs']).toEqual([false, false]);
  expect(await refusal(project, ['run', 'More', '--engine', 'demo', '--from', 'origin/main'])).toContain('Pull it');
});
