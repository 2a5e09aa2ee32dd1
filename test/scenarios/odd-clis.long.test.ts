import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONTINUE } from '../../src/work/conversations/prompts.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const SUCCESS = { type: 'result', subtype: 'success', session_id: 's', result: 'Done.' };
const printing = (line) => `touch a.txt; echo '${JSON.stringify(line)}'`;

/** In place of Claude Code: it passes the look at its version and login, reads the brief, and then runs `script`. */
function standIn(script, whenTakenOver = ':') {
  const probes = `case $1 in --version) echo 2.1.358; exit;; auth) echo '{"loggedIn":true}'; exit;; esac`;
  rmSync(join(box.bin, 'claude'), { force: true });
  writeFileSync(
    join(box.bin, 'claude'),
    `#!/bin/sh\n${probes}\nif [ -t 0 ]; then ${whenTakenOver}; exit; fi\nread -r brief\n${script}\n`,
    { mode: 0o755 },
  );
}

/** An agent added in config. It writes a file, says these words, if any, and ends its turn like this. */
async function addAgent(name, end, text) {
  const agent = box.path('agent');
  const results = {
    initialize: { protocolVersion: 1, agentCapabilities: {} },
    'session/new': { sessionId: 's' },
    'session/prompt': end,
  };
  const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } };
  const words = text ? [{ method: 'session/update', params: { sessionId: 's', update } }] : [];
  writeFileSync(
    agent,
    `const print = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
    require('readline').createInterface(process.stdin).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      if (method === 'session/prompt') {
        require('fs').writeFileSync('a.txt', 'half done');
        ${JSON.stringify(words)}.forEach(print);
      }
      print({ id, result: ${JSON.stringify(results)}[method] });
    });`,
  );
  await box.json(['config', 'set', `engines.${name}.command`, JSON.stringify(['node', agent])]);
}

const runOn = (project, engine) => project.json(['run', 'x', '--engine', engine]);

test('a CLI that prints its result and never exits is stopped, and with no usage its cost is unknown', async () => {
  standIn(`trap '' HUP TERM; ${printing(SUCCESS)}; while :; do sleep 1; done`);
  const job = await box.reach(await runOn(await Project.create(box), 'claude'), 'review');
  expect(job).toMatchObject({
    summary: 'Done.',
    runs: [{ outcome: 'succeeded' }, { outcome: 'succeeded' }],
    spend: { usd: null },
  });
  expect(isAlive((await box.event(job, 'agent.started')).pid)).toBe(false);
});

test('a CLI that prints "not logged in" and exits is quoted, and the job can be retried or discarded', async () => {
  standIn('echo "Error: not logged in" >&2; exit 1');
  const project = await Project.create(box);
  const [retried, discarded] = [await runOn(project, 'claude'), await runOn(project, 'claude')];
  for (const job of [retried, discarded]) expect((await box.reach(job, 'failed')).reason).toContain('not logged in');
  expect(await project.json(['discard', discarded.id])).toMatchObject({ state: 'cancelled' });
  standIn(printing(SUCCESS));
  await project.json(['retry', retried.id]);
  await box.reach(retried, 'review');
});

test('a job whose CLI was missing can be retried once it is there', async () => {
  rmSync(join(box.bin, 'claude'), { force: true });
  const project = await Project.create(box);
  const job = JSON.parse((await project.muxcrew(['run', 'x', '--engine', 'claude', '--json'])).stdout);
  expect(job.reason).toContain('Claude Code is not installed');
  standIn(printing(SUCCESS));
  await project.json(['retry', job.id]);
  await box.reach(job, 'review');
});

test.each([
  [{ is_error: true, result: 'API Error: 500' }, 'API Error: 500'],
  [{ result: '', terminal_reason: 'unheard_of', usage: { input_tokens: 0, output_tokens: 0 } }, 'unheard_of'],
])('a "success" with %j fails the job, with no merge decision', async (fields, reason) => {
  standIn(printing({ ...SUCCESS, ...fields }));
  expect(await box.reach(await runOn(await Project.create(box), 'claude'), 'failed', 'review')).toMatchObject({
    state: 'failed',
    reason: expect.stringContaining(reason),
    decisions: [{ kind: 'failed' }],
  });
});

