import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

/** Its steps' prompts are made of the demo agent's scenes. */
async function withWorkflow(describe, { isCommitted = false } = {}) {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  const files = { '.muxcrew/workflows/w.yaml': stringify(describe((steps) => project.message(steps))) };
  await (isCommitted ? project.commit(files) : project.write(files));
  return { project, start: (...args) => project.json(['workflow', 'run', 'w', ...args]) };
}
const roomOf = ({ id }) => box.api.call('crew.room', { id });
const memberOf = (job, name) => eventually(async () => (await roomOf(job)).members.find((one) => one.name === name));

test('independent steps run at once, text is carried forward as text, and neither a restart nor a retry repeats a step', async () => {
  const [mended, gate] = [box.path(), box.path()];
  const trick = '$(touch pwned) {{ brief }} @README.md';
  const { project, start } = await withWorkflow((scene) => ({
    steps: [
      {
        id: 'left',
        prompt: scene([{ use: { usd: 1 } }, { write: 'left', content: '' }, { waitFor: 'right' }, { say: trick }]),
      },
      {
        id: 'right',
        prompt: scene([{ use: { usd: 2 } }, { write: 'right', content: '' }, { waitFor: 'left' }, { waitFor: gate }]),
      },
      {
        id: 'test',
        needs: ['left', 'right'],
        env: { SAID: '{{ steps.left.output }}' },
        run: `echo "$SAID"; test -e ${mended}`,
      },
      { id: 'confirm', needs: 'test', ask: 'It said: {{ steps.test.output }}' },
      {
        id: 'finish',
        needs: ['left', 'confirm'],
        session: 'continue',
        model: 'complex',
        prompt: `${scene([{ say: 'Finished.' }])} {{ brief }} / {{ steps.confirm.output }}`,
      },
    ],
  }));
  const job = await start('the brief');
  await eventually(async () => (await roomOf(job)).steps[0].state === 'done');
  await box.killDaemon();
  writeFileSync(gate, '');
  await box.json(['up']);
  expect((await box.reach(job, 'failed')).reason).toMatch(/^step test failed: it exited with code 1/);

  writeFileSync(mended, '');
  await project.json(['retry', job.id]);
  await project.json(['approve', (await box.decision(job, 'step')).id]);
  const done = await box.reach(job, 'review');
  expect(done).toMatchObject({ summary: 'Finished.', spend: { usd: 3 }, diffSize: { files: 2 } });
  expect(done.runs.map(({ purpose }) => purpose).join()).toBe('lead,member,member,command,lead,command,member');
  const { prompt, reference, launch } = await box.taskOf(job);
  expect([prompt, reference, launch.sessionId]).toEqual([
    expect.stringContaining(`the brief / It said: ${trick}`),
    '',
    expect.any(String),
  ]);
  expect((await project.json(['spend', '--by', 'agent'])).groups.map(({ name }) => name)).toEqual(['right', 'left']);
});

test('a fan-out of three with a judge lands only the chosen attempt', async () => {
  const script = box.path();
  writeFileSync(script, 'cp ground.txt "$(basename "$PWD").txt"');
  const { project, start } = await withWorkflow((scene) => ({
    defaults: { permission_mode: 'full-auto' },
    steps: [
      { id: 'ground', run: 'echo shared > ground.txt' },
      {
        id: 'try',
        needs: 'ground',
        strategy: { parallel: 3, isolated_worktrees: true },
        prompt: scene([{ run: `sh ${script}` }, { say: 'Mine.' }]),
      },
      {
        id: 'judge',
        needs: 'try',
        prompt: `${scene([{ say: 'The second is best.\n\n**PICK: 2**' }])} {{ steps.try.outputs }}`,
      },
      { id: 'after', needs: 'judge', run: 'ls *.txt' },
    ],
  }));
  expect((await project.muxcrew(['workflow', 'run', 'w'])).stderr).toContain(
    'Step try would have to ask: its file asks for full-auto, and the project has not opted in',
  );
  await project.configure('allow_full_auto', true);
  const job = await box.reach(await start(), 'review');
  const [chosen, other, judge] = [
    await memberOf(job, 'try-2'),
    await memberOf(job, 'try-1'),
    await memberOf(job, 'judge'),
  ];
  const { prompt, reference } = await box.taskOf(judge);
  expect([prompt, reference.match(/name="attempt \d"/g).length, (await roomOf(job)).steps[3].outputs[0]]).toEqual([
    expect.stringContaining('Attempt 3:\nMine.'),
    3,
    expect.stringContaining(chosen.id),
  ]);
  await project.json(['merge', job.id]);
  expect((await project.git('ls-files', '*.txt')).split('\n').sort()).toEqual(
    [`${chosen.id}.txt`, 'ground.txt'].sort(),
  );
  await eventually(async () => (await project.git('worktree', 'list')).split('\n').length === 2);
  expect((await project.json(['diff', other.id])).files.map(({ path }) => path)).toContain(`${other.id}.txt`);
});

