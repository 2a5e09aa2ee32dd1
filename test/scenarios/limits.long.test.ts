import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const writes = (count) => Array.from({ length: count }, (_, index) => ({ write: `${index + 1}.txt`, content: 'x' }));
const filesOf = async (job) => (await box.api.call('jobs.diff', { id: job.id })).files.length;

test('an unattended job never waits: each ask becomes a refusal with its cause', async () => {
  const project = await Project.create(box);
  const question = { text: 'Which?', multiple: false, options: [{ label: 'A' }] };
  const job = await box.reach(
    await project.run([{ run: 'touch a.txt' }, { run: 'sudo ls' }, { ask: question }], ['--unattended']),
    'done',
  );
  expect((await project.muxcrew(['log', job.id])).stdout).toMatch(
    /unattended, and auto-edit would ask[\s\S]*unattended, and this command runs as another user[\s\S]*Nobody is there/,
  );
});

test('a run stops at the bound on tool calls, and one in full-auto is told to carry on three times first', async () => {
  const project = await Project.create(box);
  await project.configure('max_tool_calls', 2);
  await project.configure('allow_full_auto', true);
  for (const [mode, allowed, reminders] of [
    ['auto-edit', 2, 0],
    ['full-auto', 8, 3],
  ]) {
    const job = await box.reach(await project.run(writes(20), ['--mode', mode]), 'failed');
    const told = (await box.events(job)).filter(({ text }) => text?.includes('carry on'));
    expect([job.reason, await filesOf(job), told.length]).toEqual([
      expect.stringContaining('limit of 2 tool calls'),
      allowed,
      reminders,
    ]);
  }
});

test('a run stops when it repeats a call with the same result, but not when the result changes', async () => {
  const project = await Project.create(box);
  await project.configure('allow_full_auto', true);
  const repeating = (run) => project.run(Array(8).fill({ run }), ['--mode', 'full-auto']);
  expect((await box.reach(await repeating('ls'), 'failed')).reason).toContain('same tool call 5 times');
  await box.reach(await repeating('echo x >> a.txt; cat a.txt'), 'review');
});

test('a silent run is flagged as stalled until it speaks, and one that waits for a person is not', async () => {
  const project = await Project.create(box);
  await project.configure('stall_seconds', 2);
  const gate = box.path();
  const asking = await project.run([{ run: 'touch a.txt' }]);
  const request = await box.decision(asking);
  const silent = await project.run([{ waitFor: gate }, { say: 'Back.' }, { run: 'touch a.txt' }]);
  await expect
    .poll(async () => (await project.muxcrew(['ls'])).stdout)
    .toMatch(/running.*stalled: the agent has been silent for 2s/);
  expect(
    (await box.events(asking)).filter(({ type }) => type === 'runner.stalled').at(-1)?.silentMs ?? null,
  ).toBeNull();
  writeFileSync(gate, '');
  await box.decision(silent);
  expect((await box.event(silent, 'runner.stalled')).silentMs).toBeNull();
  await project.json(['deny', request.id]);
});

test("config adds to the guards, and a repository's additions need no trust", async () => {
  const project = await Project.create(box, {
    '.muxcrew/config.toml': 'never_write = ["vendor/", "!.env"]\nalways_ask = ["kubectl delete"]\n',
  });
  await project.configure('allow_full_auto', true);
  const job = await project.run(
    [
      { write: 'vendor/a.txt', content: 'x' },
      { write: '.env', content: 'x' },
      { run: 'env kubectl -n prod delete pod x' },
    ],
    ['--mode', 'full-auto'],
  );
  const { id, title } = await box.decision(job);
  expect([title, await filesOf(job)]).toEqual([expect.stringContaining('always_ask list (kubectl delete)'), 0]);
  expect((await project.muxcrew(['approve', id, '--always', 'job'])).stderr).toContain('just once');
});
