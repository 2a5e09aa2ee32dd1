import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('a plain folder is refused, until project add has shown and committed its files', async () => {
  // Some sandboxes leave an empty .git folder behind, which is no repository.
  const above = new Project(box, join(box.path(), '.git'));
  const folder = new Project(box, join(above.path, '..', 'plain'));
  folder.write({ 'notes.txt': 'x', '.env': 'SECRET=1', '.gitignore': 'out\n', out: 'x' });
  expect((await folder.muxcrew(['run', 'x', '--engine', 'demo'])).stderr).toContain('muxcrew project add');
  const preview = await folder.muxcrew(['project', 'add']);
  expect(preview).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/3 files:\n! \.env.*secrets\n {2}\.gitignore\n {2}notes\.txt/),
  });
  expect(existsSync(join(folder.path, '.git'))).toBe(false);

  folder.write({ '.gitignore': 'out\n.env\n' });
  await folder.json(['project', 'add', '--yes']);
  expect(await folder.git('ls-files')).toBe('.gitignore\nnotes.txt');
  await folder.reviewed({ 'a.txt': 'a' });
});

test('a repository with no commit, or a detached HEAD, is refused with the fix', async () => {
  const project = new Project(box);
  await project.git('init', '--quiet');
  project.write({ 'a.txt': 'a' });
  const refusal = async () => (await project.muxcrew(['run', 'x', '--engine', 'demo'])).stderr;
  expect(await refusal()).toMatch(/no commit yet.*muxcrew project add/);
  await project.json(['project', 'add', '--yes']);
  await project.git('switch', '--quiet', '--detach');
  expect(await refusal()).toMatch(/detached.*git switch/);
  expect(await project.json(['ls'])).toEqual([]);
});

test('a folder inside a repository can be added as edits in place: labelled, unreviewed, never full-auto', async () => {
  const outer = await Project.create(box);
  const folder = new Project(box, join(outer.path, 'notes'));
  expect((await folder.muxcrew(['project', 'add', '--yes'])).stderr).toMatch(
    /lies inside the repository[\s\S]*--in-place/,
  );
  await folder.json(['project', 'add', '--in-place']);
  const job = await folder.run([{ write: 'a.txt', content: 'a' }], ['--wait', '--check', 'test -f a.txt']);
  expect([job.state, job.inPlace, job.worktree, job.check.passed, folder.read('a.txt')]).toEqual([
    'done',
    true,
    null,
    true,
    'a',
  ]);
  for (const command of [['ls'], ['show', job.id], ['project', 'ls']])
    expect((await folder.muxcrew(command)).stdout).toContain('edits in place');
  await folder.configure('allow_full_auto', true);
  expect((await folder.muxcrew(['run', 'x', '--engine', 'demo', '--mode', 'full-auto'])).stderr).toContain(
    'full-auto is refused',
  );
  expect((await outer.reviewed({ 'b.txt': 'b' })).inPlace).toBe(false);
});

test('ls and inbox show the project of the current folder, from any depth', async () => {
  const [one, two] = [await Project.create(box, { 'deep/er/a.txt': 'a' }), await Project.create(box)];
  const [mine, other] = [await one.reviewed({ 'b.txt': 'b' }), await two.reviewed({ 'b.txt': 'b' })];
  const cwd = join(one.path, 'deep/er');
  expect([
    (await box.json(['ls'], { cwd })).map(({ id }) => id),
    (await box.json(['inbox'], { cwd })).map(({ jobId }) => jobId),
  ]).toEqual([[mine.id], [mine.id]]);
  expect((await one.muxcrew(['inbox'])).stdout).toMatch(/\d+ more in other projects/);
  expect((await one.json(['ls', '--all'])).map(({ id }) => id)).toContain(other.id);
});

describe("a repository's own settings", () => {
  const configWith = (marker) => ({ '.muxcrew/config.toml': `setup = "touch ${marker}"\nallow = ["touch *"]\n` });

  test('are inert until trusted, in one decision, and a change asks again', async () => {
    const marker = box.path();
    const project = await Project.create(box, configWith(marker));
    const jobs = [await project.run([{ run: 'touch a.txt' }]), await project.run([{ run: 'touch b.txt' }])];
    const inbox = await project.json(['inbox']);
    expect([inbox.map(({ kind }) => kind), inbox[0].body, jobs[1].state, existsSync(marker)]).toEqual([
      ['trust'],
      expect.stringContaining(marker),
      'waiting',
      false,
    ]);
    await project.json(['approve', inbox[0].id]);
    for (const job of jobs) await box.reach(job, 'review');
    expect(existsSync(marker)).toBe(true);

    project.write(configWith('uncommitted'));
    expect((await project.reviewed({ 'c.txt': 'c' })).setupCommand).toBe(`touch ${marker}`);
    await project.commit({});
    const held = await project.run([]);
    expect((await box.decision(held, 'trust')).body).toContain('uncommitted');
    await project.json(['cancel', held.id]);
    expect((await project.json(['inbox'])).map(({ kind }) => kind)).not.toContain('trust');
  });

  test('stay inert when declined', async () => {
    const marker = box.path();
    const project = await Project.create(box, configWith(marker));
    const job = await project.run([{ run: 'touch a.txt' }]);
    await project.json(['deny', (await box.decision(job, 'trust')).id]);
    expect([(await box.decision(job)).body, existsSync(marker)]).toEqual(['touch a.txt', false]);
    await project.json(['project', 'distrust']);
    await box.decision(await project.run([]), 'trust');
  });

  test("cannot be rewritten by the agent's own worktree", async () => {
    const project = await Project.create(box, { '.muxcrew/config.toml': 'merge_strategy = "merge"\n' });
    const job = await project.reviewed({ '.muxcrew/config.toml': 'merge_on_done = true\ncheck = "touch x"\n' });
    expect([job.checkCommand, job.decisions[0].body]).toEqual([
      null,
      expect.stringContaining('! .muxcrew/config.toml'),
    ]);
  });
});

test.for([
  ['when told', (from) => ['project', 'move', from]],
  ['by itself', () => ['ls']],
])('a repository is followed %s, though a git under way has made its old folder again', async ([, command]) => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  const [from, to] = [project.path, box.path('moved')];
  renameSync(from, to);
  mkdirSync(join(from, '.git', 'refs', 'heads'), { recursive: true });
  project.path = to;
  await project.json(command(from));
  expect(await project.json(['merge', job.id])).toMatchObject({ state: 'done', project: to });
});

test('a worktree that could not be removed while its repository was away goes once that is found', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  const [from, to] = [project.path, box.path('moved')];
  renameSync(from, to);
  await box.api.call('jobs.discard', { id: job.id });
  expect((await box.event(job, 'job.cleaned')).obstacle).toContain('is gone');
  project.path = to;
  await project.json(['project', 'move', from]);
  await expect
    .poll(() => project.json(['show', job.id]), { timeout: 15_000 })
    .toMatchObject({ cleanup: 'removed', reason: 'discarded' });
  expect(existsSync(job.worktree)).toBe(false);
});