test('attempts that nobody picks from are put to the person, and a red check goes to the last agent that wrote', async () => {
  const { project, start } = await withWorkflow((scene) => ({
    steps: [
      { id: 'base', prompt: scene([{ write: 'base.txt', content: '' }]) },
      {
        id: 'try',
        needs: 'base',
        strategy: { parallel: 2, isolated_worktrees: true },
        prompt: scene([{ write: 'a.txt', content: '' }]),
      },
    ],
  }));
  box.script('Fix the cause', [{ write: 'fixed.txt', content: '' }]);
  const job = await start('--check', 'test ! -e a.txt || test -e fixed.txt');
  await project.json(['answer', (await box.decision(job, 'attempt')).id, 'Attempt 1']);
  expect((await box.reach(job, 'review')).diffSize.files).toBe(3);
});

test('a workflow that came with the repository waits for trust, and a cancel stops its steps', async () => {
  const marker = box.path();
  const { project, start } = await withWorkflow(() => ({ steps: [{ id: 'a', run: `touch ${marker}; sleep 600` }] }), {
    isCommitted: true,
  });
  const job = await start();
  const { id, body } = await box.decision(job, 'trust');
  expect([body, existsSync(marker)]).toEqual([expect.stringContaining('sleep 600'), false]);
  await project.json(['approve', id]);
  await eventually(() => existsSync(marker));
  expect((await project.json(['cancel', job.id])).runs.map(({ outcome }) => outcome)).toEqual(['succeeded', 'stopped']);
});

test.each([
  [{ permission_mode: 'reviewed' }, 'The file asks for the mode reviewed.'],
  [{}, 'the project has not opted in to full-auto.'],
])('a scheduled run that would have to ask fails, naming the step and the cause: %o', async (defaults, cause) => {
  const { project } = await withWorkflow((scene) => ({
    on: { schedule: '0 0 29 2 *' },
    defaults,
    steps: [{ id: 'nightly', prompt: scene([{ run: 'touch a' }]) }],
  }));
  await project.json(['workflow', 'check']);
  await project.json([
    'approve',
    (await eventually(async () => (await project.json(['inbox'])).find(({ jobId }) => !jobId))).id,
  ]);
  await eventually(async () => (await project.json(['routine', 'ls'])).length === 1);
  await project.json(['routine', 'run', 'workflow-w']);
  const { reason } = await box.reach((await project.json(['ls']))[0], 'failed');
  expect([reason, reason]).toEqual([
    expect.stringContaining('step nightly would have to ask'),
    expect.stringContaining(cause),
  ]);
  await expect.poll(() => project.json(['inbox'])).toMatchObject([{ kind: 'routine', jobTitle: 'workflow-w' }]);
});

test('an unknown engine or agent is named with its line, beside the other faults', async () => {
  const lines = [
    'defaults:',
    '  engine: dmeo',
    'steps:',
    '  - { id: a, prompt: one }',
    '  - { id: b, prompt: two }',
    '  - id: c',
    '    prompt: three',
    '    agent: nobody',
  ];
  const project = await Project.create(box, {
    '.muxcrew/workflows/cast.yaml': lines.join('\n'),
    '.muxcrew/workflows/all.yaml': [...lines, '    needs: gone', '    session: continue', '    modle: x'].join('\n'),
  });
  const faultsOf = async (...args) => (await project.muxcrew(['workflow', ...args])).stderr.split('\n');
  const at = (line, text) => expect.stringMatching(`\\.yaml:${line}: .*${text}`);
  const engine = at(2, 'no engine "dmeo". Did you mean demo');
  expect(await faultsOf('run', 'cast')).toEqual([engine, at(8, 'no agent "nobody"')]);
  expect(await faultsOf('check', 'cast')).toEqual([engine, at(8, 'no agent "nobody"')]);
  expect(await faultsOf('check', 'all')).toEqual([engine, at(9, 'no step gone'), at(10, 'continue'), at(11, 'modle')]);
});
