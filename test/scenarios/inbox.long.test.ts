import { once } from 'node:events';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { CONTINUE } from '../../src/work/conversations/prompts.ts';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const FAIL = { fail: { cause: 'error', message: 'The model is overloaded' } };
const write = (name, content = 'x\n') => ({ write: name, content });
const inboxOf = (project) => project.json(['inbox']);
const idsOf = ({ options }) => options.map(({ id }) => id);
const reread = ({ id }) => box.api.call('decisions.get', { id });

test('a failed job has a card with its cause, which retries it and closes however it goes on', async () => {
  const project = await Project.create(box);
  const job = await project.run([write('a.txt'), FAIL]);
  const first = await box.decision(job, 'failed');
  expect(first).toMatchObject({ title: 'It has failed: The model is overloaded', jobTitle: job.title });
  expect((await project.muxcrew(['deny', first.id])).stderr).toContain('answered with an option');
  box.script(CONTINUE, [FAIL]);
  await project.json(['approve', first.id]);
  const second = await eventually(async () => (await inboxOf(project)).find(({ id }) => id !== first.id));
  expect(await reread(first)).toMatchObject({ state: 'answered' });
  await project.json(['say', job.id, project.message([])]);
  expect(await reread(second)).toMatchObject({ state: 'void', voidReason: 'the job is queued' });
  await box.reach(job, 'review');
});

test.each(['no \0 luck', 'half of \ud83c an emoji'])(
  'a job that fails with %j has one card after a restart',
  async (message) => {
    const project = await Project.create(box);
    const card = await box.decision(await project.run([{ fail: { cause: 'error', message } }]), 'failed');
    await box.json(['down']);
    await box.json(['up']);
    const later = await box.decision(await project.run([FAIL]), 'failed');
    expect((await inboxOf(project)).map(({ id }) => id).sort()).toEqual([card.id, later.id].sort());
  },
);

test('a failed job can go on on another engine, of those that work here', async () => {
  const project = await Project.create(box);
  mkdirSync(join(box.home.root, 'plugins'), { recursive: true });
  copyFileSync(installed('examples', 'plugins', 'shell.ts'), join(box.home.root, 'plugins', 'shell.ts'));
  await expect.poll(async () => JSON.stringify(await project.json(['engines']))).toContain('"shell"');
  const card = await box.decision(await project.run([FAIL]), 'failed');
  await expect.poll(async () => idsOf(await reread(card))).toEqual(['retry', 'reply', 'discard', 'engine:shell']);
  await project.json(['answer', card.id, 'engine:shell', '--digest', card.digest]);
  expect(await project.json(['show', card.jobId])).toMatchObject({ engine: 'shell' });
  await project.json(['discard', card.jobId]);
});

test('a retry that is refused leaves the card open', async () => {
  const project = await Project.create(box);
  const card = await box.decision(await project.run([FAIL]), 'failed');
  await project.git('checkout', '--quiet', '--orphan', 'other');
  await project.git('branch', '-D', 'main');
  expect((await project.muxcrew(['approve', card.id])).stderr).toContain('main no longer exists');
  await project.json(['answer', card.id, 'discard']);
  expect(await inboxOf(project)).toEqual([]);
});

test('words with no change wait for a reply, and hold up the jobs that come after', async () => {
  const project = await Project.create(box);
  const question = 'Should the discount apply before or after tax?';
  const job = await project.run([{ say: question }]);
  const later = await project.run([write('b.txt')], ['--after', job.id]);
  const card = await box.decision(job, 'reply');
  expect(card).toMatchObject({ sections: [{ kind: 'summary', text: question }], holdsUp: '1 other job waits for it' });
  expect(await project.json(['show', later.id])).toMatchObject({
    state: 'queued',
    reason: expect.stringContaining(`"${job.title}"`),
  });
  expect(await project.json(['wait', job.id])).toMatchObject({ state: 'waiting' });
  expect((await project.muxcrew(['wait', job.id, '--until', 'review'])).stderr).toContain('did not reach review');
  expect((await project.muxcrew(['attach', job.id])).exitCode).toBe(1);
  expect((await project.muxcrew(['answer', card.id, 'done', '--note', 'After.'])).stderr).toContain(
    'nobody would read',
  );
  expect((await project.muxcrew(['answer', card.id, 'reply', '--note', ' '])).stderr).toContain('needs a few words');
  await project.json(['answer', card.id, '--note', project.message([write('a.txt')])]);
  await box.reach(job, 'review');
});

