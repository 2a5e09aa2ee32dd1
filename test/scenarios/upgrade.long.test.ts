import { cpSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive, Sandbox } from '../support/sandbox.ts';

function fresh() {
  const box = new Sandbox().openToCommands();
  onTestFinished(() => box.close());
  return box;
}

/** This build as if it had been made far later. */
function laterInstall(box) {
  const folder = box.path('install');
  for (const name of ['dist', 'migrations', 'config', 'package.json'])
    cpSync(installed(name), join(folder, name), { recursive: true });
  symlinkSync(installed('node_modules'), join(folder, 'node_modules'));
  const dist = join(folder, 'dist');
  for (const name of readdirSync(dist).filter((one) => /\.(js|bundle)$/.test(one))) {
    const code = readFileSync(join(dist, name), 'utf8');
    writeFileSync(join(dist, name), code.replace(/(RELEASE=.*?)"\d{13}"/, '$1"99999999999999"'));
  }
  const muxcrew = (args, options) => box.exec(process.execPath, [join(dist, 'muxcrew.cjs'), ...args], options);
  return { dist, muxcrew };
}

test('a newer command replaces the daemon once; agents go on, and jobs keep their environment', async () => {
  const box = fresh();
  const project = await Project.create(box);
  const older = await box.json(['up'], { env: { OF_DAEMON: 'kept' } });
  const job = await project.run([{ run: 'touch made' }], ['--check', 'test "$OF_JOB" = kept'], {
    env: { OF_JOB: 'kept' },
  });
  const decision = await box.decision(job);
  const later = laterInstall(box);

  await later.muxcrew(['status']);
  await later.muxcrew(['ls', '--all'], { env: { MUXCREW_JOB: job.id } });
  expect(isAlive(older.pid)).toBe(true);

  const lists = await Promise.all([1, 2, 3].map(() => later.muxcrew(['ls', '--all', '--json'])));
  expect(lists.map(({ stdout }) => JSON.parse(stdout)[0].state)).toEqual(['waiting', 'waiting', 'waiting']);
  expect(lists.map(({ stderr }) => stderr).join()).toContain('Restarting the daemon');
  expect(isAlive(older.pid)).toBe(false);
  const newer = await box.json(['status']);

  await project.json(['approve', decision.id]);
  expect((await box.reach(job, 'review')).runs.filter(({ engine }) => engine)).toHaveLength(1);
  expect((await box.json(['status'])).pid).toBe(newer.pid);
  const unattended = await box.api.call('jobs.create', {
    folder: project.path,
    brief: project.message([{ write: 'a.txt', content: 'a' }]),
    engine: 'demo',
    check: 'test "$OF_DAEMON" = kept',
  });
  await box.reach(unattended, 'review');
});

test('a newer install that cannot start leaves the daemon running', async () => {
  const box = fresh();
  const { pid } = await box.json(['up']);
  const later = laterInstall(box);
  writeFileSync(join(later.dist, 'daemon.js'), 'import "nothing-of-this-name";');
  expect(await later.muxcrew(['ls', '--all'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('cannot start, so the older daemon goes on'),
  });
  expect((await box.json(['status'])).pid).toBe(pid);
});

test('a successor that would refuse the config or the database says so before the daemon retires', async () => {
  const box = fresh();
  const { pid } = await box.json(['up']);
  const later = laterInstall(box);
  writeFileSync(box.home.config, 'max_concurent = 2');
  expect((await later.muxcrew(['ls', '--all'])).stderr).toMatch(/older daemon goes on[\s\S]*max_concurent/);
  writeFileSync(box.home.config, '');
  await box.query("insert into drizzle.__drizzle_migrations (hash, created_at) values ('later', 1)");
  expect((await later.muxcrew(['ls', '--all'])).stderr).toMatch(/older daemon goes on[\s\S]*a newer muxcrew/);
  expect((await box.json(['status'])).pid).toBe(pid);
});

test('large logs are rotated, three are kept, and writing goes on', async () => {
  const box = fresh();
  await box.json(['up']);
  await box.json(['down']);
  const large = 'x'.repeat(11 * 1024 * 1024);
  for (const log of [box.home.log, box.home.postgresLog]) {
    writeFileSync(log, large);
    for (const age of [1, 2, 3]) writeFileSync(`${log}.${age}`, `age ${age}`);
  }
  await box.json(['up']);
  for (const log of [box.home.log, box.home.postgresLog]) {
    await eventually(() => statSync(`${log}.1`, { throwIfNoEntry: false })?.size >= large.length);
    expect([2, 3].map((age) => readFileSync(`${log}.${age}`, 'utf8'))).toEqual(['age 1', 'age 2']);
    expect(existsSync(`${log}.4`)).toBe(false);
  }
  await box.query('select no_such_function()').catch(() => {});
  await eventually(() => readFileSync(box.home.postgresLog, 'utf8').includes('no_such_function'));
  expect(statSync(box.home.postgresLog).size).toBeLessThan(10_000);
});
