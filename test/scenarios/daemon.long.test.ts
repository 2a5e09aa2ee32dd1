import { once } from 'node:events';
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
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { outsideDatabase } from '../support/outside-database.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive, kill, Sandbox } from '../support/sandbox.ts';
import { openTerminal } from '../support/terminal.ts';

function fresh(options) {
  const box = new Sandbox(options);
  onTestFinished(() => box.close());
  return box;
}

const postmasterOf = (box) => Number(readFileSync(join(box.home.postgres, 'postmaster.pid'), 'utf8').split('\n')[0]);

test('status, down and doctor start nothing', async () => {
  const box = fresh();
  expect(await box.json(['status'])).toMatchObject({
    running: false,
    hosts: [],
    pid: null,
    tmuxLabel: expect.stringMatching(/^muxcrew-\w+$/),
    url: null,
  });
  await box.json(['down', '--all']);
  const doctor = await box.muxcrew(['doctor']);
  expect(doctor).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/✓ git[\s\S]*✓ tmux[\s\S]*✓ postgres[\s\S]*✗ claude .*npm install -g/),
  });
  await box.exec('rm', [join(box.bin, 'tmux')]);
  expect((await box.muxcrew(['doctor'])).stdout).toMatch(/✗ tmux .*Run: .*install.* tmux/);
  expect(existsSync(box.home.root)).toBe(false);
});

test('starts at once share one daemon, in a closed home with a very long and odd path and no locale', async () => {
  const box = fresh({
    homeName: `it's "odd" $(touch pwned) #(x);/${'long'.repeat(40)}`,
    env: { DATABASE_URL: 'postgres://127.0.0.1:9/app', PGHOST: '/nowhere', PGDATA: '/nowhere' },
  });
  const started = await Promise.all([1, 2, 3].map(() => box.json(['up'])));
  expect(new Set(started.map(({ pid }) => pid)).size).toBe(1);
  expect([box.home.root, box.home.sockets, box.home.token].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o700, 0o600,
  ]);
  expect(await box.query('show server_encoding')).toEqual([{ server_encoding: 'UTF8' }]);
  const project = await Project.create(box);
  await project.json(['merge', (await project.reviewed({ 'é.txt': '🎉' })).id]);

  const postmaster = postmasterOf(box);
  await box.json(['down', '--all']);
  expect([isAlive(started[0].pid), isAlive(postmaster), await box.tmux('list-sessions')]).toEqual([false, false, '']);
});

test('a first start that was interrupted, and stale pid and lock files, do not stop the next', async () => {
  const box = fresh();
  const first = box.muxcrew(['up']);
  await eventually(() => existsSync(`${box.home.postgres}.draft/PG_VERSION`));
  await kill(JSON.parse(readlinkSync(join(box.home.lock, '1'))).pid);
  expect((await first).exitCode).toBe(1);
  const project = await Project.create(box);
  const job = await project.run([], ['--backlog']);

  const pidFile = join(box.home.postgres, 'postmaster.pid');
  const stale = readFileSync(pidFile, 'utf8').replace(/^\d+/, String(process.pid));
  await box.json(['down', '--all']);
  writeFileSync(pidFile, stale);
  symlinkSync(JSON.stringify({ pid: process.pid, startedAt: 1 }), join(box.home.lock, '7'));
  expect((await project.json(['ls'])).map(({ id }) => id)).toEqual([job.id]);
});

test('a database from a newer muxcrew, or data of another Postgres version, is refused untouched', async () => {
  const box = fresh();
  await box.json(['up']);
  await box.json(['down']);
  await box.query("insert into drizzle.__drizzle_migrations (hash, created_at) values ('future', 9999999999999)");
  const before = await box.query('select * from drizzle.__drizzle_migrations');
  expect(await box.muxcrew(['ls'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('newer muxcrew and is untouched'),
  });
  expect(await box.query('select * from drizzle.__drizzle_migrations')).toEqual(before);

  await box.json(['down', '--all']);
  writeFileSync(join(box.home.postgres, 'PG_VERSION'), '9\n');
  expect((await box.muxcrew(['up'])).stderr).toContain('made by Postgres 9, which is not installed');
});

test('MUXCREW_DATABASE_URL selects an outside Postgres, for one home at a time', async () => {
  const [host, probe] = [fresh(), createServer().listen(0, '127.0.0.1')];
  await once(probe, 'listening');
  const { port } = probe.address();
  probe.close();
  const env = { MUXCREW_DATABASE_URL: `postgres://muxcrew:s3cret@127.0.0.1:${port}/outside` };
  const [box, rival] = [fresh({ env }), fresh({ env })];
  const { stderr } = await box.muxcrew(['up']);
  expect([stderr, stderr.includes('s3cret')]).toEqual([
    expect.stringContaining('MUXCREW_DATABASE_URL does not answer'),
    false,
  ]);

  await outsideDatabase(host, 'outside', port);
  await (await Project.create(box)).reviewed({ 'a.txt': 'a' });
  expect([existsSync(box.home.postgres), await box.query('select count(*)::int from jobs')]).toEqual([
    false,
    [{ count: 1 }],
  ]);
  expect((await rival.muxcrew(['up'])).stderr).toContain("Another muxcrew home's daemon uses this database");
});

test('the demo runs unattended, lands a real fix and leaves nothing behind', async () => {
  const box = fresh();
  const scratch = box.path('tmp');
  mkdirSync(scratch);
  expect(await box.json(['demo'], { env: { TMPDIR: scratch } })).toMatchObject({
    state: 'done',
    check: { command: 'npm test', passed: true },
  });
  expect([readdirSync(scratch), existsSync(box.home.root)]).toEqual([[], false]);
});

test('the demo can be watched and answered on a terminal', async () => {
  const box = fresh();
  const terminal = await openTerminal(box, box.root);
  await terminal.enter('muxcrew demo; echo "exit $?"');
  for (const [awaited, key] of [
    ['Press Enter to start', 'Enter'],
    ['[y] allow', 'y'],
    ['Press Enter to merge it', 'Enter'],
  ]) {
    await terminal.shows(awaited);
    await terminal.press(key);
  }
  expect(await terminal.shows('exit 0')).toContain('The test passes on main');
});

test('without tmux, npm test names the command that installs it, and runs it when told to', async () => {
  const box = fresh();
  const bin = new Project(box);
  bin.write({
    'apt-get': `#!/bin/sh\necho "$*" >> ${bin.path}/calls\n`,
    sudo: '#!/bin/sh\nexec "$@"\n',
    git: '',
    initdb: '',
    bwrap: '',
  });
  const task = (env) =>
    box.exec(process.execPath, [installed('scripts', 'task.mjs'), 'test'], { env: { PATH: bin.path, ...env } });
  expect([(await task()).stderr, bin.read('calls')]).toEqual([
    expect.stringContaining('apt-get install -y tmux'),
    undefined,
  ]);
  expect([(await task({ CI: 'true' })).stderr, bin.read('calls')]).toEqual([
    expect.stringContaining('Still missing: tmux'),
    'update\ninstall -y tmux\n',
  ]);
});
