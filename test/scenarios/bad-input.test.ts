import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test.each([
  [['show', 'nope'], 1, /no job "nope"\. See: muxcrew ls/],
  [['cancel', '%'], 1, /no job "%"/],
  [['approve', 'nope'], 1, /no decision "nope"\. See: muxcrew inbox/],
  [['run', ' \n', '--engine', 'demo'], 1, /The brief is empty/],
  [['run', '--file', 'missing.md'], 1, /Cannot read missing\.md: there is no such file/],
  [['run', 'x', '--engine', 'clade'], 1, /no engine "clade"\. Did you mean claude\?/],
  [['run', 'x'], 1, /No agent CLI was found[\s\S]*npm install -g/],
  [['config', 'set', 'max_concurent', '2'], 1, /Did you mean max_concurrent\?/],
  [['config', 'set', 'max_concurrent', 'many'], 1, /max_concurrent: must be a number/],
  [['config', 'set', 'allow', 'npm test'], 1, /Give it as JSON/],
  [['run'], 2, /give the brief/],
  [['run', 'two', 'words'], 2, /too many arguments/],
  [['run', 'x', '--mode', 'yolo'], 2, /reviewed, auto-edit, sandboxed, full-auto/],
  [['wait', 'x', '--until', 'finished'], 2, /The states are/],
  [['rm', 'k3fa'], 2, /Did you mean discard\?/],
  [['fix the bug'], 2, /Did you mean run\?/],
  [['say', 'k3fa', 'fix', 'it'], 2, /several words in quotes/],
  [['mrege'], 2, /Did you mean merge\?/],
  [['mrege', '--help'], 2, /unknown command 'mrege'\s+\(Did you mean merge\?/],
  [['help', 'mrege'], 2, /unknown command 'mrege'/],
  [['queue', 'puase', '--help'], 2, /Did you mean pause\?/],
  [['phone', 'revok'], 2, /Did you mean revoke\?/],
  [['wiki', 'shwo', '-h'], 2, /unknown command 'shwo'\s+\(Did you mean show\?/],
])('%j is refused with exit code %i and the cause', async (args, exitCode, message) => {
  const project = await Project.create(box);
  expect(await project.muxcrew([...args, '--json'])).toMatchObject({
    exitCode,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(await box.api.call('jobs.list', { folder: project.path })).toEqual([]);
});

test('a job for a missing CLI fails at once, and keeps its brief', async () => {
  const project = await Project.create(box);
  const result = await project.muxcrew(['run', 'a long brief', '--engine', 'claude', '--json']);
  expect(result).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/Claude Code is not installed.*npm install/),
  });
  const { id, ...job } = JSON.parse(result.stdout);
  expect(job).toMatchObject({ state: 'failed', brief: 'a long brief', runs: [] });
  expect(await project.json(['discard', id])).toMatchObject({ state: 'cancelled', recoveryRef: null });
});

test('a typo in the config is named with file, line and nearest key, and stops no running job', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  const { id } = await box.decision(job);
  const good = readFileSync(box.home.config);
  writeFileSync(box.home.config, '# mine\nmax_concurent = 2\n');
  onTestFinished(() => writeFileSync(box.home.config, good));
  const message = `${box.home.config}:2: unknown key "max_concurent". Did you mean max_concurrent?`;
  expect(await project.muxcrew(['run', 'x', '--engine', 'demo'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(message),
  });
  await project.json(['approve', id]);
  await box.reach(job, 'review');
});

test('any title, path, branch or 1 MB brief stays text, and the brief arrives byte for byte', async () => {
  const nasty = `"q" 'q' $(touch pwned) \`touch pwned\` #(touch pwned) #{pid} %s 日本語 עברית 🎉 \\;`;
  const project = await Project.create(
    box,
    {},
    { path: join(box.root, `-${nasty}`), branch: '$(touch$IFS"pwned");#x' },
  );
  const brief = `-${project.message([{ write: `${nasty}.txt`, content: 'x' }])}\r\n\0\u2028${nasty.repeat(12_000)}\n`;
  const file = box.path();
  writeFileSync(file, brief);
  const job = await project.json(['run', '--file', file, '--title', nasty, '--engine', 'demo', '--wait']);
  expect([Buffer.byteLength(brief) > 1e6, job.title, job.brief === brief]).toEqual([true, nasty, true]);
  const raw = readFileSync(join(box.home.runs, job.runs[0].id, 'spec.json'), 'utf8');
  expect(JSON.parse(raw).task.prompt === brief).toBe(true);
  await project.json(['merge', job.id]);
  expect([await project.git('log', '-1', '--format=%s'), project.read(`${nasty}.txt`)]).toEqual([nasty, 'x']);
  expect((await box.exec('ls', ['-R', box.root, '/pwned'])).stdout).not.toMatch(/^\/?pwned$/m);
});

test('a brief over the limit, or not in UTF-8, is refused with the fix', async () => {
  const project = await Project.create(box);
  const fromInput = async (input) =>
    (await project.muxcrew(['run', '--file', '-', '--engine', 'demo'], { input })).stderr;
  expect(await fromInput('x'.repeat(5_000_000))).toContain('over the limit');
  expect(await fromInput(Buffer.from('\ufeffhello', 'utf16le'))).toContain('Save it as UTF-8');
});

test('a 20 MB line, a non-JSON line, an unknown event, a NUL and a lone surrogate stop nothing', async () => {
  const project = await Project.create(box);
  const odd = 'nul \0 lone \ud800 emoji 🎉';
  const events = [
    { type: 'tool.finished', id: 'big', status: 'ok', output: '🎉'.repeat(5_000_000) },
    { type: 'from.the.future', detail: odd },
    { type: 'tool.finished', id: 'odd', status: 'error', output: odd },
    { type: 'tool.finished' },
    { type: 'usage' },
    { type: 'usage', isFinal: true, models: [{ model: odd, inputTokens: 1e30, outputTokens: 'x', usd: 1e30 }] },
  ];
  const file = box.path();
  writeFileSync(
    file,
    `${[...events.map((event) => JSON.stringify({ type: 'event', event })), 'not json', '[1]', '{"type":"unknown"}'].join('\n')}\n`,
  );
  const job = await project.run([{ print: file }, { run: odd }, { write: 'a.txt', content: 'a' }, { say: odd }]);
  const request = await box.decision(job);
  expect(request.body).toBe(odd);
  await box.api.call('decisions.answer', { id: request.id, role: 'deny', note: odd });
  await box.reach(job, 'review');
  const stored = await box.events(job);
  const big = stored.find(({ id }) => id === 'big').output;
  expect([
    big.isWellFormed(),
    /\[… \d+ characters cut …\]/.test(big),
    stored.find(({ id }) => id === 'odd').output,
  ]).toEqual([true, true, odd]);
  expect((await project.muxcrew(['log', job.id])).stdout).toMatch(
    /nul ␀ lone \ufffd emoji 🎉[\s\S]*The CLI printed: not json/,
  );
  await project.json(['merge', job.id]);
});

test('every command has an example in its help', async () => {
  const { stdout: help } = await box.muxcrew(['--help']);
  expect(help).toMatch(/\nDecisions:\n {2}inbox /);
  expect(help).not.toContain('Commands:');
  const commands = [...help.matchAll(/^ {2}([a-z]+) /gm)]
    .map((match) => match[1])
    .filter((name) => !['help', 'muxcrew'].includes(name));
  expect(commands.length).toBeGreaterThan(20);
  for (const name of commands)
    expect((await box.muxcrew([name, '--help'])).stdout).toMatch(new RegExp(`Examples?:\n  muxcrew ${name}`));
});
