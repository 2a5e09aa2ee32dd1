import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const toolResults = async (job) => (await box.events(job)).filter(({ type }) => type === 'tool.finished');

test('a denied command does not run, and the agent gets the note', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch no.txt' }]);
  await project.json(['deny', (await box.decision(job)).id, '--note', 'not now']);
  expect((await box.reach(job, 'done')).reason).toContain('no changes');
  expect(await toolResults(job)).toMatchObject([{ status: 'denied', output: expect.stringContaining('not now') }]);
});

test('an edited command runs in place of the one asked for, as Windows saved it', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch asked.txt' }]);
  const file = box.path();
  writeFileSync(file, '\ufefftouch edited.txt\r\n');
  await project.json(['approve', (await box.decision(job)).id, '--edited', file]);
  await box.reach(job, 'review');
  expect((await project.json(['diff', job.id])).files.map(({ path }) => path)).toEqual(['edited.txt']);
});

test('approve --edit opens the command in the editor', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch asked.txt' }]);
  const decision = await project.json(['approve', (await box.decision(job)).id, '--edit'], {
    env: { EDITOR: 'sed -i.bak s/asked/mine/' },
  });
  expect(decision.answer.edited).toBe('touch mine.txt');
});

test('of two answers at once, one reaches the agent and the other is told', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  const { id } = await box.decision(job);
  const results = await Promise.allSettled(
    ['approve', 'deny'].map((role) => box.api.call('decisions.answer', { id, role })),
  );
  expect(results.filter(({ reason }) => reason).map(({ reason }) => reason.message)).toEqual([
    expect.stringContaining('already answered'),
  ]);
  await box.reach(job, 'review', 'done');
  expect(await toolResults(job)).toMatchObject([{ status: results[0].status === 'fulfilled' ? 'ok' : 'denied' }]);
});

test('always allow for the job covers that command only, in that job only', async () => {
  const project = await Project.create(box);
  const job = await project.run([
    { run: 'touch a.txt' },
    { run: 'touch a.txt' },
    { run: 'touch a.txt && touch b.txt' },
  ]);
  await project.json(['approve', (await box.decision(job)).id, '--always', 'job']);
  expect((await box.decision(job)).body).toBe('touch a.txt && touch b.txt');
  expect((await box.decision(await project.run([{ run: 'touch a.txt' }]))).body).toBe('touch a.txt');
});

test('always allow for the project frees waiting jobs and later ones, until it is revoked', async () => {
  const project = await Project.create(box);
  const steps = [{ run: 'touch a.txt' }];
  const [first, second] = [await project.run(steps), await project.run(steps)];
  await box.decision(second);
  await project.json(['answer', (await box.decision(first)).id, 'allow-project']);
  for (const job of [first, second, await project.run(steps)]) await box.reach(job, 'review');
  const [rule] = await project.json(['project', 'allowed']);
  expect(rule.allows).toBe('touch a.txt');
  await project.json(['project', 'revoke', rule.id]);
  await box.decision(await project.run(steps));
});

test('questions take a label, several numbers or free text', async () => {
  const project = await Project.create(box);
  const ask = (text, multiple) => ({
    ask: { text, multiple, options: ['Red', 'Green', 'Blue'].map((label) => ({ label })) },
  });
  const job = await project.run([ask('One?', false), ask('Several?', true), ask('Other?', false)]);
  const { id } = await box.decision(job, 'question');
  expect((await project.muxcrew(['inbox'])).stdout).toMatch(/One\?[\s\S]*1\. Red[\s\S]*3\. Blue/);
  for (const wrong of [
    ['answer', id, 'Pink'],
    ['answer', id, '1', '2'],
    ['answer', id],
    ['approve', id],
  ]) {
    expect(await project.muxcrew(wrong)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('2: Green') });
  }
  await project.json(['answer', id, 'green']);
  await project.json(['answer', (await box.decision(job, 'question')).id, '1', '3']);
  await project.json(['answer', (await box.decision(job, 'question')).id, '--note', 'Teal']);
  await box.reach(job, 'done');
  const said = (await box.events(job)).filter(({ role }) => role === 'assistant').map(({ text }) => text);
  expect(said).toEqual(['You chose Green.', 'You chose Red and Blue.', 'You chose Teal.']);
});

test('a request that the agent withdraws is void, and silence allows nothing', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  const { id } = await box.decision(job);
  await project.json(['interrupt', job.id]);
  await box.event(job, 'decision.voided');
  expect((await project.muxcrew(['approve', id])).stderr).toContain('void: the agent withdrew it');
  expect(project.worktree(job).read('a.txt')).toBeUndefined();
});

test('reviewed asks for an edit, and shows its diff', async () => {
  const job = await (await Project.create(box)).run(
    [{ read: 'README.md' }, { write: 'README.md', content: 'goodbye\n' }],
    ['--mode', 'reviewed'],
  );
  expect(await box.decision(job)).toMatchObject({
    title: 'Edit README.md?',
    body: expect.stringContaining('-hello\n+goodbye'),
  });
});

test("full-auto needs the project's opt-in, and guards still hold in it", async () => {
  const project = await Project.create(box);
  const refused = await project.muxcrew(['run', 'x', '--engine', 'demo', '--mode', 'full-auto']);
  expect(refused).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('config set --project allow_full_auto true'),
  });
  await project.json(['config', 'set', '--project', 'allow_full_auto', 'true']);
  const job = await project.run(
    [{ run: 'touch a.txt' }, { write: '.env', content: 'x' }, { run: 'git push --force' }],
    ['--mode', 'full-auto'],
  );
  const guarded = await box.decision(job);
  expect([guarded.title, guarded.options.map(({ id }) => id)]).toEqual([
    expect.stringContaining('force-pushes'),
    ['allow', 'deny'],
  ]);
  expect((await toolResults(job)).map(({ status }) => status)).toEqual(['ok', 'denied']);
});

test('an answer that carries the digest of other content is refused, and one with its own is taken', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a' }, { run: 'touch b' }]);
  const first = await box.decision(job);
  await project.json(['approve', first.id, '--digest', first.digest]);
  const second = await eventually(async () =>
    (await project.json(['show', job.id])).decisions.find(({ id }) => id !== first.id),
  );
  for (const verb of ['approve', 'deny'])
    expect((await project.muxcrew([verb, second.id, '--digest', first.digest])).stderr).toContain(
      'is not what you have read',
    );
  expect((await box.decision(job)).id).toBe(second.id);
});
