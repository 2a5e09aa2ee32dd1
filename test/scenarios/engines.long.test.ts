import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { post } from '../../src/core/api/transport.ts';
import { startOpenAiGeminiModel } from '../support/openai-gemini-model.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

function install(name, script = '') {
  writeFileSync(join(box.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  onTestFinished(() => box.exec('rm', [join(box.bin, name)]));
}

test('doctor tells apart a runtime that is not installed, one whose server is down, and a missing OpenCode', async () => {
  const faultOf = async (env) =>
    JSON.parse((await box.muxcrew(['doctor', '--json'], { env })).stdout).checks.find(({ name }) => name === 'ollama')
      .detail;
  expect(await faultOf()).toContain('Ollama is not installed');
  install('ollama');
  expect(await faultOf()).toMatch(/server is not running.*ollama serve/);
  const listings = { '/api/version': { version: '0.24.0' }, '/api/tags': { models: [] } };
  const server = await startOpenAiGeminiModel([], listings);
  onTestFinished(() => server.close());
  expect(await faultOf({ OLLAMA_HOST: server.url })).toMatch(/OpenCode.* is missing/);
  listings['/api/version'].version = '0.5.12';
  expect(await faultOf({ OLLAMA_HOST: server.url })).toContain('Get 0.6.4 or later');
});

test('a version outside the tested range gets a warning', async () => {
  install('claude', 'echo "9.0.1 (Claude Code)"');
  expect((await box.muxcrew(['engines'])).stdout).toMatch(
    /claude +ready +9\.0\.1[\s\S]*codex +missing[\s\S]*9\.0\.1 is outside the tested range/,
  );
});

test('what an engine cannot do is refused when it is asked, with the reason', async () => {
  const project = await Project.create(box);
  await project.json(['config', 'set', 'engines.mine.command', '["my-agent", "--acp"]']);
  const job = await project.reviewed({ 'a.txt': 'a' });
  const address = { socket: box.home.apiSocket, token: readFileSync(box.home.token, 'utf8') };
  const refusals = [
    ['create', { folder: project.path, brief: 'x', engine: 'mine', plan: true }, /mine cannot .* plan first/],
    ['create', { folder: project.path, brief: 'x', engine: 'demo', attach: ['/a.png'] }, /takes no images/],
    ['takeover', { id: job.id }, /no interface of its own/],
  ];
  for (const [name, input, message] of refusals) {
    await expect(post(address, `jobs.${name}`, input)).rejects.toMatchObject({
      code: 'conflict',
      message: expect.stringMatching(message),
    });
  }
  expect((await project.muxcrew(['config', 'set', 'engines.claude.command', '["x"]'])).stderr).toContain(
    'built-in engine',
  );
  project.write({ 'a.png': 'text' });
  expect((await project.muxcrew(['run', 'x', '--engine', 'codex', '--attach', 'a.png'])).stderr).toContain(
    'not what its name says',
  );
});

test('an MCP server is trusted as it is defined, and a broken entry leaves the others', async () => {
  const file = (command) => ({
    '.mcp.json': `\ufeff${JSON.stringify({ mcpServers: { docs: { command }, broken: {} } }, null, 2).replaceAll('\n', '\r\n')}`,
  });
  const project = await Project.create(box, file('one'));
  const serversGiven = async ({ isNew = false } = {}) => {
    const started = await project.run([{ say: 'Hello.' }]);
    if (isNew) await project.json(['deny', (await box.decision(started, 'trust')).id]);
    const job = await box.reach(started, 'done');
    const spec = JSON.parse(readFileSync(join(box.home.runs, job.runs[0].id, 'spec.json'), 'utf8'));
    return [
      Object.keys(spec.task.launch.mcpServers),
      (await project.muxcrew(['log', job.id])).stdout.includes('muxcrew mcp trust docs'),
    ];
  };
  expect(await serversGiven({ isNew: true })).toEqual([[], true]);
  expect((await project.muxcrew(['mcp', 'trust', 'doc'])).stderr).toMatch(
    /Did you mean docs\?\n.*broken needs a "command"/,
  );
  await project.json(['mcp', 'trust', 'docs']);
  expect(await serversGiven()).toEqual([['docs'], false]);
  await project.commit(file('two'));
  expect(await serversGiven({ isNew: true })).toEqual([[], true]);
});
