import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandboxWithClock } from '../support/use-clock.ts';

const { box, setClock, startDaemon } = useSandboxWithClock('America/New_York');

const use = (usd) => ({ use: { inputTokens: 100, usd } });
const warningsOf = async (job) =>
  (await box.events(job)).filter(({ type }) => type === 'cap.warning').map(({ text }) => text);
const CARRY_ON = 'Carry on with the job';

test.each([
  ['23', '2026-03-08T00:30-05:00', '2026-03-08T23:59-04:00', '2026-03-09T00:00-04:00'],
  ['25', '2026-11-01T00:30-04:00', '2026-11-01T23:59-05:00', '2026-11-02T00:00-05:00'],
])(
  'the daily cap holds the next job until midnight, on a day of %s hours',
  async (_hours, morning, lastMinute, midnight) => {
    const project = await Project.create(box);
    setClock(morning);
    await project.json(['config', 'set', 'daily_cap_usd', '1']);
    onTestFinished(() => box.json(['config', 'unset', 'daily_cap_usd']));
    const spender = await project.run([use(0.85), use(0.25), { pauseMs: 600_000 }]);
    await box.decision(spender, 'budget');
    await project.json(['cancel', spender.id]);
    expect(await warningsOf(spender)).toEqual(['85% of the daily cap is used: $0.85 of $1.00.']);

    setClock(lastMinute);
    const held = await project.run([{ say: 'Hello.' }]);
    expect(held.reason).toBe('held: the daily cap of $1.00 is spent');
    await box.decision(held, 'budget');
    expect((await project.json(['ls'])).at(-1).reason).toBe(held.reason);
    expect((await project.json(['queue'])).dailyCap).toMatchObject({
      spentUsd: 1.1,
      liftsAt: new Date(midnight).toJSON(),
    });

    setClock(midnight);
    await box.reach(held, 'done');
    const days = [morning, midnight].map((time) => time.slice(0, 10));
    const report = await project.json(['spend', '--from', days[0], '--to', days[1]]);
    expect(report.days.map(({ day, spend }) => [day, spend.usd])).toEqual([
      [days[0], 1.1],
      [days[1], 0],
    ]);
    await box.query('delete from ledger');
  },
);

test('a budget interrupts on an estimate while the daemon is away, and a raise resumes the conversation', async () => {
  const [project, gate] = [await Project.create(box), box.path()];
  await project.json(['config', 'set', 'prices.scripted', '{"input": 1000, "output": 0}']);
  onTestFinished(() => box.json(['config', 'unset', 'prices']));
  const steps = [{ waitFor: gate }, { use: { inputTokens: 1200 } }, { pauseMs: 600_000 }];
  const job = await project.run(steps, ['--budget', '$1']);
  const { sessionId } = await box.event(job, 'session');
  await box.killDaemon();
  writeFileSync(gate, '');
  await expect.poll(() => box.journalOf(job.runs[0])).toContain('"cause":"cap"');
  await startDaemon();

  const asked = await box.decision(job, 'budget');
  expect([asked.title, (await project.json(['show', job.id])).reason]).toEqual([
    "Raise the job's budget to $1.80?",
    "held: the job's budget of $1.00 is spent",
  ]);
  for (const [input, fault] of [
    ['1,5', 'is no amount'],
    ['1.10', '$1.20 is spent already'],
  ]) {
    expect((await project.muxcrew(['approve', asked.id, '--edited', '-'], { input })).stderr).toContain(fault);
  }
  box.script(CARRY_ON, [use(0.1), { write: 'a.txt', content: 'a' }]);
  await project.json(['approve', asked.id, '--edited', '-'], { input: '$5\n' });
  expect(await box.reach(job, 'review')).toMatchObject({
    spend: { usd: 1.3, reportedUsd: 0.1, estimatedUsd: 1.2 },
    caps: [{ kind: 'job', limitUsd: 5, spentUsd: 1.3 }],
  });
  expect((await box.event(job, 'session')).sessionId).toBe(sessionId);
});

test("a project's budget interrupts all its runs, asks once, and spares other projects", async () => {
  const [project, other, gate] = [await Project.create(box), await Project.create(box), box.path()];
  await project.configure('project_budget_usd', 1);
  const long = { pauseMs: 600_000 };
  const jobs = [await project.run([use(0.6), long]), await project.run([{ waitFor: gate }, use(0.6), long])];
  await box.event(jobs[0], 'usage');
  writeFileSync(gate, '');
  for (const job of jobs) await box.reach(job, 'waiting');
  await box.reach(await other.run([use(3)]), 'done');
  const [first, ...more] = await project.json(['inbox']);
  expect([first.title, more]).toEqual(["Raise the project's monthly budget to $1.80?", []]);

  box.script(CARRY_ON, [use(0.4), long]);
  await project.json(['approve', first.id]);
  await expect
    .poll(async () => (await project.json(['ls'])).map(({ reason }) => reason))
    .toEqual(jobs.map(() => expect.stringContaining('$1.80 is spent')));
  await project.json(['deny', (await project.json(['inbox']))[0].id]);
  expect((await project.json(['ls'])).map(({ state }) => state)).toEqual(['cancelled', 'cancelled']);
});

