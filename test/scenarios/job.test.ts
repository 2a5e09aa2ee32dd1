import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { isAlive, OWN_ID, readWhenWritten } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('a brief becomes a checked, merged change', async () => {
  const project = await Project.create(box);
  const created = await project.run(
    [{ write: 'a.txt', content: 'a\n' }, { run: 'touch b.txt' }, { say: 'Made both.' }],
    ['--check', 'test -f b.txt', '--title', 'Add two files'],
  );
  expect(created).toMatchObject({
    title: 'Add two files',
    branch: `work/add-two-files-${created.id}`,
    checkCommand: 'test -f b.txt',
  });

  await project.json(['wait', created.id.slice(0, 5), '--until', 'waiting']);
  const [request] = await project.json(['inbox']);
  expect(request).toMatchObject({ kind: 'permission', jobId: created.id, body: 'touch b.txt' });
  expect((await project.muxcrew(['ls'])).stdout).toMatch(/waiting.*Add two files.*touch b\.txt/);
  expect(project.worktree(created).read('b.txt')).toBeUndefined();
  expect((await project.muxcrew(['diff', created.id])).stdout).toContain('+++ b/a.txt');

  expect(await project.json(['approve', request.id.slice(0, 5)])).toMatchObject({
    state: 'answered',
    answeredVia: 'cli',
  });
  await project.json(['wait', created.id, '--until', 'review']);
  expect((await project.json(['inbox']))[0].body).toMatch(/Check passed: test -f b\.txt\n.*2 files[\s\S]*Made both/);
  expect(project.read('a.txt')).toBeUndefined();

  const merged = await project.json(['merge', created.id]);
  expect(merged).toMatchObject({ state: 'done', landed: await project.git('rev-parse', 'HEAD') });
  expect([
    project.read('a.txt'),
    await project.git('log', '--format=%s'),
    await project.git('status', '--porcelain'),
  ]).toEqual(['a\n', 'Add two files\nA commit', '']);
  expect([existsSync(created.worktree), await project.git('branch', '--list', 'work/*')]).toEqual([false, '']);
  expect((await project.muxcrew(['diff', created.id, '--stat'])).stdout).toBe('a.txt  +1 -0\nb.txt  +0 -0');

  const log = (await project.muxcrew(['log', created.id, '--json'])).stdout.split('\n').map((line) => JSON.parse(line));
  expect(log.map(({ seq }) => seq)).toEqual(log.map(({ seq }) => seq).sort((a, b) => a - b));
  await expect.poll(() => box.tmux('list-windows', '-a')).not.toContain(created.id.slice(0, 4));
});

test('run names the uncommitted files that the job will not see', async () => {
  const project = await Project.create(box, { '.gitignore': 'build/\n' });
  const run = async () => (await project.muxcrew(['run', project.message([]), '--engine', 'demo'])).stdout;
  project.write({ 'build/out.js': '' });
  expect(await run()).not.toContain('uncommitted');
  project.write({ 'README.md': 'changed\n', 'a b\x1b[2J.txt': '' });
  expect(await run()).toMatch(/without your uncommitted changes to README\.md, a b\S+\[2J\.txt\./);
  expect(await run()).not.toContain('\x1b');
  project.write({ 'c.txt': '', 'd.txt': '', 'e.txt': '' });
  expect(await run()).toContain('c.txt and 2 more.');
});

test('a job that changes nothing says so, and can be taken up again', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'Which file do you mean?' }], ['--wait']);
  expect(job).toMatchObject({ state: 'waiting', status: { kind: 'asks-reply' } });
  expect(await box.reach(job, 'done')).toMatchObject({
    reason: 'no changes were made',
    summary: 'Which file do you mean?',
  });
  expect(await project.muxcrew(['merge', job.id])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('nothing to merge'),
  });
  await project.json(['say', job.id, project.message([{ write: 'this.txt', content: 'x' }])]);
  await box.reach(job, 'review');
});

test('with no check, the merge decision says unchecked', async () => {
  const job = await (await Project.create(box)).reviewed({ 'a.txt': 'a' });
  expect(job.decisions[0]).toMatchObject({
    title: 'Merge into main, unchecked?',
    body: expect.stringContaining('unchecked'),
  });
});

test("a red check's output goes back to the same conversation", async () => {
  const project = await Project.create(box, {
    'check.sh': 'test ! -f a.txt || test -f fixed.txt || { echo MISSING_FIX; exit 1; }',
  });
  box.script('MISSING_FIX', [{ write: 'fixed.txt', content: 'x' }]);
  const job = await project.reviewed({ 'a.txt': 'a' }, ['--check', 'sh check.sh']);
  expect(job.runs.map(({ purpose, outcome }) => `${purpose} ${outcome}`)).toEqual([
    'work succeeded',
    'check failed',
    'base-check succeeded',
    'work succeeded',
    'check succeeded',
  ]);
  const sessions = (await box.events(job)).filter(({ type }) => type === 'session').map(({ sessionId }) => sessionId);
  expect(sessions).toEqual([sessions[0], sessions[0]]);
});

