import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually, kill } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox({ env: { MUXCREW_SHARE_ENVIRONMENT: '' } });
box.env.SHELL = join(box.bin, 'bash');

function setProfile(more = '') {
  const exports = `export PATH=${box.bin} MUXCREW_DEMO_SCRIPT=${box.env.MUXCREW_DEMO_SCRIPT}`;
  const interactive = 'case $- in *i*) export WHOSE="login in $(basename $PWD)";; esac';
  writeFileSync(join(box.env.HOME, '.bash_profile'), `echo Welcome; ${exports}\n${interactive}\n${more}\n`);
}
setProfile();

const SCRIPT = 'echo "$WHOSE/$PRODUCTION_KEY/$(which tool-of-a)" > whose.txt';
const waiting = (project) => project.runScript(SCRIPT, ['--backlog'], { env: { WHOSE: 'own' } });
const loginIn = (project) => `login in ${project.path.split('/').at(-1)}//\n`;
const seenBy = async (project, job) => project.worktree(await box.reach(job, 'review')).read('whose.txt');
const startFromPage = async (project, job) => {
  await box.api.call('jobs.move', { id: job.id, column: 'progress' });
  return seenBy(project, job);
};

/** Runs a command in the shell of a project that has a key and a tool of its own. */
async function inOtherProject(args) {
  const other = await Project.create(box, { 'bin/tool-of-a': '#!/bin/sh\n' });
  return other.json(args, { env: { WHOSE: 'a', PRODUCTION_KEY: 'of-a', PATH: `${other.path}/bin:${box.bin}` } });
}

test.for([
  ['is killed', () => box.killDaemon()],
  ['is stopped', () => box.json(['down'])],
])("a job keeps its environment when the daemon %s and started from another project's shell", async ([, stop]) => {
  const project = await Project.create(box);
  const job = await waiting(project);
  await stop();
  await inOtherProject(['up']);
  expect(await startFromPage(project, job)).toBe('own//\n');
});

test('a keeper that is killed is replaced, and given all again', async () => {
  const project = await Project.create(box);
  const job = await waiting(project);
  const { stdout } = await box.exec('/bin/ps', ['-A', '-ww', '-o', 'pid=,args=']);
  await kill(
    Number.parseInt(
      stdout.split('\n').find((line) => line.endsWith(box.home.keeperSocket)),
      10,
    ),
  );
  await eventually(async () => Object.keys((await heldByKeeper())?.environments ?? {}).includes(job.id));
  await box.killDaemon();
  await inOtherProject(['up']);
  expect(await startFromPage(project, job)).toBe('own//\n');
});

const heldByKeeper = () =>
  new Promise((resolve) => {
    const socket = connect(box.home.keeperSocket).on('error', () => resolve(undefined));
    createInterface(socket)
      .on('error', () => {})
      .once('line', (line) => resolve(socket.destroy() && JSON.parse(line)));
  });

test('after a reboot a job has the login shell of its project, as have the page and a routine', async () => {
  const project = await Project.create(box);
  const job = await waiting(project);
  await box.json(['down', '--all']);
  await inOtherProject(['up']);
  expect(await startFromPage(project, job)).toBe(loginIn(project));

  const wishes = { folder: project.path, engine: 'demo', mode: 'full-auto' };
  const fromPage = await box.api.call('jobs.create', { ...wishes, brief: job.brief });
  expect(await seenBy(project, fromPage)).toBe(loginIn(project));

  await project.configure('mode', 'full-auto');
  const flags = ['--kind', 'task', '--engine', 'demo', '--cron', '0 0 1 1 *'];
  await project.json(['routine', 'add', 'daily', '--prompt', job.brief, ...flags], { env: { WHOSE: 'own' } });
  await project.json(['routine', 'run', 'daily']);
  const fired = await eventually(async () => (await project.json(['ls'])).find(({ title }) => title === 'daily'));
  expect(await seenBy(project, fired)).toBe(loginIn(project));
});

test("a command from another project's shell gives a job nothing of that shell", async () => {
  const project = await Project.create(box);
  const job = await waiting(project);
  await inOtherProject(['start', job.id]);
  expect(await seenBy(project, job)).toBe('own//\n');

  const env = { ...box.env, PWD: (await Project.create(box)).path, PRODUCTION_KEY: 'of-a' };
  const wishes = { folder: project.path, brief: job.brief, engine: 'demo', mode: 'full-auto', env };
  expect(await seenBy(project, await box.api.call('jobs.create', wishes))).toBe(loginIn(project));

  await project
    .worktree(await box.reach(job, 'review'))
    .json(['say', job.id, job.brief], { env: { WHOSE: 'worktree' } });
  expect(await seenBy(project, job)).toBe('worktree//\n');
});

test.for([
  ['starts another shell', 'case $- in *i*) exec sh;; esac; export WHOSE=plain', 'plain//\n'],
  ['leaves a program running', 'export WHOSE=busy; (while [ -d "$HOME" ]; do sleep 1; done) &', 'busy//\n'],
])('a profile that %s is read', async ([, more, seen]) => {
  setProfile(more);
  onTestFinished(() => setProfile());
  const project = await Project.create(box);
  const { brief } = await box.api.call('jobs.get', { id: (await waiting(project)).id });
  const job = await box.api.call('jobs.create', { folder: project.path, brief, engine: 'demo', mode: 'full-auto' });
  expect(await seenBy(project, job)).toBe(seen);
});

test('a shell in a project without git gives nothing either, nor one in a repository within the project', async () => {
  const [project, space] = [await Project.create(box), new Project(box)];
  await space.json(['project', 'add', '--in-place']);
  for (const other of [space, await Project.create(box, {}, { path: join(project.path, 'inner') })]) {
    const job = await waiting(project);
    await other.json(['start', job.id], { env: { WHOSE: 'a' } });
    expect(await seenBy(project, job)).toBe('own//\n');
  }
});
