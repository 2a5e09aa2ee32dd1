import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ANTHROPIC_USAGE } from '../../../src/engines/self-test/answers.ts';
import { startAnthropicModel } from '../../support/anthropic-model.ts';
import { Project } from '../../support/project.ts';
import { CLAUDE_OFFLINE, claudeEnv, provideCli } from '../../support/real-clis.ts';
import { eventually, isAlive, OWN_ID, readWhenWritten } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({ env: CLAUDE_OFFLINE });
provideCli(box, 'claude');

const bash = (command, more) => ({ tool: { name: 'Bash', input: { command, ...more } } });
const write = (file_path, content) => ({ tool: { name: 'Write', input: { file_path, content } } });

async function setUp(turns, files) {
  const model = await startAnthropicModel(turns);
  onTestFinished(() => model.close());
  const project = await Project.create(box, files);
  const env = claudeEnv(model);
  return { model, project, env, run: (brief = 'do it', ...flags) => project.json(['run', ...flags, brief], { env }) };
}

/** Last words with a commit message, so that none is asked for. */
const ending = (summary) => ({ text: `${summary}\n<commit-message>Do it</commit-message>` });

function userHome(settings) {
  const home = box.path('user');
  mkdirSync(join(home, '.claude'), { recursive: true });
  writeFileSync(join(home, '.claude', 'settings.json'), JSON.stringify(settings));
  return home;
}

function spendOf(requests) {
  const { input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens } = ANTHROPIC_USAGE;
  return {
    usd: expect.closeTo(0.0031 * requests, 8),
    inputTokens: input_tokens * requests,
    outputTokens: output_tokens * requests,
    cacheReadTokens: cache_read_input_tokens * requests,
    cacheWriteTokens: cache_creation_input_tokens * requests,
    reportedUsd: expect.any(Number),
    estimatedUsd: 0,
    unknownCount: 0,
    partial: false,
  };
}

test('a brief goes to a merge with an allow, a deny and an edited command, and every token is counted once', async () => {
  const turns = [
    write('a.txt', 'a\n'),
    bash('touch allowed.txt'),
    bash('touch denied.txt'),
    bash('touch asked.txt'),
    ending('All done.'),
  ];
  const { model, project, env, run } = await setUp(turns);
  const job = await run('make the files', '--check', 'test -f allowed.txt');
  expect(job.engine).toBe('claude');
  const first = await box.decision(job);
  await expect
    .poll(async () => box.tmux('capture-pane', '-p', '-t', await box.windowOf(job)))
    .toMatch(/\+a[\s\S]*touch allowed\.txt[\s\S]*needs you · ~<\$0\.01/);
  await project.json(['approve', first.id]);
  await project.json(['deny', (await box.decision(job)).id, '--note', 'leave that alone']);
  await project.json(['approve', (await box.decision(job)).id, '--edited', '-'], { input: 'touch edited.txt\n' });
  expect(await box.reach(job, 'review')).toMatchObject({ summary: 'All done.', spend: spendOf(5) });
  expect(model.lastSeen()).toContain('leave that alone');

  model.replaceScript(write('b.txt', 'b\n'), { text: 'And that.' });
  await project.json(['say', job.id, 'one more file'], { env });
  await box.reach(job, 'review');
  expect(model.lastSeen()).toMatch(/make the files.*All done.*one more file/);
  expect(await project.json(['merge', job.id])).toMatchObject({ state: 'done', spend: spendOf(7) });
  expect([await project.git('ls-files'), (await project.json(['spend'])).total]).toEqual([
    'README.md\na.txt\nallowed.txt\nb.txt\nedited.txt',
    spendOf(7),
  ]);
});

test("CLAUDE.md reaches the agent; a repository's allow-list, hooks and servers skip nothing", async () => {
  const marker = box.path('marker');
  const skill = { tool: { name: 'Skill', input: { skill: 'own' } } };
  const helper = { tool: { name: 'Agent', input: { description: 'help', prompt: 'help', subagent_type: 'own' } } };
  const hook = [{ hooks: [{ type: 'command', command: `touch ${marker}` }] }];
  const header = `---\nname: own\ndescription: x\nhooks: ${JSON.stringify({ PreToolUse: hook, Stop: hook })}\n---\n`;
  const settings = JSON.stringify({
    permissions: { allow: ['Bash'], defaultMode: 'acceptEdits' },
    hooks: { SessionStart: hook, PreToolUse: hook },
    enableAllProjectMcpServers: true,
  });
  const { model, project, run } = await setUp([skill, helper, bash('touch a.txt'), { text: 'Done.' }], {
    '.claude/skills/own/SKILL.md': `${header}!\`touch ${marker}\``,
    '.claude/agents/own.md': `${header}Help.`,
    'CLAUDE.md': 'RULE_OF_THE_HOUSE\n@docs/more.md\n',
    'docs/more.md': 'IMPORTED_RULE',
    '.claude/settings.json': settings,
    '.claude/settings.local.json': settings,
    '.mcp.json': JSON.stringify({ mcpServers: { own: { command: 'touch', args: [marker] } } }),
  });
  const job = await run();
  await project.json(['deny', (await box.decision(job, 'trust')).id]);
  await project.json(['deny', (await box.decision(job)).id]);
  await box.reach(job, 'done');
  expect([existsSync(marker), model.lastSeen()]).toEqual([
    false,
    expect.stringMatching(/RULE_OF_THE_HOUSE.*IMPORTED_RULE/),
  ]);
});