test('so do those of a job that edits in place, but not those that -p has printed', async () => {
  const folder = new Project(box);
  folder.write({ 'notes.txt': 'x' });
  await folder.json(['project', 'add', '--in-place']);
  const job = await folder.run([{ say: 'Which notes?' }]);
  await folder.json(['approve', (await box.decision(job, 'reply')).id]);
  expect(await folder.json(['show', job.id])).toMatchObject({ state: 'done', decisions: [] });
  expect(await folder.run([{ say: 'Two.' }], ['-p'])).toMatchObject({ state: 'done', summary: 'Two.' });
  await box.reach(await folder.run([write('a.txt'), { say: 'Written.' }]), 'done', 'waiting');
  expect(await inboxOf(folder)).toEqual([]);
});

test('a job that has stalled, was interrupted, undone or restored has a card until it goes on', async () => {
  const project = await Project.create(box);
  await project.configure('stall_seconds', 1);
  const job = await project.run([write('a.txt'), write('b.txt'), { say: 'So far.' }, { waitFor: box.path() }]);
  await box.hears(job, 'So far.');
  await project.json(['answer', (await box.decision(job, 'stalled')).id, 'interrupt']);
  const interrupted = await box.decision(job, 'paused');
  await project.json(['undo', job.id]);
  const [undone, ...others] = await inboxOf(project);
  expect([undone.body, others, (await reread(interrupted)).state]).toEqual([
    expect.stringContaining('checkpoint'),
    [],
    'void',
  ]);
  await project.json(['answer', undone.id, 'discard']);
  await box.event(job, 'job.cleaned');
  await project.json(['restore', job.id]);
  await project.json(['answer', (await box.decision(job, 'paused')).id, 'hand-in']);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['a.txt']);
});

test('edits in the worktree of a job that is marked as done go on to review', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'Do it yourself.' }]);
  const card = await box.decision(job, 'reply');
  project.worktree(job).write({ 'mine.txt': 'x' });
  expect((await project.muxcrew(['approve', card.id])).stderr).toContain('edited since');
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['mine.txt']);
});

test('an undo that fails leaves a card, and can be tried again', async () => {
  const project = await Project.create(box, { '.gitattributes': 'README.md filter=odd\n' });
  const job = await project.reviewed({ 'a.txt': 'a', 'README.md': 'new\n' });
  for (const [key, value] of Object.entries({ clean: 'cat', smudge: 'false', required: 'true' }))
    await project.git('config', `filter.odd.${key}`, value);
  expect((await project.muxcrew(['undo', job.id])).exitCode).toBe(1);
  expect(await inboxOf(project)).toMatchObject([
    { kind: 'paused', body: expect.stringContaining('to rewind it failed') },
  ]);
  await project.git('config', '--remove-section', 'filter.odd');
  await project.json(['rewind', job.id, '2']);
  await box.reach(job, 'review');
});

test('a stalled job is asked about again after a wait, and loses its card when it speaks', async () => {
  const project = await Project.create(box);
  await project.configure('stall_seconds', 1);
  const gate = box.path();
  const job = await project.run([{ say: 'So far.' }, { waitFor: gate }, write('a.txt')]);
  await box.hears(job, 'So far.');
  await project.json(['approve', (await box.decision(job, 'stalled')).id]);
  const card = await box.decision(job, 'stalled');
  writeFileSync(gate, '');
  await box.reach(job, 'review');
  expect(await reread(card)).toMatchObject({ state: 'void' });
});

test('a job that comes after a cancelled one asks what to do', async () => {
  const project = await Project.create(box);
  const first = await project.reviewed({ 'a.txt': 'a' });
  const later = await project.run([write('b.txt')], ['--after', first.id]);
  await project.json(['discard', first.id]);
  const card = await box.decision(later, 'after');
  expect(card.title).toContain(`"${first.title}"`);
  await project.json(['approve', card.id]);
  await box.reach(later, 'review');
});

