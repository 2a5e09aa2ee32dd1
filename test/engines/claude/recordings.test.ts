import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { claude } from '../../../src/engines/claude/engine.ts';
import { installed } from '../../../src/install.ts';

const folder = installed('test', 'recordings', 'claude');
const { streams } = JSON.parse(readFileSync(`${folder}/expected.json`, 'utf8'));
const OUTCOMES = {
  auth: 'auth_failed',
  rate_limit: 'rate_limited',
  budget: 'budget_exceeded',
  session_missing: 'session_not_found',
};

function replay(lines, sessionId = null) {
  const [events, idles, aborts] = [[], [], []];
  const pending = () => new Promise(() => {});
  const host = {
    send() {},
    withdraw() {},
    askPermission: pending,
    askQuestion: pending,
    emit: (one) => events.push(one),
    idle: (one) => idles.push(one),
    abort: (one) => aborts.push(one),
  };
  const driver = claude.connect(host, { cwd: '/project', model: null, sessionId, instructions: '' });
  for (const line of lines) driver.receive(line);
  const ofType = (type) => events.filter((event) => event.type === type);
  const counted = ofType('usage').filter((usage, index, all) => usage.isFinal || index === all.length - 1);
  return { ofType, idles, aborts, models: counted.flatMap(({ models }) => models) };
}

const linesOf = (name) =>
  readFileSync(`${folder}/${name}`, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test('every recording has expected values', () => {
  expect(Object.keys(streams).sort()).toEqual(
    readdirSync(folder)
      .filter((name) => name.endsWith('.jsonl'))
      .sort(),
  );
});

test.each(Object.entries(streams))(
  '%s gives its expected values',
  (name, { note, args, stdin, exitCode, stderr, ...expected }) => {
    const { ofType, idles, models } = replay(linesOf(name), args.includes('--resume') ? expected.sessionId : null);
    const sum = (key) => models.reduce((total, usage) => total + usage[key], 0);
    const last = idles.at(-1);
    expect({
      sessionId: ofType('session').at(-1).sessionId,
      outcome: last ? (OUTCOMES[last.cause] ?? last.outcome.replace('succeeded', 'success')) : 'killed',
      resultEvents: ofType('turn.ended').length,
      finalText: last?.text ?? null,
      errorText: last?.message ?? null,
      structuredOutput: last?.structured,
      tokens: {
        input: sum('inputTokens'),
        output: sum('outputTokens'),
        cacheCreation: sum('cacheWriteTokens'),
        cacheRead: sum('cacheReadTokens'),
      },
      costUsd: models.some(({ usd }) => usd === null) ? null : Number(sum('usd').toFixed(10)),
      sessionCostUsd: ofType('usage').at(-1).sessionUsd ?? null,
      toolCalls: ofType('tool.called').map(({ id, name, input, parentId }) => {
        const status = ofType('tool.finished').find((one) => one.id === id)?.status ?? 'no_result';
        return { id, name, input, status, parentToolUseId: parentId };
      }),
    }).toEqual(expected);
  },
);

test('a refused login ends the run at the second try, not the tenth', () => {
  const lines = linesOf('invalid-key-401.jsonl');
  expect([replay(lines.slice(0, 2)).aborts, replay(lines.slice(0, 3)).aborts]).toMatchObject([[], [{ cause: 'auth' }]]);
});

test('running totals with no tally per turn are counted as differences', () => {
  const message = (id) => ({ type: 'assistant', message: { id, model: 'm', content: [], usage: { input_tokens: 1 } } });
  const result = (total_cost_usd) => ({ type: 'result', subtype: 'success', total_cost_usd });
  const opening = {
    type: 'control_response',
    response: { request_id: 'opening-cost', response: { text: 'Estimated cost: $1000' } },
  };
  const costs = (...args) => replay(...args).models.map(({ usd }) => usd);
  expect(costs([message('a'), result(1000), result(1000)])).toEqual([1000]);
  expect(costs([opening, message('b'), result(1800)], 'resumed')).toEqual([800]);
  expect(costs([message('b'), result(1800)], 'resumed')).toEqual([null]);
});