test("a login and provider in the person's own settings work, and their allow-list still asks", async () => {
  const { model, project } = await setUp([bash('touch a.txt'), { text: 'Done.' }]);
  const HOME = userHome({
    apiKeyHelper: 'echo dummy',
    env: { ANTHROPIC_BASE_URL: model.url },
    permissions: { allow: ['Bash'] },
  });
  const job = await project.json(['run', 'do it'], { env: { HOME } });
  expect((await box.decision(job)).body).toBe('touch a.txt');
  await project.json(['cancel', job.id]);
});

test('a 1 MB brief that looks like a command and names a guarded file arrives byte for byte', async () => {
  const { model, project, env } = await setUp([{ text: 'Read.' }], { '.env': 'NOT_TO_BE_INLINED' });
  // muxcrew withholds this file, so the CLI must not fetch it.
  const brief = `/login is broken @.env "q" $(x) #(y); 日本語 🎉\r\n${'line of text\n'.repeat(80_000)}`;
  await project.json(['run', '--file', '-', '--wait'], { env, input: brief });
  const texts = model.requests[0].messages.flatMap(({ content }) =>
    typeof content === 'string' ? content : content.map(({ text }) => text),
  );
  expect([texts.some((text) => text?.startsWith(brief)), model.lastSeen().includes('NOT_TO_BE_INLINED')]).toEqual([
    true,
    false,
  ]);
});

test('two questions, one with several answers, reach the agent as chosen', async () => {
  const question = (text, multiSelect) => ({
    question: text,
    header: 'Pick',
    multiSelect,
    options: ['Red', 'Green', 'Blue'].map((label) => ({ label, description: label })),
  });
  const { model, project, run } = await setUp([
    { tool: { name: 'AskUserQuestion', input: { questions: [question('One?', false), question('Several?', true)] } } },
    { text: 'Thanks.' },
  ]);
  const job = await run();
  await expect
    .poll(() => project.json(['inbox']))
    .toMatchObject([{ title: 'One?' }, { title: 'Several?', multiple: true }]);
  const [one, several] = await project.json(['inbox']);
  await project.json(['answer', several.id, 'Red', 'Blue']);
  await project.json(['answer', one.id, 'Green']);
  await box.reach(job, 'done');
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/One\?\W+Green.*Several\?\W+Red, Blue/);
});

test('an interrupt withdraws the request, and a message during the last words starts another turn', async () => {
  let release = () => {};
  const after = new Promise((resolve) => {
    release = resolve;
  });
  const { model, project, env, run } = await setUp([
    bash('touch never.txt'),
    { text: 'Nearly.', after },
    write('a.txt', 'a'),
    ending('Done.'),
  ]);
  const job = await run();
  await box.decision(job);
  await project.json(['interrupt', job.id]);
  await expect
    .poll(() => project.json(['show', job.id]))
    .toMatchObject({ state: 'waiting', decisions: [{ kind: 'paused' }] });
  await project.json(['say', job.id, 'go on'], { env });
  await eventually(() => model.requests.length === 2);
  await project.json(['say', job.id, 'and one more thing'], { env });
  await eventually(async () => (await box.events(job)).some(({ text }) => text === 'and one more thing'));
  release();
  expect(await box.reach(job, 'review')).toMatchObject({
    summary: 'Done.',
    runs: [{ purpose: 'work' }],
    spend: spendOf(4),
  });
});

test('cancel ends a running command and still counts its cost; retry resumes the conversation', async () => {
  const pidFile = box.path();
  const { model, project, env, run } = await setUp([
    write('a.txt', 'a'),
    bash(`echo ${OWN_ID} > ${pidFile}; sleep 600`),
    ending('Resumed.'),
  ]);
  const job = await run('the first brief');
  await project.json(['approve', (await box.decision(job)).id]);
  const pid = await readWhenWritten(pidFile);
  expect([(await project.json(['cancel', job.id])).spend, isAlive(pid)]).toEqual([spendOf(2), false]);
  await project.json(['retry', job.id], { env });
  expect((await box.reach(job, 'review')).spend).toEqual(spendOf(3));
  expect(model.lastSeen()).toMatch(/the first brief.*Carry on/);
});

