import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { outsideDatabase } from '../support/outside-database.ts';
import { Project } from '../support/project.ts';
import { eventually, Sandbox } from '../support/sandbox.ts';

function fresh(options) {
  const box = new Sandbox(options);
  onTestFinished(() => box.close());
  return box;
}

const stateOf = async (box) => [await box.json(['ls', '--all']), (await box.json(['spend', '--all'])).total];

test('a backup made while an agent waits restores in another home, where the work goes on', async () => {
  const old = fresh();
  const project = await Project.create(old);
  await old.json(['config', 'set', 'max_concurrent', '7']);
  symlinkSync('/somewhere/dotfiles/agents', join(old.home.root, '@linked'));
  const notes = join(old.root, 'notes.txt');
  writeFileSync(notes, 'attached');
  const reviewed = await project.reviewed({ 'a.txt': 'a' }, ['--attach', notes]);
  const waiting = await project.run([{ run: 'touch b.txt' }], ['--mode', 'auto-edit']);
  await old.decision(waiting);
  const { file } = await old.json(['backup', old.root]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await old.muxcrew(['restore', file, '--yes'])).stderr).toContain('Agents are at work');
  const [events, spend] = [await old.events(reviewed), (await stateOf(old))[1]];

  const box = fresh({ homeName: 'a "new" one' });
  expect((await box.muxcrew(['restore', file])).stderr).toContain('is still at work on this machine');
  await old.json(['down']);
  expect((await box.muxcrew(['restore', file])).stderr).toContain('is still at work on this machine');
  await old.json(['down', '--all']);
  expect(await box.json(['restore', file])).toMatchObject({ previous: null });
  await old.exec('rm', ['-r', old.home.root]);
  expect(await box.json(['config', 'get', 'max_concurrent'])).toBe(7);
  expect(readlinkSync(join(box.home.root, '@linked'))).toBe('/somewhere/dotfiles/agents');
  expect(await box.events(reviewed)).toEqual(events);
  const [{ attachments }] = await box.query(`select attachments from conversations where id = '${reviewed.id}'`);
  expect(readFileSync(JSON.parse(attachments)[0].path, 'utf8')).toBe('attached');
  await box.reach(waiting, 'failed');
  expect((await stateOf(box))[1]).toEqual(spend);

  const moved = new Project(box, project.path);
  await moved.json(['merge', reviewed.id]);
  expect(moved.read('a.txt')).toBe('a');
  await moved.json(['say', waiting.id, moved.message([{ write: 'c.txt', content: 'c' }])]);
  const again = await eventually(async () => {
    const job = await moved.json(['show', waiting.id]);
    return ['review', 'failed'].includes(job.state) && job;
  });
  expect(again).toMatchObject({ state: 'review', worktree: expect.stringContaining(box.home.root) });
});

test('a restore is the way past a data folder of another major version, which stays as it is', async () => {
  const box = fresh();
  await (await Project.create(box)).reviewed({ 'a.txt': 'a' });
  const before = await stateOf(box);
  const { file } = await box.json(['backup', 'crew.tar.gz']);
  expect((await box.muxcrew(['backup', file])).stderr).toContain('exists already');
  await box.json(['down', '--all']);
  writeFileSync(join(box.home.postgres, 'PG_VERSION'), '9\n');
  expect((await box.muxcrew(['ls'])).stderr).toMatch(/made by Postgres 9[\s\S]*muxcrew backup[\s\S]*muxcrew restore/);

  expect((await box.muxcrew(['restore', file])).stderr).toContain('Add --yes');
  const { previous } = await box.json(['restore', file, '--yes']);
  expect(readFileSync(join(previous, 'postgres', 'PG_VERSION'), 'utf8')).toBe('9\n');
  expect(await stateOf(box)).toEqual(before);
  expect(existsSync(before[0][0].worktree)).toBe(true);
});

test('a file that is no whole backup changes nothing', async () => {
  const box = fresh();
  await (await Project.create(box)).reviewed({ 'a.txt': 'a' });
  const before = await stateOf(box);
  const whole = readFileSync((await box.json(['backup'])).file);
  const { pid } = await box.json(['status']);
  for (const content of ['', 'some text', whole.subarray(0, whole.length / 2)]) {
    writeFileSync(join(box.root, 'bad.tar.gz'), content);
    expect((await box.muxcrew(['restore', 'bad.tar.gz', '-y'])).stderr).toContain('is not a whole muxcrew backup');
  }
  expect((await box.json(['status'])).pid).toBe(pid);
  expect(readdirSync(box.home.root).filter((name) => /restore|backup|dump/.test(name))).toEqual([]);
  expect(await stateOf(box)).toEqual(before);
});

