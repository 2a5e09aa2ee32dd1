import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const send = (to, text) => ({ tool: 'agent_send', input: { to, text } });
const ask = (question) => ({ tool: 'ask_manager', input: { question } });
const roomOf = ({ id }) => box.api.call('crew.room', { id });
const resultsOf = async (job, name) =>
  (await box.events((await roomOf(job)).members.find((one) => one.name === name))).flatMap(({ type, output }) =>
    type === 'tool.finished' ? output : [],
  );

/** Every member's first message holds the brief, so later scenes must win over the leader's. */
async function withTeam(members, flags, opening, scenes = {}, files = {}) {
  const project = await Project.create(box, files);
  await project.configure('engine', 'demo');
  await project.json(['team', 'new', 't', ...members, ...flags]);
  const brief = project.message(opening);
  for (const [when, steps] of Object.entries(scenes)) box.script(when, steps);
  return { project, start: (...more) => project.json(['run', brief, '--team', 't', ...more]) };
}

test('with one slot, a manager assigns, answers three questions from its own conversation, and specialists take turns', async () => {
  const { project, start } = await withTeam(
    ['boss', 'ui', 'api'],
    ['--pattern', 'organization'],
    [{ write: 'boss.txt', content: '' }, send('api', 'Do the API.'), send('ui', 'Do the UI.')],
    {
      'Do the API.': [
        ...['one', 'two', 'three', 'four'].map(ask),
        send('ui', 'x'),
        { write: 'api.txt', content: '' },
        { say: 'API done.' },
      ],
      'Do the UI.': [{ read: 'api.txt' }, { write: 'ui.txt', content: '' }, { say: 'UI done.' }],
      'asks you this': [{ say: 'Use REST.' }],
      'Report from': [{ say: 'All done.' }],
    },
    { 'ORCHESTRATE.md': 'For people.\r\n---\r\nWrite haiku.\r\n', '.muxcrew/agents/ui.md': 'Mind the pixels.' },
  );
  for (const key of ['max_concurrent', 'max_live']) await box.json(['config', 'set', key, '1']);
  const job = await box.reach(await start(), 'review');
  for (const key of ['max_concurrent', 'max_live']) await box.json(['config', 'set', key, '20']);

  expect([job.summary, (await project.json(['diff', job.id])).files.map(({ path }) => path)]).toEqual([
    'All done.',
    ['api.txt', 'ui.txt'],
  ]);
  expect((await resultsOf(job, 'api')).slice(0, 5)).toEqual([
    ...Array(3).fill('Use REST.'),
    expect.stringContaining('asked 3 times'),
    expect.stringContaining('Only the manager'),
  ]);
  const { launch, prompt } = await box.taskOf((await roomOf(job)).members[1]);
  expect(launch.instructions).toMatch(/^(?![\s\S]*For people)[\s\S]*Write haiku\.[\s\S]*Mind the pixels\./);
  expect(prompt).toContain('- boss (leader, demo, free)\n- ui (demo, at work)');
  expect((await box.taskOf(job)).prompt).toMatch(/Report from api:\n\nAPI done\.\n\nReport from ui/);
});

test('two agents that bounce a message for ever are stopped, and so is a flood', async () => {
  const posts = Array.from({ length: 3 }, (_, index) => ({ tool: 'post_message', input: { text: `note ${index}` } }));
  const { project, start } = await withTeam(
    ['lead', 'a', 'b'],
    [],
    [send('a', 'ping'), ...posts, { tool: 'read_messages', input: {} }],
    { ping: [send('b', 'pong')], pong: [send('a', 'ping')] },
  );
  project.write({
    '.muxcrew/config.toml': '[teams.t]\nmembers = ["lead", "a", "b"]\nmax_hops = 4\nmax_messages = 3\n',
  });
  const job = await box.reach(await start(), 'failed');
  expect(job.reason).toBe('its messages have gone 4 hops (max_hops) without an end, last from b to a');
  expect((await resultsOf(job, 'lead')).slice(3)).toEqual([
    expect.stringContaining('3 messages in a turn'),
    expect.stringContaining('note 1'),
  ]);

  project.write({ '.muxcrew/config.toml': '[teams.t]\nmembers = ["lead", "a", "b"]\nmax_turns = 3\n' });
  expect((await box.reach(await start(), 'failed')).reason).toContain('3 turns (max_turns)');
});

test('work for a busy role is queued, given to a new member or returned, as the person says; unattended, it is queued', async () => {
  const gate = box.path();
  const parts = ['first', 'second', 'third', 'fourth'];
  const scenes = Object.fromEntries(
    parts.map((part) => [`the ${part} part`, [{ write: part, content: '' }, { waitFor: gate }]]),
  );
  const { project, start } = await withTeam(
    ['lead', 'c/coder'],
    [],
    parts.map((part) => send('coder', `the ${part} part`)),
    { ...scenes, 'Message from muxcrew': [], 'Report from': [{ say: 'Done.' }] },
  );
  const job = await start();
  const open = await eventually(async () => {
    const { decisions } = await project.json(['show', job.id]);
    return decisions.length === 3 && decisions;
  });
  for (const [index, choice] of ['queue', 'add', 'return'].entries())
    await project.json(['answer', open[index].id, choice]);
  await project.json(['spawn', 'tester', job.id]);
  await eventually(() => project.worktree(job).read('third') === '');
  const windows = await box.tmux('list-panes', '-t', await box.windowOf(job), '-F', '#{pane_dead}');
  expect(windows.match(/0/g).length).toBeGreaterThan(1);
  writeFileSync(gate, '');
  await box.reach(job, 'review');
  expect((await project.json(['diff', job.id])).files.map(({ path }) => path)).toEqual(['first', 'second', 'third']);
  expect((await roomOf(job)).members.map(({ name }) => name)).toEqual(['lead', 'c', 'coder-2', 'tester']);
  expect((await box.reach(await start('--unattended'), 'review')).diffSize.files).toBe(4);
});