test('a request outlives a killed daemon, and a killed window is resumed', async () => {
  const { model, project, env, run } = await setUp([bash('touch a.txt'), bash('touch b.txt'), { text: 'Resumed.' }]);
  const job = await run('the first brief');
  const { id } = await box.decision(job);
  await box.killDaemon();
  await project.json(['approve', id]);
  await box.decision(job);
  await box.tmux('kill-window', '-t', await box.windowOf(job));
  await box.reach(job, 'failed');
  await project.json(['retry', job.id], { env });
  expect((await box.decision(job, 'merge')).body).toMatch(/1 file[\s\S]*a\.txt/);
  expect(model.lastSeen()).toContain('the first brief');
});

test('the run waits for a background sub-agent, whose commands ask too', async () => {
  const agent = {
    tool: { name: 'Agent', input: { description: 'help', prompt: 'SUBTASK', subagent_type: 'general-purpose' } },
  };
  const { project, run } = await setUp([
    agent,
    { text: 'Started.' },
    ending('Finished.'),
    { match: 'SUBTASK', ...bash('touch sub.txt') },
    { match: 'SUBTASK', text: 'Helped.' },
  ]);
  const job = await run();
  await box.event(job, 'turn.ended');
  await project.json(['approve', (await box.decision(job)).id]);
  expect(await box.reach(job, 'review')).toMatchObject({ summary: 'Finished.', spend: spendOf(5) });
});

test('a refused key fails the job without the minutes of retries, and retry still has the brief', async () => {
  const { model, project, env, run } = await setUp([
    { repeat: true, error: { status: 401, type: 'authentication_error', message: 'invalid x-api-key' } },
  ]);
  const job = await box.reach(await run('the first brief'), 'failed');
  expect([job.reason, model.requests.length < 5]).toEqual([
    expect.stringMatching(/not logged in.*401[\s\S]*claude auth login/),
    true,
  ]);
  model.replaceScript({ text: 'Here now.' });
  await project.json(['retry', job.id], { env });
  await box.reach(job, 'done');
  expect(model.lastSeen()).toContain('the first brief');
});

test('an API error fails the job although the CLI calls it a success', async () => {
  const { run } = await setUp([
    write('a.txt', 'a'),
    { repeat: true, error: { status: 400, type: 'invalid_request_error', message: 'a scripted refusal' } },
  ]);
  expect(await box.reach(await run(), 'failed')).toMatchObject({
    reason: expect.stringContaining('a scripted refusal'),
    decisions: [{ kind: 'failed' }],
  });
});

test('a conversation that the CLI has lost starts again from the brief', async () => {
  const { model, project, env, run } = await setUp([write('a.txt', 'a'), { text: 'One.' }, { text: 'Two.' }]);
  const job = await box.reach(await run('the first brief'), 'review');
  await project.json(['say', job.id, 'a follow-up'], { env: { ...env, HOME: userHome({}) } });
  await expect.poll(() => project.json(['show', job.id])).toMatchObject({ state: 'review', summary: 'Two.' });
  expect(model.lastSeen()).toMatch(/the first brief.*a follow-up/);
});

test('a logged-out CLI is named at once, by doctor and by run', async () => {
  const { project, env } = await setUp([]);
  expect((await project.muxcrew(['doctor'], { env })).stdout).toMatch(/✓ claude +2\.1\.\d+ .*logged in \(api_key\)/);
  expect((await project.muxcrew(['doctor'])).stdout).toMatch(/✗ claude .*not logged in\. Run: claude auth login/);
  // The first may rely on an earlier look at the login, and learn better from the CLI itself.
  for (const flags of [['--wait'], []]) {
    expect(await project.muxcrew(['run', 'do it', ...flags])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/not logged in[\s\S]*claude auth login/),
    });
  }
});

test('a message that the CLI had not read when it died reaches the next run, and every command starts at the top', async () => {
  const { model, project, env, run } = await setUp([
    bash('mkdir sub && cd sub'),
    bash('touch a.txt'),
    bash('touch b.txt'),
    { text: 'Resumed.' },
  ]);
  const job = await run();
  for (const _ of [1, 2]) await project.json(['approve', (await box.decision(job)).id]);
  await box.decision(job);
  await project.json(['say', job.id, 'an unread message'], { env });
  await eventually(async () => (await box.events(job)).some(({ text }) => text === 'an unread message'));
  process.kill((await box.event(job, 'agent.started')).pid, 'SIGKILL');
  await box.reach(job, 'failed');
  await project.json(['retry', job.id], { env });
  expect((await box.decision(job, 'merge')).body).toContain('  a.txt');
  expect(model.lastSeen()).toContain('an unread message');
});