test.for(['end_turn', 'unknown'])(
  'a turn that ends as %s with no words and no tokens fails the job, with no merge decision',
  async (stopReason) => {
    await addAgent('mute', { stopReason, usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 } });
    expect(await box.reach(await runOn(await Project.create(box), 'mute'), 'failed', 'review')).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining('the model gave no answer'),
      decisions: [{ kind: 'failed' }],
    });
  },
);

test('a NUL, a lone surrogate and an emoji are stored in the text of an error and in the result', async () => {
  const odd = 'nul \0 lone \ud800 emoji 🎉';
  const stored = expect.stringMatching(/nul .? lone . emoji 🎉/);
  const project = await Project.create(box);
  const job = await box.reach(await project.run([{ fail: { cause: 'error', message: odd } }]), 'failed');
  expect([job.reason, (await box.event(job, 'turn.ended')).result.message]).toEqual([stored, odd]);
  box.script(CONTINUE, [{ write: 'a.txt', content: 'a' }, { say: odd }]);
  await project.json(['retry', job.id]);
  const { summary } = await box.reach(job, 'review');
  expect([summary, (await box.event(job, 'turn.ended')).result.text]).toEqual([stored, odd]);
  await project.json(['merge', job.id]);
});

test('a line of 20 MB that arrives cut inside a character is read whole, among lines that mean nothing', async () => {
  const [head, tail, gate] = [box.path(), box.path(), box.path()];
  const line = Buffer.from(`${JSON.stringify({ ...SUCCESS, result: `${'🎉'.repeat(5_000_000)} The end.` })}\n`);
  const cut = line.lastIndexOf('🎉') + 2;
  writeFileSync(head, Buffer.concat([Buffer.from('not json\n{"type":"unheard_of"}\n'), line.subarray(0, cut)]));
  writeFileSync(tail, line.subarray(cut));
  standIn(`touch a.txt; cat ${head}; ${shellWaitFor(gate)}; cat ${tail}`);
  const job = await runOn(await Project.create(box), 'claude');
  await box.event(job, 'agent.started');
  const raw = join(box.home.runs, (await box.reach(job, 'running')).runs[0].id, 'raw.jsonl');
  await eventually(() => statSync(raw, { throwIfNoEntry: false })?.size >= statSync(head).size);
  writeFileSync(gate, '');
  await box.reach(job, 'review');
  const { text } = (await box.event(job, 'turn.ended')).result;
  expect(text.replace(/(🎉)+/gu, '🎉')).toMatch(/^🎉\s*\[… \d+ characters cut …\]\s*🎉 The end\.$/u);
});

test('under a cap, an agent that never tells its tokens waits for a decision from its second job on', async () => {
  await addAgent('untold', { stopReason: 'end_turn' }, 'Done.');
  const project = await Project.create(box);
  await project.configure('project_budget_usd', 5);
  await box.reach(await runOn(project, 'untold'), 'review');
  const held = await runOn(project, 'untold');
  await project.json(['answer', (await box.decision(held, 'price')).id, 'uncounted']);
  await box.reach(held, 'review');
});

test('what a takeover changes in place is one step to undo', async () => {
  const init = `echo '{"type":"system","subtype":"init","session_id":"s"}'`;
  standIn(`${init}; ${printing(SUCCESS)}`, 'echo by hand > b.txt; echo by hand > c.txt');
  const folder = new Project(box);
  folder.write({ 'b.txt': 'old' });
  await folder.json(['project', 'add', '--in-place']);
  const job = await box.reach(await runOn(folder, 'claude'), 'done');
  await folder.json(['takeover', job.id]);
  await eventually(() => folder.read('c.txt'));
  await box.reach(job, 'done');
  expect((await folder.json(['undo', job.id])).rewound.paths).toEqual(['b.txt', 'c.txt']);
  expect([folder.read('b.txt'), folder.read('c.txt')]).toEqual(['old', undefined]);
});
