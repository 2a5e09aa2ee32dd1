import { mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONTINUE } from '../../src/work/conversations/prompts.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive, kill, readWhenWritten, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const journalOf = (run) => readFileSync(join(box.home.runs, run.id, 'journal.jsonl'), 'utf8');
const usage = { model: 'm', inputTokens: 10, outputTokens: 5, cacheReadTokens: 0, cacheWriteTokens: 0, usd: 0.25 };

/** A step that prints numbered messages. */
function printing(from, to, extra = []) {
  const file = box.path();
  const messages = Array.from({ length: to - from }, (_, index) => ({
    type: 'message',
    role: 'assistant',
    text: String(from + index),
  }));
  writeFileSync(file, [...messages, ...extra].map((event) => `${JSON.stringify({ type: 'event', event })}\n`).join(''));
  return { print: file };
}

async function expectEachOnce(job, count) {
  const numbers = (await box.events(job)).filter(({ role }) => role === 'assistant').map(({ text }) => Number(text));
  expect(numbers).toEqual(Array.from({ length: count }, (_, index) => index));
}

test('with the daemon killed at event 100 of 5,000, the agent finishes alone: each event once, one cost, one decision', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const job = await project.run([
    printing(0, 100),
    { waitFor: gate },
    printing(100, 5000, [{ type: 'usage', isFinal: true, models: [usage] }]),
    { write: 'a.txt', content: 'a' },
  ]);
  await eventually(async () => (await box.events(job)).some(({ text }) => text === '99'));
  await box.killDaemon();
  writeFileSync(gate, '');
  await eventually(() => journalOf(job.runs[0]).includes('runner.ended'));
  expect(await box.json(['status'])).toMatchObject({ running: false, pid: null });

  const reviewed = await project.json(['wait', job.id, '--until', 'review']);
  await expectEachOnce(job, 5000);
  expect(reviewed).toMatchObject({
    spend: { usd: 0.25, inputTokens: 10, partial: false },
    decisions: [{ kind: 'merge' }],
  });
});

test('killing the daemon and Postgres again and again in mid-stream loses and doubles nothing', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const bursts = Array.from({ length: 300 }, (_, index) => [
    printing(index * 10, index * 10 + 10),
    { pauseMs: 20 },
  ]).flat();
  const job = await project.run([...bursts, { waitFor: gate }]);
  const stored = async () => (await box.events(job).catch(() => [])).length;
  for (const victim of ['daemon', 'postgres', 'daemon']) {
    const before = await eventually(stored);
    await eventually(async () => (await stored()) > Math.min(before, 3000));
    if (victim === 'daemon') await box.killDaemon().then(() => box.json(['up']));
    else await kill(readFileSync(join(box.home.postgres, 'postmaster.pid'), 'utf8').split('\n')[0]);
    await eventually(() => box.query('select 1').catch(() => false));
  }
  writeFileSync(gate, '');
  await box.reach(job, 'done');
  await expectEachOnce(job, 3000);
});

test('a pending request outlives the daemon, and the same decision is answerable', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'echo x >> count.txt' }]);
  const request = await box.decision(job);
  const { pid } = await box.event(job, 'agent.started');
  await box.killDaemon();
  expect([(await project.json(['inbox'])).map(({ id }) => id), isAlive(pid)]).toEqual([[request.id], true]);
  await project.json(['approve', request.id]);
  await box.reach(job, 'review');
  expect(project.worktree(job).read('count.txt')).toBe('x\n');
});

test('an answer that was stored but never reached the inbox file is delivered after a restart, once', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'echo x >> count.txt' }]);
  const { id } = await box.decision(job);
  const inbox = join(box.home.runs, job.runs[0].id, 'inbox.jsonl');
  // While a folder stands in the inbox file's place, the daemon can store the answer but not pass it on.
  renameSync(inbox, `${inbox}.aside`);
  mkdirSync(inbox);
  await project.json(['approve', id]);
  await box.killDaemon();
  rmdirSync(inbox);
  renameSync(`${inbox}.aside`, inbox);
  writeFileSync(inbox, '{"type":"answer","half a li');
  await project.json(['wait', job.id, '--until', 'review']);
  expect(project.worktree(job).read('count.txt')).toBe('x\n');
});

test('a key in the pane while the daemon is away is the answer on record', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  const [{ id }, window] = [await box.decision(job), await box.windowOf(job)];
  await box.json(['down']);
  await box.tmux('send-keys', '-t', window, 'y');
  await eventually(() => project.worktree(job).read('a.txt') === '');
  await project.json(['wait', job.id, '--until', 'review']);
  expect(await box.api.call('decisions.get', { id })).toMatchObject({
    answer: { options: ['allow'] },
    answeredVia: 'pane',
  });
});

test("when the pane's answer came first, the journal corrects the row", async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  const [{ id }, window] = [await box.decision(job), await box.windowOf(job)];
  await box.json(['down']);
  await box.tmux('send-keys', '-t', window, 'n');
  await eventually(() => journalOf(job.runs[0]).includes('runner.ended'));
  await box.query(
    `update decisions set state = 'answered', answer = '{"options":["allow"]}', answered_via = 'cli' where id = '${id}'`,
  );
  await project.json(['wait', job.id, '--until', 'done']);
  expect(await box.api.call('decisions.get', { id })).toMatchObject({
    answer: { options: ['deny'] },
    answeredVia: 'pane',
  });
});

