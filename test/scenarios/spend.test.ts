import fc from 'fast-check';
import { expect, test } from 'vitest';
import { GROUPINGS } from '../../src/core/spend/groupings.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('with no input yet, the share from cache is a dash', async () => {
  const project = await Project.create(box);
  expect((await project.muxcrew(['spend', 'today'])).stdout).toMatch(/^cached +– of input\ncost +\$0\.00/);
  expect(await project.json(['spend'])).toMatchObject({ cacheShare: null, total: { usd: 0 }, groups: [] });
});

test('reported, estimated and unknown stay apart, in every grouping and format', async () => {
  const project = await Project.create(box);
  await project.json(['config', 'set', 'prices."m-1.5"', '{"input": 2, "output": 10, "cache_read": 0.2}']);
  await project.json(['config', 'set', 'prices.scripted', '{"input": 10, "output": 50}']);
  const million = 1_000_000;
  const steps = [
    ...Array.from({ length: 3 }, () => ({ use: { model: 'told', usd: 0.1 } })),
    { use: { model: 'vendor/m-1.5', inputTokens: million, cacheReadTokens: 3 * million } },
    { use: { model: 'nameless', outputTokens: 7 } },
  ];
  const job = await box.reach(await project.run(steps, ['--title', '=1+1 \u001b[31m']), 'done');
  const total = { usd: 2.9, reportedUsd: 0.3, estimatedUsd: 2.6, unknownCount: 1, partial: true };
  expect(job).toMatchObject({ spend: total, defaultModel: 'scripted' });
  expect((await project.muxcrew(['show', job.id])).stdout).toContain('vendor/m-1.5 ~$2.60 (~$40.00 on scripted)');
  expect((await project.muxcrew(['log', job.id])).stdout).toContain('nameless has no price');

  const names = { project: project.path, job: job.title, agent: null, engine: 'demo', tier: null, feature: 'work' };
  for (const [by, name] of Object.entries(names)) {
    expect(await project.json(['spend', 'week', '--by', by])).toMatchObject({
      cacheShare: 0.75,
      total,
      groups: [{ name, spend: total }],
    });
  }
  expect(await project.json(['spend', '--by', 'job'])).toMatchObject({ groupCount: 1, groups: [{ spend: total }] });
  const { stdout } = await project.muxcrew(['spend', 'month']);
  expect(stdout).toMatch(
    /^cached +75% of input\n[\s\S]*m-1\.5 +~\$2\.60 +█{16}[\s\S]*told +\$0\.30 +█▉[\s\S]*nameless +unknown/,
  );
  expect((await project.muxcrew(['spend', '--limit', '1'])).stdout).toMatch(
    /~\$2\.60.*\nthe other \d +\$0\.30\+[\s\S]*--limit \d shows all/,
  );
  expect((await project.muxcrew(['spend', '--by', 'job', '--csv'])).stdout.split('\n')).toEqual([
    expect.stringMatching(/^job,name,usd,reportedUsd,estimatedUsd,unknownCount,/),
    `${job.id},'=1+1 ␛[31m,2.9,0.3,2.6,1,1000000,7,3000000,0,true`,
  ]);
  expect((await project.json(['spend', '--to', '2020-01-01'])).total.usd).toBe(0);
});

test('a run that dies with no tally keeps its running estimate', async () => {
  const project = await Project.create(box);
  const job = await box.reach(await project.run([{ use: { usd: 0.25 } }, { exit: 9 }]), 'failed');
  expect(job.spend).toMatchObject({ usd: 0.25, estimatedUsd: 0.25, reportedUsd: 0, partial: true });
});

test('plan, work and a fix are told apart, and --tier auto stores its rule before each run', async () => {
  const project = await Project.create(box);
  await project.json(['config', 'set', 'tiers.demo', '{"medium": "mid", "complex": "top"}', '--force']);
  expect((await project.json(['tiers', 'demo'])).map(({ model }) => model)).toEqual(['scripted', 'mid', 'top']);
  box.script('approved your plan', [{ use: { usd: 2 } }, { write: 'a.txt', content: 'a' }]);
  box.script('Fix the cause', [{ use: { usd: 1 } }, { write: 'b.txt', content: 'b' }]);
  const job = await project.run(
    [{ use: { usd: 3 } }, { say: 'A plan.' }],
    ['--plan', '--tier', 'auto', '--check', 'test ! -f a.txt || test -f b.txt'],
  );
  expect(job.runs).toMatchObject([{ tier: 'complex', tierRule: 'a planning pass' }]);
  await project.json(['approve', (await box.decision(job, 'plan')).id]);
  await box.reach(job, 'review');
  expect((await project.muxcrew(['show', job.id])).stdout).toMatch(/tier +medium · mid · work on an approved plan/);
  const by = async (what) =>
    (await project.json(['spend', '--by', what])).groups.map(({ key, spend }) => `${key} ${spend.usd}`).sort();
  expect([await by('feature'), await by('tier'), await by('model')]).toEqual([
    ['fix 1', 'plan 3', 'work 2'],
    ['complex 3', 'medium 3'],
    ['mid 3', 'top 3'],
  ]);
});

test("a retry on --tier auto keeps the failed run's tier", async () => {
  const project = await Project.create(box);
  const job = await box.reach(await project.run([{ exit: 1 }], ['--tier', 'complex']), 'failed');
  box.script('Carry on', [{ say: 'Done.' }]);
  expect((await project.json(['retry', job.id, '--tier', 'auto'])).runs[1]).toMatchObject({
    tier: 'complex',
    tierRule: expect.stringContaining('a retry'),
  });
});

test.each([
  [['spend', '--from', '2026-02-30'], 1, 'must be in the calendar'],
  [['spend', '--from', '2026-03-02', '--to', '2026-03-01'], 1, 'Swap the two'],
  [['spend', 'week', '--days', '3'], 1, 'either a period or a range'],
  [['run', 'x', '--budget', '-1'], 2, 'Give US dollars'],
  [['run', 'x', '--tier', 'easy', '--model', 'm'], 2, 'cannot be used with'],
  [['config', 'set', 'daily_cap_usd', 'ten'], 1, 'daily_cap_usd'],
])('%j is refused', async (args, exitCode, fault) => {
  expect(await box.muxcrew(args)).toMatchObject({ exitCode, stderr: expect.stringContaining(fault) });
});

test('the standing sums give what the ledger gives row by row', async () => {
  const name = fc.constantFrom('null', "''", "'a'", "'a,b'");
  const usd = fc.constantFrom('null', 0, 0.1, 0.0000000007);
  const row = fc.tuple(name, name, name, usd, fc.nat(), fc.boolean(), fc.boolean(), fc.boolean(), fc.nat(60));
  for (const rows of fc.sample(fc.array(row, { minLength: 1 }), { seed: 1, numRuns: 20 })) {
    await box.query(`
      insert into ledger (job_id, run_id, model, agent, tier, usd, input_tokens, is_final, is_estimate, misses_tokens, at)
      values ${rows.map((cells) => `('j', 'r', ${cells.slice(0, -1)}, now() - interval '${cells.at(-1)} days')`)}`);
  }
  for (const by of GROUPINGS) {
    const { total, groups, models, days } = await box.api.call('spend.report', { by, from: '1970-01-01' });
    const ofAllTime = await box.api.call('spend.report', { by });
    // The rows above belong to no real job, which therefore has no total of its own.
    const real = groups.filter(({ key }) => by !== 'job' || key !== 'j');
    expect(ofAllTime).toMatchObject({ total, groups: real, models, days: days.slice(-30) });
  }
});
