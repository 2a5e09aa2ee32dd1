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
  writeFileSync(calls, '');
  for (const command of [['ls'], ['inbox'], ['show', jobs[0].id], ['spend']]) await project.json(command);
  expect(readFileSync(calls, 'utf8')).toBe('');
});