test('editing a budget reaches a run at once, and voids the question about the old one', async () => {
  const project = await Project.create(box);
  const job = await project.run([use(2), { pauseMs: 600_000 }]);
  await box.event(job, 'usage');
  await project.json(['edit', job.id, '--budget', '1.50']);
  const { id } = await box.decision(job, 'budget');
  box.script(CARRY_ON, [{ say: 'Done.' }]);
  await project.json(['edit', job.id, '--budget', 'none']);
  await box.reach(job, 'done');
  expect((await project.muxcrew(['approve', id])).stderr).toContain('is void');
});

test('a budget that is lowered by only a little reaches the runner at once', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ waitFor: box.path() }], ['--budget', '10']);
  await box.event(job, 'session');
  await project.json(['edit', job.id, '--budget', '9']);
  await eventually(async () => (await box.events(job)).some(({ type, usd }) => type === 'runner.budget' && usd === 9));
  await project.json(['cancel', job.id]);
});

test('an agent on its last words is not interrupted', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ write: 'a.txt', content: 'a' }, { say: 'Done.' }, use(2)], ['--budget', '1']);
  expect((await box.reach(job, 'review')).runs).toMatchObject([{ outcome: 'succeeded' }]);
});

test('a rate limit pauses its engine until the reset, across a restart; each job resumes once, unless cancelled', async () => {
  const project = await Project.create(box);
  setClock('2026-06-01T10:00-04:00');
  const resetsAt = '2026-06-01T14:01:00.000Z';
  const limited = await project.run([{ fail: { cause: 'rate_limit', message: 'Slow down.', resetsAt } }]);
  await box.event(limited, 'run.held');
  const [next, cancelled] = [await project.run([{ say: 'Hello.' }]), await project.run([{ say: 'Hello.' }])];
  expect(next.reason).toBe('held: demo is rate-limited until 10:01 on 2026-06-01');
  expect((await project.json(['queue'])).pauses).toMatchObject([{ engine: 'demo', until: resetsAt }]);
  await project.json(['cancel', cancelled.id]);

  await box.killDaemon();
  await startDaemon();
  box.script(CARRY_ON, [{ say: 'Done.' }]);
  setClock(resetsAt);
  const outcomes = async (job, state) => (await box.reach(job, state)).runs.map(({ outcome }) => outcome);
  expect([
    await outcomes(limited, 'done'),
    await outcomes(next, 'done'),
    await outcomes(cancelled, 'cancelled'),
  ]).toEqual([['failed', 'succeeded'], ['succeeded'], ['stopped']]);
});

test('with no reset told the waits grow, and resuming the engine ends one', async () => {
  const project = await Project.create(box);
  const now = Date.parse('2026-07-01T10:00Z');
  setClock(new Date(now).toJSON());
  const refusal = [{ fail: { cause: 'rate_limit', message: 'Slow down.' } }];
  box.script(CARRY_ON, refusal);
  const job = await project.run(refusal);
  for (const [round, seconds] of [30, 60].entries()) {
    await expect
      .poll(() => box.api.call('jobs.get', { id: job.id }))
      .toMatchObject({ isHeld: true, runs: { length: round + 2 } });
    const [{ until }] = (await project.json(['queue'])).pauses;
    expect(Math.abs((Date.parse(until) - now) / 1000 / seconds - 1)).toBeLessThanOrEqual(0.25);
    if (round === 1) box.script(CARRY_ON, [{ say: 'Done.' }]);
    await project.json(['queue', 'resume', 'demo']);
  }
  await box.reach(job, 'done');
});

test('the daily cap pauses the agents at work in all projects, with one decision for them all', async () => {
  await box.query('delete from ledger');
  await box.json(['config', 'set', 'daily_cap_usd', '1']);
  onTestFinished(() => box.json(['config', 'unset', 'daily_cap_usd']));
  const [gate, projects] = [box.path(), [await Project.create(box), await Project.create(box)]];
  box.script(CARRY_ON, [{ say: 'Done.' }]);
  const jobs = await Promise.all(
    projects.map((project) => project.run([{ waitFor: gate }, use(0.6), { pauseMs: 600_000 }])),
  );
  for (const job of jobs) await box.event(job, 'session');
  writeFileSync(gate, '');
  for (const job of jobs) await box.event(job, 'run.held');
  const asked = (await box.json(['inbox', '--all'])).filter(({ jobId }) => jobs.some(({ id }) => id === jobId));
  expect(asked).toMatchObject([{ kind: 'budget', title: 'Raise the daily cap to $1.80?' }]);
  await box.json(['approve', asked[0].id]);
  for (const job of jobs) await box.reach(job, 'done');
});

test.for([
  ['first', ['--note', '$1,000 0'], 0.1],
  ['second', ['uncounted'], null],
])('under a cap, runs of a model with no price wait for one: the %s answer', async ([model, answer, usd]) => {
  const project = await Project.create(box);
  await project.configure('project_budget_usd', 5);
  const run = () => project.run([{ use: { inputTokens: 100, outputTokens: 1, usd: null } }], ['--model', model]);
  await box.reach(await run(), 'done');
  const held = await run();
  const { id } = await box.decision(held, 'price');
  expect((await project.muxcrew(['answer', id, '--note', 'cheap'])).stderr).toContain('two amounts');
  await project.json(['answer', id, ...answer]);
  expect((await box.reach(held, 'done')).spend.usd).toBe(usd);
  await box.reach(await run(), 'done');
});