test('a check that stays red fails the job after two rounds, with no merge decision', async () => {
  const project = await Project.create(box);
  box.script('STILL_RED', [{ say: 'I tried.' }]);
  const job = await box.reach(
    await project.run(
      [{ write: 'a.txt', content: 'a' }],
      ['--check', 'test ! -f a.txt || { echo STILL_RED; exit 3; }'],
    ),
    'failed',
  );
  expect(job.runs.filter(({ purpose }) => purpose === 'work')).toHaveLength(3);
  expect(job).toMatchObject({
    decisions: [{ kind: 'failed' }],
    reason: expect.stringMatching(/exited with code 3:\nSTILL_RED/),
  });
  expect(await project.muxcrew(['wait', job.id, '--until', 'review'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('did not reach review: it has failed'),
  });
  await project.json(['retry', job.id, '--check', 'true']);
  expect((await box.reach(job, 'review')).runs.filter(({ purpose }) => purpose === 'work')).toHaveLength(3);
});

test('a check that hangs is stopped at its time limit', async () => {
  const project = await Project.create(box);
  const pidFile = box.path();
  await project.configure('check_timeout_seconds', 1);
  box.script('timed out', [{ fail: { cause: 'error', message: 'I give up.' } }]);
  const job = await box.reach(
    await project.run(
      [{ write: 'a.txt', content: 'a' }],
      ['--check', `test -f a.txt || exit 0; echo ${OWN_ID} > ${pidFile}; exec sleep 600`],
    ),
    'failed',
  );
  expect(job.check).toMatchObject({ passed: false, summary: expect.stringContaining('limit of 1s') });
  expect(isAlive(await readWhenWritten(pidFile))).toBe(false);
});

test('say sends a job in review back, and voids its merge decision', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'one' });
  await project.json(['say', job.id, project.message([{ write: 'a.txt', content: 'two' }])]);
  expect(await project.muxcrew(['approve', job.decisions[0].id])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('void: sent back for changes'),
  });
  const again = await box.decision(job, 'merge');
  await project.json(['deny', again.id, '--note', project.message([{ write: 'a.txt', content: 'three' }])]);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  expect(project.read('a.txt')).toBe('three');
});

test('a message during the check stops the check and reaches the agent', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ write: 'a.txt', content: 'a' }], ['--check', 'test -f b.txt || sleep 600']);
  await box.event(job, 'shell.started');
  await project.json(['say', job.id, project.message([{ write: 'b.txt', content: 'b' }])]);
  expect((await box.reach(job, 'review')).runs.map(({ outcome }) => outcome)).toEqual([
    'succeeded',
    'stopped',
    'succeeded',
    'succeeded',
  ]);
});

test('an interrupted agent waits for a message', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'Starting.' }, { waitFor: box.path() }]);
  await box.event(job, 'session');
  await project.json(['interrupt', job.id]);
  expect((await box.reach(job, 'waiting')).reason).toContain('interrupted');
  await project.json(['say', job.id, project.message([{ write: 'a.txt', content: 'a' }])]);
  expect((await box.reach(job, 'review')).runs).toHaveLength(1);
});

test('a backlog job does nothing until it is started, and then hears what was said meanwhile', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ write: 'a.txt', content: 'a' }], ['--backlog']);
  await project.json(['say', job.id, 'and be brief']);
  expect(await project.json(['show', job.id])).toMatchObject({ state: 'backlog', runs: [], spend: { usd: 0 } });
  await project.json(['start', job.id]);
  await box.reach(job, 'review');
  expect((await box.events(job)).find(({ role }) => role === 'user').text).toBe(`${job.brief}\n\nand be brief`);
});

test('log -f follows a job to its end', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const job = await project.run([{ waitFor: gate }, { say: 'The late line.' }]);
  const following = project.muxcrew(['log', job.id, '-f']);
  await new Promise((resolve) => following.stdout.once('data', resolve));
  writeFileSync(gate, '');
  expect(await following).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/The late line\.[\s\S]*waiting: its agent has answered in words/),
  });
});

test('wait gives up at its timeout', async () => {
  const project = await Project.create(box);
  const job = await project.run([], ['--backlog']);
  expect(await project.muxcrew(['wait', job.id, '--until', 'done', '--timeout', '0.1'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Timed out'),
  });
});

test("a job's actions follow its state, and its card has the same", async () => {
  const project = await Project.create(box);
  async function actionsOf({ id }) {
    const cards = (await box.api.call('jobs.board', { folder: project.path })).flatMap((column) => column.cards);
    const { actions } = await project.json(['show', id]);
    expect(cards.find((card) => card.id === id).actions).toEqual(actions);
    return actions.map((action) => action.id).join(' ');
  }
  const job = await project.run([{ write: 'a.txt', content: 'a' }], ['--backlog']);
  expect(await actionsOf(job)).toBe('start say diff comment edit fork cancel discard');
  await project.json(['start', job.id]);
  expect((await box.reach(job, 'review')).status).toEqual({ kind: 'ready' });
  expect(await actionsOf(job)).toBe('merge say diff comment edit takeover fork cancel discard undo drop shell preview');
  await project.json(['discard', job.id]);
  expect(await actionsOf(job)).toBe('diff comment edit fork restore');
});
