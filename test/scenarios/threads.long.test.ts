import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { CLI } from '../support/sandbox.ts';
import { openTerminal } from '../support/terminal.ts';
import { connectTools, toolsOf } from '../support/tools.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const KNOWING = ['search_code', 'outline_file', 'who_imports', 'search_wiki', 'read_page'];
const ACTING = ['create_job', 'start_job', 'move_job', 'cancel_job'];
const startChat = (project, steps, more) =>
  box.api.call('threads.start', {
    kind: 'chat',
    folder: project.path,
    text: project.message(steps),
    engine: 'demo',
    env: box.env,
    ...more,
  });

async function projectOnDemo(files) {
  const project = await Project.create(box, files);
  await project.configure('engine', 'demo');
  return project;
}

test('a chat reads and runs its own board through its tools, across a restart of the daemon', async () => {
  const [project, other] = [await projectOnDemo(), await projectOnDemo()];
  const [reviewed, foreign] = [await project.reviewed({ 'a.txt': 'new\n' }), await other.run([], ['--backlog'])];
  const tools = await toolsOf(box, await startChat(project, [{ waitFor: box.path() }]));
  expect(await tools.names()).toEqual([
    'list_jobs',
    'show_job',
    'read_diff',
    'read_spend',
    ...KNOWING,
    'propose_page',
    ...ACTING,
    'ask_person',
  ]);
  expect((await tools.call('read_diff', { id: reviewed.id })).text).toMatch(/reference material[\s\S]*\+new/);
  expect((await tools.call('read_spend')).text).toContain('"total"');
  expect(await tools.call('cancel_job', { id: foreign.id })).toMatchObject({ isError: true });
  expect(await tools.call('create_job', { brief: 'x', mode: 'full-auto' })).toMatchObject({ isError: true });

  await box.killDaemon();
  const creating = tools.call('create_job', { brief: project.message([{ waitFor: box.path() }]), title: 'From chat' });
  await box.json(['up']);
  expect((await creating).text).toContain('"state":"backlog"');
  const [, job, ...more] = await project.json(['ls']);
  await tools.call('start_job', { id: job.id });
  expect([(await box.reach(job, 'running')).origin, more]).toEqual(['agent', []]);
  await tools.call('cancel_job', { id: job.id });
  expect((await tools.call('list_jobs')).text).toMatch(/"ended":.*From chat.*cancelled by the chat/);
});

test("an agent's tool list holds for the board's tools too", async () => {
  const project = await projectOnDemo({
    '.muxcrew/agents/filer.md':
      '---\ntools: Read, mcp__muxcrew__create_job\ndisallowedTools: mcp__muxcrew__read_spend\n---',
  });
  const tools = await toolsOf(box, await startChat(project, [{ waitFor: box.path() }], { agent: 'filer' }));
  expect(await tools.names()).toEqual(['list_jobs', 'show_job', 'read_diff', ...KNOWING, 'create_job', 'ask_person']);
  expect((await tools.call('cancel_job', { id: 'any' })).text).toContain('not among your tools');
});

test('a call that is sent twice is done once', async () => {
  const project = await projectOnDemo();
  for (const _ of [1, 2])
    await box.api.call('tools.create_job', { callId: 'twice', folder: project.path, arguments: { brief: 'once' } });
  expect(await project.json(['ls'])).toHaveLength(1);
});

test('in plan mode it cannot act; its plan waits while the talk goes on, and is carried out as edited', async () => {
  const project = await projectOnDemo();
  const gate = box.path();
  const chat = await startChat(project, [{ waitFor: gate }, { say: 'File two jobs.' }], { plan: true });
  const planning = await toolsOf(box, chat);
  expect((await planning.names()).filter((name) => ACTING.includes(name))).toEqual([]);
  expect(await planning.call('create_job', { brief: 'x' })).toEqual({
    isError: true,
    text: 'create_job is not among your tools in plan mode.',
  });
  writeFileSync(gate, '');
  await box.reach(chat, 'waiting');

  const { stdout } = await project.muxcrew(['chat', project.message([{ say: 'Because they are apart.' }])]);
  expect(stdout).toMatch(/Because they are apart\.[\s\S]*File two jobs\./);
  const edited = project.message([{ waitFor: box.path() }]);
  await box.api.call('decisions.answer', { id: (await box.decision(chat, 'plan')).id, role: 'approve', edited });
  expect(await (await toolsOf(box, chat)).names()).toEqual(expect.arrayContaining(ACTING));
  expect((await box.taskOf(chat)).prompt).toContain(edited);
});