test('an outside database is backed up, and restored only into an empty one', async () => {
  const server = fresh();
  const outside = async (name) => fresh({ env: { MUXCREW_DATABASE_URL: await outsideDatabase(server, name) } });
  const [first, second] = [await outside('first'), await outside('second')];
  const job = await (await Project.create(first)).reviewed({ 'a.txt': 'a' });
  const { file } = await first.json(['backup']);
  expect((await first.muxcrew(['restore', file, '-y'])).stderr).toContain('has tables, and is untouched');
  expect((await first.json(['status'])).running).toBe(true);
  await first.json(['down', '--all']);
  await second.json(['restore', file]);
  expect(await second.json(['show', job.id])).toMatchObject({ state: 'review' });
});

test('files that grow, come and go do not fail a backup', async () => {
  const box = fresh();
  await box.json(['up']);
  mkdirSync(box.home.pluginData, { recursive: true });
  const churn = 'while :; do echo line >> growing; touch a b c d; rm a b c d; done';
  const writer = execa('sh', ['-c', churn], { cwd: box.home.pluginData, reject: false });
  onTestFinished(() => writer.kill() && writer);
  for (const name of ['1.tgz', '2.tgz', '3.tgz']) await box.json(['backup', name]);
  expect((await execa('tar', ['-xOf', join(box.root, '3.tgz'), './plugin-data/growing'])).stdout).toMatch(
    /^line\nline/,
  );
});

test('work that was done since the backup is taken up, or else named', async () => {
  const box = fresh();
  const project = await Project.create(box);
  const early = await project.run([{ write: 'a.txt', content: 'a' }], ['--backlog']);
  const { file } = await box.json(['backup']);
  await box.reach(await project.json(['start', early.id]), 'review');
  const late = await project.reviewed({ 'b.txt': 'b' });
  await box.json(['down', '--all']);

  expect((await box.json(['restore', file, '-y'])).unknownWorktrees).toEqual([late.worktree]);
  await box.reach(await project.json(['start', early.id]), 'review');
  expect((await project.muxcrew(['diff', early.id])).stdout).toContain('a.txt');
  await project.json(['merge', early.id]);
  await box.event(early, 'job.cleaned');
  expect(existsSync(early.worktree)).toBe(false);
});

test("the service's database is every command's, so a restore fills the one that the daemon opens", async () => {
  const [first, second] = [fresh(), fresh()];
  const job = await (await Project.create(first)).reviewed({ 'a.txt': 'a' });
  const { file } = await first.json(['backup']);
  const MUXCREW_DATABASE_URL = await outsideDatabase(fresh(), 'served');
  await first.json(['down', '--all']);
  mkdirSync(second.home.root, { mode: 0o700 });
  writeFileSync(second.home.serviceEnvironment, JSON.stringify({ MUXCREW_DATABASE_URL }));
  await second.json(['restore', file]);
  expect(await second.json(['show', job.id])).toMatchObject({ state: 'review' });
  expect(existsSync(second.home.postgres)).toBe(false);
});

test('what is linked into the dotfiles is in the backup, and the link outlasts a change and a restore', async () => {
  const [old, other] = [fresh(), fresh()];
  const dotfiles = new Project(old);
  dotfiles.write({ 'config.toml': 'max_concurrent = 4\n', 'skills/tidy/SKILL.md': 'Tidy up.' });
  await old.json(['up']);
  for (const name of ['config.toml', 'skills']) symlinkSync(join(dotfiles.path, name), join(old.home.root, name));
  await old.json(['config', 'set', 'max_concurrent', '9']);
  const { file } = await old.json(['backup', old.root]);
  await old.json(['restore', file, '--yes']);
  expect([readlinkSync(old.home.config), dotfiles.read('config.toml')]).toEqual([
    join(dotfiles.path, 'config.toml'),
    'max_concurrent = 9\n',
  ]);
  await old.json(['down', '--all']);
  await old.exec('rm', ['-r', dotfiles.path]);
  await other.json(['restore', file]);
  expect([
    await other.json(['config', 'get', 'max_concurrent']),
    readFileSync(join(other.home.root, 'skills/tidy/SKILL.md'), 'utf8'),
  ]).toEqual([9, 'Tidy up.']);
});

test('an outside database knows its home, and refuses another by name while that one is down', async () => {
  const env = { MUXCREW_DATABASE_URL: await outsideDatabase(fresh(), 'owned') };
  const [first, second] = [fresh({ env }), fresh({ env })];
  await (await Project.create(first)).run([], ['--backlog']);
  await first.json(['down']);
  const refusal = { exitCode: 1, stderr: expect.stringContaining(`belongs to the muxcrew home ${first.home.root}`) };
  expect(await second.muxcrew(['up'])).toMatchObject(refusal);
  // As 0.1.0 left it.
  await first.query('delete from owner');
  expect(await second.muxcrew(['up'])).toMatchObject(refusal);
  expect(await first.json(['ls', '--all'])).toHaveLength(1);
});