test('rows name their project, and are ordered by what they hold up', async () => {
  const [one, other] = await Promise.all(
    ['left', 'right'].map((side) => Project.create(box, {}, { path: join(box.path(), side, 'shop') })),
  );
  const unneeded = await one.reviewed({ 'a.txt': 'a' });
  const failed = await box.reach(await one.run([FAIL]), 'failed');
  const asking = await box.reach(await other.run([{ run: 'touch a.txt' }]), 'waiting');
  const needed = await other.reviewed({ 'b.txt': 'b' });
  const next = await other.run([], ['--after', needed.id]);
  await other.run([], ['--after', next.id]);
  const own = (await one.json(['inbox', '--all'])).filter(({ project }) => project.endsWith('/shop'));
  expect(own.map(({ jobId, projectName, holdsUp }) => [jobId, projectName, holdsUp])).toEqual([
    [needed.id, 'right/shop', '2 other jobs wait for it'],
    [asking.id, 'right/shop', 'its agent waits for it'],
    [failed.id, 'left/shop', null],
    [unneeded.id, 'left/shop', null],
  ]);
  expect((await one.muxcrew(['inbox'])).stdout).toContain(`left/shop · ${failed.title}`);
});

test.for([
  ['merge', 'reject', (project) => project.run([write('a.txt')])],
  ['plan', 'revise', (project) => project.run([{ say: 'A plan.' }], ['--plan'])],
])('asking for changes to a %s with no note ends nothing, while deny cancels', async ([kind, option, start]) => {
  const project = await Project.create(box);
  const job = await start(project);
  const card = await box.decision(job, kind);
  expect((await project.muxcrew(['answer', card.id, option])).stderr).toContain('"Ask for changes" needs a few words');
  expect((await project.muxcrew(['deny', card.id])).stdout).toContain('Cancel the job');
  await box.reach(job, 'cancelled');
});

test('asking for changes sends the line comments that wait, with no marker in the transcript', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a\n' });
  await project.json([
    'review',
    'add',
    job.id,
    'a.txt:1',
    project.message([write('a.txt', 'b\n'), { say: 'Done.\n<commit-message>Say b</commit-message>' }]),
  ]);
  await project.json(['answer', job.decisions[0].id, 'reject']);
  await box.reach(job, 'review');
  expect([project.worktree(job).read('a.txt'), await project.json(['review', 'ls', job.id])]).toEqual(['b\n', []]);
  const { stdout } = await project.muxcrew(['log', job.id]);
  expect(stdout).toMatch(/Sent with it: the lines commented on[\s\S]*Commit message: Say b/);
  expect(stdout).not.toMatch(/\[lines|commit-message/);
});

test('once a job conflicts with its base, resolving is its first action, and no longer when the conflict goes', async () => {
  const project = await Project.create(box);
  const [one, other] = [
    await project.reviewed({ 'README.md': 'one\n' }),
    await project.reviewed({ 'README.md': 'other\n' }),
  ];
  const [card] = other.decisions;
  await expect
    .poll(async () => (await reread(card)).warnings)
    .toEqual([`It conflicts with "${one.title}" in README.md.`]);
  await project.json(['merge', one.id]);
  await expect.poll(async () => idsOf(await reread(card)).slice(0, 2)).toEqual(['resolve', 'merge']);
  expect((await reread(card)).sections[0]).toMatchObject({
    kind: 'warning',
    text: expect.stringContaining('conflict with main'),
  });
  await project.git('reset', '--quiet', '--hard', 'HEAD^');
  await project.json(['radar']);
  expect(await reread(card)).toMatchObject({ state: 'open', options: card.options, body: card.body });
});

test('a merge card has its parts, with the riskiest first', async () => {
  const project = await Project.create(box, { 'check.sh': 'true\n' });
  const job = await project.run(
    [write('a.txt'), write('check.sh', ':\n'), { say: 'Both.' }],
    ['--check', 'sh check.sh'],
  );
  const { sections } = await box.decision(job, 'merge');
  expect(sections.map(({ kind }) => kind)).toEqual(['warning', 'check', 'files', 'cost', 'summary', 'code']);
  expect(sections[2].files.map(({ path }) => path)).toEqual(['check.sh', 'a.txt']);
});

test('each round of the check is given once, with its commit and the line of its failure', async () => {
  const noise = (from, to) => `i=${from}; while [ $i -lt ${to} ]; do echo ok $i; i=$((i+1)); done`;
  const check = `test ! -f a.txt || { ${noise(0, 900)}; echo 'not ok: the total'; ${noise(900, 2000)}; exit 1; }`;
  const project = await Project.create(box);
  box.script('Fix the cause', [{ run: 'sh -c "echo more >> a.txt"' }]);
  await project.configure('mode', 'sandboxed');
  const job = await box.reach(await project.run([write('a.txt')], ['--check', check]), 'failed');
  const rounds = await box.api.call('jobs.checks', { id: job.id });
  expect(rounds.map(({ label, state }) => `${label}: ${state}`)).toEqual([
    'Check, round 1: failed',
    'Check of main alone: passed',
    'Check, round 2: failed',
    'Check, round 3: failed',
  ]);
  expect(new Set(rounds.map(({ commit }) => commit)).size).toBe(4);
  const { lines, failureLine } = rounds.at(-1);
  expect([lines[failureLine], lines.at(-2), lines.length < 1010]).toEqual(['not ok: the total', 'ok 1999', true]);
});