/** The leader and a member each spend 60 cents of a dollar. */
async function overspendingTeam() {
  const { project, start } = await withTeam(['lead', 'c'], [], [{ use: { usd: 0.6 } }, send('c', 'Spend some.')], {
    'Spend some.': [{ run: 'touch a' }, { use: { usd: 0.6 } }, { read: 'a' }, { waitFor: box.path() }],
    'You were stopped': [],
    'Report from': [],
  });
  const job = await start('--budget', '1');
  await project.json(['approve', (await box.decision(job)).id]);
  return { project, job };
}

test("members spend one budget, and a member's request shows on the job", async () => {
  const { project, job } = await overspendingTeam();
  await project.json(['approve', (await box.decision(job, 'budget')).id]);
  expect(await box.reach(job, 'review')).toMatchObject({ budgetUsd: 1.8, spend: { usd: 1.2 } });
  expect((await roomOf(job)).members.map(({ spend }) => spend.usd)).toEqual([0.6, 0.6]);
  expect(await project.json(['spend', '--by', 'job'])).toMatchObject({
    groupCount: 1,
    groups: [{ key: job.id, spend: { usd: 1.2 } }],
  });
});

test('a refused raise cancels the whole team, and keeps its work', async () => {
  const { project, job } = await overspendingTeam();
  await project.json(['deny', (await box.decision(job, 'budget')).id]);
  const { reason, spend, worktree } = await box.reach(job, 'cancelled');
  expect([reason, spend.usd]).toEqual([expect.stringContaining('budget'), 1.2]);
  expect(existsSync(join(worktree, 'a'))).toBe(true);
  expect(await project.json(['inbox'])).toEqual([]);
  expect((await roomOf(job)).members.at(-1)).toMatchObject({ name: 'c', state: 'cancelled' });
});

test('run does not call a new team unseen, and show counts runs that repeat', async () => {
  const { project } = await withTeam(['lead', 'c'], [], []);
  project.write({ 'notes.txt': '' });
  const brief = project.message([send('c', 'Write it.')]);
  box.script('Write it.', [{ write: 'a.txt', content: '' }]);
  box.script('Report from', []);
  const { stdout } = await project.muxcrew(['run', brief, '--team', 't', '--wait']);
  expect(stdout).toContain('uncommitted changes to notes.txt.');
  expect(stdout).toMatch(/runs +lead succeeded, member succeeded ×3\n/);
});

test.each([
  ['new', {}],
  ['committed before', { '.muxcrew/config.toml': 'stall_seconds = 900\n' }],
])("a team's job names the config, %s, only if it has an uncommitted setting besides the team", async (_, files) => {
  const { project } = await withTeam(['lead', 'c'], [], [], {}, files);
  const run = async () => (await project.muxcrew(['run', project.message([]), '--team', 't'])).stdout;
  expect(await run()).not.toContain('uncommitted');
  const config = readFileSync(join(project.path, '.muxcrew/config.toml'), 'utf8');
  for (const setting of ['check = "false"', 'never_write = ["a.txt"]']) {
    project.write({ '.muxcrew/config.toml': `${setting}\n${config}` });
    expect(await run()).toContain('uncommitted changes to .muxcrew/config.toml.');
  }
});

test.each([
  ['pipeline', ['lead', 'a', 'b']],
  ['debate', ['attempts', 'judge']],
  ['swarm', ['_split', 'a', 'b', '_join']],
])('a %s is a workflow that ends in one merge decision', async (pattern, steps) => {
  const { start } = await withTeam(['lead', 'a', 'b'], ['--pattern', pattern], [{ write: 'a.txt', content: '' }], {
    'Judge these': [{ say: 'PICK: 1' }],
    'Make their parts': [],
  });
  const job = await box.reach(await start(), 'review');
  expect([(await roomOf(job)).steps.map(({ id }) => id), job.decisions.length, job.diffSize.files]).toEqual([
    steps,
    1,
    1,
  ]);
});

test('a leader cannot be removed, init needs an engine, and -p prints the result or fails', async () => {
  const { project } = await withTeam(['lead', 'a', 'b=demo:easy'], [], []);
  expect((await project.muxcrew(['team', 'edit', 't', '--remove', 'lead'])).stderr).toContain('cannot be removed');
  await project.json(['team', 'edit', 't', '--remove', 'lead', '--leader', 'b']);
  expect((await project.muxcrew(['team', 'ls'])).stdout).toBe('t  crew  a, b (leads, demo, easy)');
  expect((await project.muxcrew(['init'])).stderr).toContain('No agent CLI is ready');

  expect(await project.muxcrew(['-p', project.message([{ run: 'touch a' }, { say: 'The answer.' }])])).toMatchObject({
    stdout: 'The answer.',
    exitCode: 0,
  });
  expect(await project.muxcrew(['-p', project.message([{ exit: 1 }])])).toMatchObject({ stdout: '', exitCode: 1 });
});

test('the demo has a team land its fix', async () => {
  const { stdout, exitCode } = await box.muxcrew(['demo', '--team']);
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(/coder → lead[\s\S]*Mend the code[\s\S]*reviewer → lead[\s\S]*The test passes on main/),
  ]);
});
