import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { provideCli } from '../../support/real-clis.ts';
import { isAlive, OWN_ID, readWhenWritten } from '../../support/sandbox.ts';
import { SUBJECTS } from '../../support/subjects.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const cli = SUBJECTS.claude;
const box = useSandbox({ env: cli.offline, hasDefaults: true });
provideCli(box, 'claude');

const inBackground = (command) => ({ tool: { name: 'Bash', input: { command, run_in_background: true } } });
const BUILD = 'until [ -e go ]; do sleep 0.1; done; rm go; echo built > out.txt';
const SERVER = 'sleep 1000';

function heldAnswer() {
  const held = {};
  held.after = new Promise((resolve) => Object.assign(held, { resolve }));
  return held;
}

async function start(script, backgroundSeconds, variables = {}) {
  const [model, project] = [await cli.startModel(script), await Project.create(box)];
  onTestFinished(() => model.close());
  if (backgroundSeconds) await project.configure('background_seconds', backgroundSeconds);
  const env = { ...cli.configure(box.env.HOME, model), ...variables };
  const job = await project.json(['run', 'the brief', '--engine', 'claude'], { env });
  const notices = async () =>
    (await box.events(job)).flatMap(({ type, text }) => (type === 'notice' ? text : [])).join();
  const finishBuild = async () => new Project(box, (await project.json(['show', job.id])).worktree).write({ go: '' });
  return { model, project, job, notices, finishBuild };
}

test('the run waits for a build in the background, and the agent hears of its end', async () => {
  const { model, project, job, notices, finishBuild } = await start([
    inBackground(BUILD),
    { text: 'I will report.' },
    { text: 'It is built.' },
  ]);
  await expect.poll(notices).toContain('waits for commands');
  await finishBuild();
  expect((await box.reach(job, 'review')).summary).toBe('It is built.');
  expect([await project.diffOf(job), model.lastSeen()]).toEqual([['out.txt'], expect.stringContaining('exit code 0')]);
});

test('a build that ends during the last answer is heard of too', async () => {
  const { after, resolve } = heldAnswer();
  const script = [inBackground(BUILD), { text: 'I will report.', after }, { text: 'It is built.' }];
  const { model, project, job, finishBuild } = await start(script);
  await expect.poll(() => model.requests).toHaveLength(2);
  await finishBuild();
  const { runs } = await project.json(['show', job.id]);
  await expect
    .poll(() => readFileSync(join(box.home.runs, runs.at(-1).id, 'raw.jsonl'), 'utf8'))
    .toContain('task_notification');
  resolve();
  expect((await box.reach(job, 'review')).summary).toBe('It is built.');
});

test('the agent is asked about a server that it left running, and its summary is kept', async () => {
  const stop = { name: 'TaskStop', input: {} };
  const { after, resolve } = heldAnswer();
  const script = [inBackground(SERVER), { text: 'The summary.' }, { tool: stop, after }, { text: 'Stopped.' }];
  const { model, job, notices } = await start(script, 6);
  await expect.poll(() => model.requests).toHaveLength(3);
  stop.input = { task_id: /- (\w+): sleep/.exec(model.lastSeen())[1] };
  resolve();
  expect((await box.reach(job, 'done')).summary).toBe('The summary.');
  expect(await notices()).not.toContain('background_seconds');
});

test('a server that the agent does not stop is ended at the limit', async () => {
  const server = inBackground(`echo ${OWN_ID} > server.pid; ${SERVER}`);
  const { project, job, notices } = await start([server, { text: 'The summary.' }, { text: 'It stays.' }], 2);
  expect((await box.reach(job, 'review')).summary).toBe('The summary.');
  expect(await notices()).toMatch(/background_seconds.*sleep 1000/);
  expect(await notices()).toContain('is asked to stop');
  expect((await box.decision(job, 'merge')).body).toMatch(/background_seconds.*sleep 1000/);
  const { worktree } = await project.json(['show', job.id]);
  expect(isAlive(await readWhenWritten(join(worktree, 'server.pid')))).toBe(false);
});

test('an interrupt holds past the end of a build', async () => {
  const script = [
    inBackground(BUILD),
    { text: 'I will report.' },
    { ...cli.write('late.txt', ''), after: new Promise(() => {}) },
  ];
  const { project, job, notices, finishBuild } = await start(script);
  await expect.poll(notices).toContain('waits for commands');
  await project.json(['interrupt', job.id]);
  await box.reach(job, 'waiting');
  await finishBuild();
  const outcomes = async () =>
    (await box.events(job)).flatMap(({ type, result }) => (type === 'turn.ended' ? result.outcome : []));
  await expect.poll(outcomes).toEqual(['succeeded', 'interrupted']);
  await box.reach(job, 'waiting');
  await project.json(['cancel', job.id]);
  await box.reach(job, 'cancelled');
});

test.each(['during the last answer', 'during the wait'])(
  'a cap that is reached %s allows no more turns',
  async (when) => {
    const { after, resolve } = heldAnswer();
    const script = [inBackground(SERVER), { text: 'I will report.', after }, { text: 'It stays.', repeat: true }];
    const { model, project, job, notices } = await start(script);
    const spent = async () => (await box.events(job)).findLast(({ type }) => type === 'usage')?.models[0].usd ?? 0;
    await expect.poll(() => model.requests).toHaveLength(2);
    await expect.poll(spent).toBeGreaterThan(0);
    const cap = ['edit', job.id, '--budget', String((await spent()) * 1.2)];
    if (when === 'during the last answer') await project.json(cap);
    resolve();
    if (when === 'during the wait') {
      await expect.poll(notices).toContain('waits for commands');
      await project.json(cap);
    }
    await box.decision(job, 'budget');
    expect(model.requests).toHaveLength(2);
  },
);

test('a first command that is slow to enter the sandbox is not taken to have left it', async () => {
  const startUp = box.path();
  writeFileSync(startUp, 'case "$0" in */prefix) sleep 1 ;; esac\n');
  const script = [inBackground('echo built > out.txt'), { text: 'Done.', repeat: true }];
  const { project, job } = await start(script, undefined, { BASH_ENV: startUp });
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['out.txt']);
});