test.each(['the check', 'pre-commit', 'reference-transaction', 'post-merge'])(
  'with the daemon killed mid-merge during %s, the merge happens once',
  async (stage) => {
    const project = await Project.create(box);
    const [gate, entered] = [box.path(), box.path()];
    const pause = `echo in > ${entered}; ${shellWaitFor(gate)}`;
    const job = await project.reviewed({ 'a.txt': 'a' }, [
      '--check',
      stage === 'the check' ? `test ! -f moved.txt || { ${pause}; }` : 'true',
    ]);
    await project.commit({ 'moved.txt': 'x' });
    const only = stage === 'reference-transaction' ? 'grep -q refs/heads/main || exit 0\n' : '';
    if (stage !== 'the check') project.write({ [`.git/hooks/${stage}`]: `#!/bin/sh\n${only}${pause}\n` });
    const merging = project.muxcrew(['merge', job.id]);
    await readWhenWritten(entered);
    await box.killDaemon();
    await box.json(['up']);
    writeFileSync(gate, '');
    expect(await merging).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining('did not land') });
    expect([
      await project.git('rev-list', '--count', 'main'),
      await project.git('status', '--porcelain'),
      project.read('a.txt'),
    ]).toEqual(['3', '', 'a']);
  },
);

/** A job whose repository goes away just as its commit has reached the base. */
async function landOutOfSight() {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  const away = box.path();
  project.write({ '.git/hooks/post-merge': `#!/bin/sh\nrm "$0"; mv ${project.path} ${away}\n` });
  await box.api.call('jobs.merge', { id: job.id });
  await expect
    .poll(() => box.api.call('jobs.get', { id: job.id }))
    .toMatchObject({ state: 'merging', status: { kind: 'landing-unknown' } });
  return { project, job, away };
}

test('a landing that cannot be confirmed is remembered until the base can be read', async () => {
  const { project, job, away } = await landOutOfSight();
  renameSync(away, project.path);
  await expect(box.api.call('jobs.discard', { id: job.id })).rejects.toThrow(/too late|done already/);
  expect((await box.reach(job, 'done')).landed).toBe(await project.git('rev-parse', 'main'));
});

test('a job whose base stays out of reach can be given up', async () => {
  const { job } = await landOutOfSight();
  expect(await box.api.call('jobs.cancel', { id: job.id })).toMatchObject({ state: 'cancelled' });
});

test('a daemon killed while it makes the worktree starts the agent once', async () => {
  const project = await Project.create(box, { '.gitattributes': '*.md filter=slow\n' });
  const [gate, entered] = [box.path(), box.path()];
  await project.git('config', 'filter.slow.smudge', `echo in > ${entered}; ${shellWaitFor(gate)}; cat`);
  const job = await project.run([{ write: 'a.txt', content: 'a' }]);
  await readWhenWritten(entered);
  await box.killDaemon();
  await box.json(['up']);
  writeFileSync(gate, '');
  await box.reach(job, 'review');
  const events = await box.events(job);
  expect(events.filter(({ type }) => type === 'agent.started')).toHaveLength(1);
  expect((await project.json(['diff', job.id])).files.map(({ path }) => path)).toEqual(['a.txt']);
});

test.each([
  ['its window is killed', async (job) => box.tmux('kill-window', '-t', await box.windowOf(job))],
  ['the tmux server is killed', async () => kill(await box.tmux('display-message', '-p', '#{pid}'))],
  ['its runner is killed', async (job) => kill((await box.event(job, 'runner.started')).pid)],
  ['everything is stopped', () => box.json(['down', '--all'])],
])('when %s, the run is interrupted and retry resumes it with its files', async (_name, strike) => {
  const project = await Project.create(box);
  const job = await project.run([{ write: 'first.txt', content: '1' }, { run: 'touch never.txt' }]);
  await box.decision(job);
  const [agent, session] = [await box.event(job, 'agent.started'), await box.event(job, 'session')];
  await strike(job);
  const failed = await project.json(['wait', job.id, '--until', 'failed']);
  expect(failed).toMatchObject({
    reason: expect.stringMatching(/^interrupted/),
    runs: [{ outcome: 'interrupted' }],
    decisions: [{ kind: 'failed' }],
  });
  expect(isAlive(agent.pid)).toBe(false);

  box.script(CONTINUE, [{ write: 'second.txt', content: '2' }]);
  await project.json(['retry', job.id]);
  expect((await box.decision(job, 'merge')).body).toMatch(/2 files[\s\S]*first\.txt[\s\S]*second\.txt/);
  expect((await box.event(job, 'session')).sessionId).toBe(session.sessionId);
});

test.for([
  ["a run's end", "state <> 'checking'", 'jobs', 'how its run ended'],
  ['a request', "kind <> 'permission'", 'decisions', 'a request.opened event'],
  ['the hand-in', "state <> 'review'", 'jobs', 'refused'],
])(
  'if Postgres refuses %s for good, the job fails with the cause and can be retried',
  async ([, rule, table, cause]) => {
    const project = await Project.create(box);
    await box.query(`alter table ${table} add constraint refused check (${rule}) not valid`);
    const asks = table === 'decisions' ? [{ run: 'touch b.txt' }] : [];
    const job = await project.run([{ write: 'a.txt', content: 'a' }, ...asks]);
    const { reason } = await box
      .reach(job, 'failed')
      .finally(() => box.query(`alter table ${table} drop constraint refused`));
    expect([reason, reason]).toEqual([
      expect.stringContaining(cause),
      expect.stringContaining('violates check constraint'),
    ]);
    box.script('Carry on with the job', [{ say: 'Done.' }]);
    await project.json(['retry', job.id]);
    await box.reach(job, 'review');
  },
);