test('a revised plan replaces the one that waits, wherever in the reply it begins', async () => {
  const project = await projectOnDemo();
  const chat = await startChat(project, [{ say: 'File two jobs.' }], { plan: true });
  const old = await box.decision(chat, 'plan');
  await project.json(['chat', project.message([{ say: 'Good point.\n\n## Revised plan\n\nFile one job.' }])]);
  expect((await project.json(['show', chat.id])).decisions).toMatchObject([
    { body: 'Good point.\n\n## Revised plan\n\nFile one job.' },
  ]);
  expect((await project.muxcrew(['approve', old.id])).stderr).toContain('is void');
  await project.json(['deny', (await box.decision(chat, 'plan')).id]);
  await box.reach(chat, 'done');
});

test('any other reply joins the plan on a new card, so that a change in any words is carried out', async () => {
  const project = await projectOnDemo();
  const chat = await startChat(project, [{ say: 'File two jobs.' }], { plan: true });
  const replies = [
    'Fine, one job.',
    '## Steps\n\nNo job.',
    'It was:\n\n```md\n# Plan\nx\n```',
    '## Why the plan is so',
  ];
  let card = await box.decision(chat, 'plan');
  for (const say of replies) {
    const [before, text] = [card, project.message([{ say }])];
    [card] = (await project.json(['chat', text])).decisions;
    expect(card.body.startsWith(before.body)).toBe(true);
    expect(card.body.endsWith(`**Person:**\n\n${text}\n\n**Assistant:**\n\n${say}`)).toBe(true);
    expect((await project.muxcrew(['approve', before.id])).stderr).toContain('is void');
  }
  expect(card.body.match(/Said since/g)).toHaveLength(1);
  await project.json(['approve', card.id]);
  await box.reach(chat, 'done');
  expect((await box.taskOf(chat)).prompt).toContain(card.body);
});

test('no plan can be approved during a turn, and one that was dropped meanwhile does not come back', async () => {
  const project = await projectOnDemo();
  const chat = await startChat(project, [{ say: 'File two jobs.' }], { plan: true });
  const { id } = chat;
  async function during(say, act) {
    const [old, gate] = [await box.decision(chat, 'plan'), box.path()];
    await box.api.call('jobs.say', { id, text: project.message([{ waitFor: gate }, { say }]) });
    await expect(box.api.call('decisions.answer', { id: old.id, role: 'approve' })).rejects.toThrow('is void');
    await act?.();
    writeFileSync(gate, '');
    return (await box.decision(chat, 'plan')).body;
  }
  expect(await during('**Plan:**\nOne job.')).toBe('**Plan:**\nOne job.');
  const turnOffAndOn = async () => {
    for (const plan of [false, true]) await box.api.call('threads.plan', { id, plan });
  };
  expect(await during('Three jobs.', turnOffAndOn)).toBe('Three jobs.');
});

test('its questions are cards, whose answers come back as one message', async () => {
  const project = await projectOnDemo();
  const gate = box.path();
  const chat = await startChat(project, [{ waitFor: gate }]);
  const tools = await toolsOf(box, chat);
  const options = [{ label: 'red' }, { label: 'blue' }];
  expect(await tools.call('ask_person', { questions: [{ text: 'One?', options: options.slice(1) }] })).toMatchObject({
    isError: true,
  });
  await tools.call('ask_person', {
    questions: [
      { text: 'Colours?', options, multiple: true },
      { text: 'And?', options },
    ],
  });
  writeFileSync(gate, '');
  await box.reach(chat, 'waiting');
  box.script('Colours?', [{ say: 'Thanks.' }]);
  const [first, second] = await project.json(['inbox']);
  await project.json(['answer', first.id, 'red', 'blue']);
  await project.json(['answer', second.id, '--note', 'green']);
  expect((await box.reach(chat, 'done')).summary).toBe('Thanks.');
  expect((await box.taskOf(chat)).prompt).toBe('Colours?\n→ red, blue\n\nAnd?\n→ "green"');
});

test('a chat on a terminal goes on turn by turn, outside any project too', async () => {
  box.script('hello there', [{ say: 'General greetings.' }]);
  box.script('think it over', [{ say: 'Step one.' }]);
  box.script('person approved', [{ say: 'Carried out.' }]);
  const terminal = await openTerminal(box, box.root);
  await terminal.enter('muxcrew chat --engine demo');
  for (const [prompt, line] of [
    [/›\s*$/, 'hello there'],
    [/greetings\.\s+›\s*$/, '/plna think it over'],
    [/Did you mean \/plan\?[\s\S]*›\s*$/, '/plan think it over'],
    [/by itself\.\s+›\s*$/, '/plan'],
    [/plan ›\s*$/, 'think it over'],
    [/┃ Step one\.[\s\S]*plan ›\s*$/, '/approve'],
  ]) {
    await terminal.shows(prompt);
    await terminal.enter(line);
  }
  await terminal.shows(/Carried out\.\s+›\s*$/);
  await terminal.tmux('set-buffer', 'hello there\nand a second line');
  await terminal.tmux('paste-buffer');
  await terminal.shows('second line');
  await terminal.press('Enter');
  await terminal.shows(/second line\s+General greetings\.\s+›\s*$/);
  expect((await box.taskOf((await box.json(['chat', '--list']))[0])).prompt).toBe('hello there\nand a second line');
  await terminal.press('C-d');
  await terminal.shows(/ready>\s*$/);
  expect(await box.json(['chat', '--list'])).toMatchObject([{ title: 'hello there', state: 'done' }]);
  expect(JSON.stringify(await box.json(['project', 'ls']))).not.toContain('general');
});

