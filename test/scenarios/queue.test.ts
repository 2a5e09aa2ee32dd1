import { existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('slots bound the agents at work; a waiting one holds none, and goes on at once when answered', async () => {
  const project = await Project.create(box);
  await project.json(['config', 'set', 'max_concurrent', '1']);
  const [gateA, gateB] = [box.path(), box.path()];
  const a = await project.run([{ waitFor: gateA }, { run: 'touch a.txt' }]);
  const b = await project.run([{ waitFor: gateB }]);
  const c = await project.run([{ write: 'c.txt', content: 'c' }]);
  const states = async () => (await project.json(['ls'])).map(({ state }) => state);
  await box.event(a, 'session');
  expect(await states()).toEqual(['running', 'queued', 'queued']);

  writeFileSync(gateA, '');
  await expect.poll(states).toEqual(['waiting', 'running', 'queued']);
  await project.json(['approve', (await box.decision(a)).id]);
  await expect.poll(states).toEqual(['review', 'running', 'queued']);

  await project.json(['config', 'set', 'max_concurrent', '2']);
  await box.reach(c, 'review');
  await project.json(['cancel', b.id]);
});

test('max_live bounds the processes, and a queued job is cancelled without ever starting', async () => {
  const project = await Project.create(box);
  await project.json(['config', 'set', 'max_live', '1']);
  const first = await project.run([{ run: 'touch a.txt' }]);
  const request = await box.decision(first);
  const [second, third] = [await project.run([{ say: 'Hello.' }]), await project.run([{ say: 'Hello.' }])];
  expect(await project.json(['cancel', second.id])).toMatchObject({
    state: 'cancelled',
    runs: [{ outcome: 'stopped' }],
  });
  expect([existsSync(second.worktree), (await project.json(['show', third.id])).state]).toEqual([false, 'queued']);
  await project.json(['deny', request.id]);
  await box.reach(third, 'done');
  await project.json(['config', 'unset', 'max_live']);
});

test('a paused queue is reordered by priority and by hand, says why each waits, and starts in that order', async () => {
  const project = await Project.create(box);
  await project.json(['config', 'set', 'max_concurrent', '1']);
  await project.json(['queue', 'pause']);
  const [gate, jobs] = [box.path(), {}];
  for (const title of 'abcd')
    jobs[title] = await project.run(
      [{ waitFor: gate }],
      ['--title', title, '--priority', title === 'a' ? 'low' : 'normal'],
    );
  expect(jobs.a.reason).toBe('held: you paused the queue');
  const order = async (...args) => (await project.json(['queue', ...args])).runs.map(({ title }) => title).join('');
  expect(await order()).toBe('bcda');
  expect(await order('move', jobs.d.id, 'first')).toBe('dbca');
  expect(await order('move', jobs.a.id, 'after', jobs.d.id)).toBe('dabc');
  expect(await order('move', jobs.d.id, 'last')).toBe('abcd');
  expect(await order('move', jobs.c.id, 'before', jobs.b.id)).toBe('acbd');
  expect(await order('priority', jobs.b.id, 'high')).toBe('bacd');

  await project.json(['queue', 'resume']);
  await box.event(jobs.b, 'session');
  expect((await project.muxcrew(['queue'])).stdout).toMatch(
    /1 of 1 slots in use · 3 queued[\s\S]*now .* b\n1 .* a +no slot is free/,
  );
  writeFileSync(gate, '');
  const starts = [];
  for (const title of 'bacd') starts.push((await box.event(await box.reach(jobs[title], 'done'), 'session')).seq);
  expect(starts).toEqual(starts.toSorted((one, other) => one - other));
});

test('a job in the backlog can be rewritten; one that has started keeps its brief', async () => {
  const project = await Project.create(box);
  const job = await project.run([], ['--backlog', '--tier', 'easy']);
  const brief = project.message([{ write: 'a.txt', content: 'a' }]);
  expect(await project.json(['edit', job.id, '--brief', brief, '--model', 'other'])).toMatchObject({
    brief,
    title: brief,
    model: 'other',
    tier: null,
  });
  await project.json(['start', job.id]);
  await box.reach(job, 'review');
  expect((await project.muxcrew(['edit', job.id, '--brief', 'x'])).stderr).toContain(
    'has started, so its brief stands',
  );
  expect((await project.json(['edit', job.id, '--title', 'Renamed'])).title).toBe('Renamed');
});

test('looking at waiting jobs costs no call of tmux or git', async () => {
  const calls = box.path('calls');
  const project = await Project.create(box);
  await project.json(['config', 'set', 'max_concurrent', '20']);
  for (const program of ['tmux', 'git']) {
    const link = join(box.bin, program);
    const real = realpathSync(link);
    rmSync(link);
    writeFileSync(link, `#!/bin/sh\necho "${program} $*" >> ${calls}\nexec ${real} "$@"\n`, { mode: 0o755 });
  }
  const jobs = await Promise.all([1, 2, 3, 4].map(() => project.run([{ run: 'touch a.txt' }])));
  for (const job of jobs) await box.decision(job);
  await expect
    .poll(() => box.tmux('show-options', '-gv', '@inbox'))
    .toBe(String((await project.json(['inbox', '--all'])).length));
  const callsWhileLooking = async () => {
    writeFileSync(calls, '');
    for (const command of [['ls'], ['inbox'], ['show', jobs[0].id], ['spend']]) await project.json(command);
    return readFileSync(calls, 'utf8');
  };
  // A runner, the radar and the watcher of bases each look once, soon after a start. A call that looking causes comes every time.
  await expect.poll(callsWhileLooking).toBe('');
});