async function addRoutine(project, kind, steps, more = {}) {
  const which = { folder: project.path, name: 'nightly' };
  const prompt = project.message(steps);
  await box.api.call('routines.add', { ...which, kind, cron: '0 0 29 2 *', engine: 'demo', prompt, ...more });
  return { which, prompt, run: () => box.api.call('routines.run', which) };
}

test.for(['research', 'task'])('a %s routine that keeps failing has one card, until a run goes well', async (kind) => {
  const project = await Project.create(box);
  const { prompt, run } = await addRoutine(project, kind, [FAIL]);
  await run();
  const [card] = await eventually(async () => (await inboxOf(project)).length > 0 && inboxOf(project));
  expect(card).toMatchObject({ kind: 'routine', jobTitle: 'nightly', project: project.path });
  box.script(prompt, [{ fail: { cause: 'error', message: 'Still down' } }]);
  await run();
  await expect
    .poll(() => inboxOf(project))
    .toMatchObject([{ id: card.id, title: 'The routine has failed: Still down' }]);
  box.script(prompt, [{ say: 'All is well.' }]);
  await run();
  await expect.poll(() => inboxOf(project)).toEqual([]);
});

test("a routine's job that the person has retried has a card of its own if it fails again", async () => {
  const project = await Project.create(box);
  const { jobId } = await (await addRoutine(project, 'task', [FAIL])).run();
  box.script(CONTINUE, [FAIL]);
  await project.json(['answer', (await eventually(async () => (await inboxOf(project))[0])).id, 'retry']);
  await expect.poll(() => inboxOf(project)).toMatchObject([{ kind: 'failed', jobId }]);
});

test('a routine that fails after its older card was dismissed gets a new one', async () => {
  const project = await Project.create(box);
  const { which, prompt, run } = await addRoutine(project, 'research', [FAIL]);
  onTestFinished(() => box.api.call('routines.remove', which));
  await run();
  const older = await eventually(async () => (await inboxOf(project))[0]);
  const gate = box.path();
  box.script(prompt, [{ waitFor: gate }, FAIL]);
  await run();
  await project.json(['approve', older.id]);
  writeFileSync(gate, '');
  await expect.poll(() => inboxOf(project)).toMatchObject([{ kind: 'routine' }]);
});

test('a watch that can read its page again loses its card', async () => {
  let status = 500;
  const server = createServer((_request, response) => response.writeHead(status).end('The page.'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const project = await Project.create(box);
  const url = `http://127.0.0.1:${server.address().port}/`;
  const { run } = await addRoutine(project, 'watch', [], { url });
  await run();
  await expect.poll(() => inboxOf(project)).toMatchObject([{ kind: 'routine' }]);
  status = 200;
  await run();
  await expect.poll(() => inboxOf(project)).toEqual([]);
});

test('a routine that was refused something can be run again and allowed to ask', async () => {
  const project = await Project.create(box);
  const { which, run } = await addRoutine(project, 'task', [{ run: 'touch a.txt' }, { say: 'I could not.' }]);
  onTestFinished(() => box.api.call('routines.remove', which));
  await run();
  const [card] = await eventually(async () => (await inboxOf(project)).length > 0 && inboxOf(project));
  expect(card.body).toMatch(/Refused: .*touch a\.txt[\s\S]*I could not\./);
  await project.json(['answer', card.id, 'ask']);
  await expect.poll(() => inboxOf(project)).toMatchObject([{ kind: 'permission' }]);
});

test("a skipped firing does not hide a routine's last report", async () => {
  const project = await Project.create(box);
  const { which, run } = await addRoutine(project, 'chat', [{ say: 'The report.' }]);
  const thread = { id: (await run()).jobId };
  await box.reach(thread, 'done');
  await project.json(['say', thread.id, project.message([{ waitFor: box.path() }])]);
  expect((await run()).state).toBe('skipped');
  expect(await box.api.call('routines.remove', which)).toMatchObject({
    last: { report: 'The report.' },
    skipped: { state: 'skipped' },
  });
  await project.json(['cancel', thread.id]);
});