test('research runs at the top tier, gets false citations back once, and marks those that stay', async () => {
  const project = await projectOnDemo({ 'src/a.js': 'one\ntwo\n' });
  box.script('do not hold', [{ say: 'See `src/a.js:2` and `src/a.js:9`, Node.js and https://example.com/a/b.html.' }]);
  const { stdout } = await project.muxcrew(['research', project.message([{ say: 'See src/gone.js:1.' }])]);
  expect(stdout).toMatch(
    /^See `src\/a\.js:2`.*\n\n---\n\nCitations that muxcrew could not find:\n\n- src\/a\.js:9: it ends at line 2$/,
  );
  const [thread] = await project.json(['research', '--list']);
  expect((await project.json(['show', thread.id])).runs.map(({ purpose, tier }) => `${purpose} ${tier}`)).toEqual([
    'research complex',
    'research complex',
  ]);
  expect(await box.taskOf(thread)).toMatchObject({
    prompt: expect.stringContaining('src/gone.js:1: there is no such file'),
    launch: { isReadOnly: true, web: true },
  });
});

test("the person's own CLI files and watches jobs, and has no way to approve", async () => {
  const project = await projectOnDemo();
  const tools = await connectTools(box, [CLI, 'mcp'], project.path);
  expect(await tools.names()).toEqual([
    'list_jobs',
    'show_job',
    'read_diff',
    'read_spend',
    ...KNOWING,
    'propose_page',
    ...ACTING,
  ]);
  await tools.call('create_job', { brief: project.message([{ run: 'touch a.txt' }]), start: true });
  const [job] = await project.json(['ls']);
  const { id } = await box.decision(job);
  expect((await tools.call('show_job', { id: job.id })).text).toMatch(/"origin":"outside".*touch a\.txt/);
  expect(await tools.call('../decisions.answer', { id, role: 'approve' })).toMatchObject({ isError: true });
});

test("a job's own token reads the board and changes nothing", async () => {
  const project = await projectOnDemo();
  const tools = await toolsOf(box, await project.run([{ waitFor: box.path() }]));
  expect(await tools.names()).toEqual(['list_jobs', 'show_job', 'read_diff', 'read_spend', ...KNOWING, 'propose_page']);
  expect(await tools.call('create_job', { brief: 'x' })).toMatchObject({ isError: true });
});

test('a mistyped mention fails a wait, and an agent that still reads a job is stopped before its worktree goes', async () => {
  const project = await projectOnDemo({ '.muxcrew/agents/critic.md': 'Be kind.' });
  const job = await project.reviewed({ 'a.txt': 'a\n' });
  expect(await project.muxcrew(['comment', job.id, '@critc well?', '--wait'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Did you mean critic?'),
  });

  const asks = project.message([{ ask: { text: 'Why?', options: [], multiple: false } }]);
  const [mention] = (await project.json(['comment', job.id, `@critic ${asks}`])).answering;
  await box.decision(mention, 'question');
  expect((await project.muxcrew(['show', job.id])).stdout).toContain(`replying @critic (${mention.id})`);
  await project.json(['merge', job.id]);
  expect(await project.json(['show', mention.id])).toMatchObject({ state: 'cancelled', decisions: [] });
  expect((await project.muxcrew(['log', job.id])).stdout).toContain('@critic was stopped before it replied');
});

test('a chat asks before it reads what a repository within the project ignores, or a key in a folder without git', async () => {
  const project = await Project.create(box);
  (await Project.create(box, { '.gitignore': 'local.json\n' }, { path: `${project.path}/inner` })).write({
    'local.json': '',
  });
  const folder = new Project(box);
  folder.write({ 'app/.env': '' });
  await folder.json(['project', 'add', '--in-place']);
  for (const [{ path }, read] of [
    [project, 'inner/local.json'],
    [folder, 'app/.env'],
  ]) {
    const chat = await box.api.call('threads.start', {
      kind: 'chat',
      folder: path,
      text: project.message([{ read }]),
      engine: 'demo',
    });
    expect(JSON.stringify(await box.decision(chat))).toContain(`this reads ${read}, which is not in git`);
    await box.api.call('jobs.cancel', { id: chat.id });
  }
});
