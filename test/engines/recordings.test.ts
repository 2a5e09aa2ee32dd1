import { readFileSync } from 'node:fs';
import { setImmediate as settle } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { renderEvent } from '../../src/clients/shared/print.ts';
import { Registry } from '../../src/engines/plugin-api/registry.ts';
import { installed } from '../../src/install.ts';
import { createPalette } from '../../src/lib/text/palette.ts';
import { eventually } from '../support/sandbox.ts';

const folder = installed('test', 'recordings', 'others');
const { about, ...file } = JSON.parse(readFileSync(`${folder}/expected.json`, 'utf8'));
const streams = Object.entries(file.streams ?? file).filter(
  ([, { route }]) => route === 'acp' || route === 'app-server',
);
const OUTCOMES = { succeeded: 'success', rate_limit: 'rate_limited' };
const KINDS = {
  commandExecution: 'Shell',
  bash: 'Shell',
  run_shell_command: 'Shell',
  fileChange: 'Edit',
  write: 'Edit',
  mcp_job_ping: 'mcp_job_ping',
};

/** Plays the CLI's side of a recording to a driver, and does what the recorded client did at the same points. */
async function replay(name, { cli, approvals, resumes, sessionId }) {
  const [events, sent, ids, verdicts] = [[], [], new Map(), [...approvals]];
  const askPermission = async () => ({ allowed: verdicts.shift() === 'allow', message: 'no' });
  const host = {
    send: (one) => sent.push(one),
    emit: (one) => events.push(one),
    askPermission,
    idle() {},
    withdraw() {},
    abort: (failure) => events.push({ type: 'abort', ...failure }),
  };
  const launch = {
    cwd: '/project',
    model: null,
    sessionId: resumes ? sessionId : null,
    instructions: '',
    mcpServers: {},
    sessionUsd: 0,
  };
  const driver = await new Registry().engines.find(({ id }) => id === cli).connect(host, launch, {});
  const take = async (matches) => sent.splice(sent.indexOf(await eventually(() => sent.find(matches))), 1)[0];

  for (const { dir, msg } of readFileSync(`${folder}/${name}`, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))) {
    if (dir === 'out') {
      if (msg.method || ids.has(msg.id)) driver.receive(msg.method ? msg : { ...msg, id: ids.get(msg.id) });
    } else if (!msg.method) expect((await take((one) => !one.method && one.id === msg.id)).result).toEqual(msg.result);
    else if (!msg.method.startsWith('account/')) {
      if (/^(turn\/(start|steer)|session\/prompt)$/.test(msg.method)) driver.say('text');
      if (msg.method === 'turn/interrupt') driver.interrupt();
      // The recording has OpenCode in its own default mode, which we never leave it in.
      if (cli === 'opencode' && msg.method === 'session/prompt')
        driver.receive({
          jsonrpc: '2.0',
          id: (await take((one) => one.params?.configId === 'mode')).id,
          result: { configOptions: [] },
        });
      ids.set(msg.id, (await take((one) => one.method === msg.method)).id);
    }
    await settle();
  }
  await eventually(() => events.at(-1).type === 'turn.ended');
  return { ofType: (type) => events.filter((event) => event.type === type), unasked: verdicts };
}

test('there are recordings for Codex, OpenCode and Gemini', () => {
  expect(streams.map(([, { cli }]) => cli)).toEqual(['codex', 'codex', 'opencode', 'gemini']);
});

test.each(streams)('%s gives its expected values', async (name, expected) => {
  const { ofType, unasked } = await replay(name, expected);
  const tallies = ofType('usage').filter(({ isFinal }) => isFinal);
  const sum = (key) => tallies.flatMap(({ models }) => models).reduce((total, usage) => total + usage[key], 0);
  const results = ofType('turn.ended').map(({ result }) => result);
  const outcomes = results.map(({ cause, outcome }) => OUTCOMES[cause ?? outcome] ?? outcome);
  const { input, cacheRead, output } = expected.tokens;

  expect([ofType('session')[0].sessionId, outcomes, unasked, ofType('abort')]).toEqual([
    expected.sessionId,
    expected.turnOutcomes ?? [expected.outcome],
    [],
    [],
  ]);
  expect(results.findLast(({ text }) => text).text).toBe(expected.finalText);
  expect([sum('inputTokens'), sum('cacheReadTokens'), sum('outputTokens')]).toEqual([input, cacheRead, output]);
  expect(tallies.some(({ missesTokens }) => missesTokens)).toBe('actualTokens' in expected);
  expect(tallies[0].models[0].usd).toEqual(expected.costUsd && expect.closeTo(expected.costUsd, 8));
  const calls = ofType('tool.called').map(({ id, name }) => [
    name,
    ofType('tool.finished').find((one) => one.id === id)?.status ?? 'unfinished',
  ]);
  expect(calls).toEqual(expected.toolCalls.map(({ name, status }) => [KINDS[name], status]));
});

test.each([
  ['claude', { type: 'system', subtype: 'compact_boundary' }],
  ['codex', { method: 'item/completed', params: { item: { type: 'contextCompaction', id: 'x' } } }],
])("%s's compaction shows in the transcript", async (id, line) => {
  const shown = [];
  const host = { send() {}, emit: (event) => shown.push(renderEvent(event, createPalette(false, {}))) };
  (
    await new Registry().engines
      .find((engine) => engine.id === id)
      .connect(host, { cwd: '/project', sessionId: null, mcpServers: {} }, {})
  ).receive(line);
  expect(shown).toEqual([expect.stringContaining('compacted')]);
});
