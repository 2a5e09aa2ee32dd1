import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CONTINUE } from '../../src/work/conversations/prompts.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive, OWN_ID, readWhenWritten } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('cancel ends all that the agent started, however it hides, and spares a bystander of the same name', async () => {
  const project = await Project.create(box);
  const [stubborn, pids] = [box.path('stubborn'), box.path()];
  writeFileSync(stubborn, `trap '' HUP TERM; echo ${OWN_ID} >> $1; while :; do ${box.bin}/sleep 1; done`);
  const hide = (how) => `(${how} /bin/sh ${stubborn} ${pids} >/dev/null 2>&1 &)`;
  const ways = process.platform === 'linux' ? ['', 'setsid', 'env -i', 'setsid env -i'] : ['', 'env -i'];
  const job = await project.runScript(`echo kept > a.txt; ${ways.map(hide).join('; ')}; sleep 600`);
  await eventually(async () => (await readWhenWritten(pids)).split('\n').length === ways.length);
  const bystander = box.exec('/bin/sh', [stubborn, '/dev/null'], { cwd: job.worktree });
  onTestFinished(() => bystander.kill('SIGKILL'));

  expect(await project.json(['cancel', job.id])).toMatchObject({ state: 'cancelled' });
  expect([(await readWhenWritten(pids)).split('\n').filter(isAlive), isAlive(bystander.pid)]).toEqual([[], true]);
  box.script(CONTINUE, [{ say: 'Done.' }]);
  await project.json(['retry', job.id]);
  expect((await box.decision(job, 'merge')).body).toContain('a.txt');
});

test("the person's tmux config has no say: with one window closed and one split, cancel stops only the third", async () => {
  writeFileSync(
    join(box.env.HOME, '.tmux.conf'),
    'set -g base-index 1\nset -g renumber-windows on\nset -g remain-on-exit on\nset -g destroy-unattached on\nset -g default-shell /bin/false\n',
  );
  await box.tmux('kill-server');
  const [dotted, underscored] = await Promise.all(
    ['my.app', 'my_app'].map((name) => Project.create(box, {}, { path: join(box.root, name) })),
  );
  const start = (project, title) => project.run([{ run: 'touch a.txt' }], ['--title', title]);
  const jobs = [await start(dotted, 'fix'), await start(underscored, 'fix-2'), await start(dotted, 'v1.2: fix')];
  for (const job of jobs) await box.decision(job);
  await box.tmux('kill-window', '-t', await box.windowOf(jobs[0]));
  await box.tmux('split-window', '-t', await box.windowOf(jobs[1]));
  await dotted.json(['cancel', jobs[2].id]);
  await box.reach(jobs[0], 'failed');
  await underscored.json(['approve', (await box.decision(jobs[1])).id]);
  await box.reach(jobs[1], 'review');
  await expect.poll(() => box.tmux('list-panes', '-a', '-F', '#{pane_current_command}')).toBe('sh');
});

test('a frozen runner is killed, so that cancel still ends the agent', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  await box.decision(job);
  const [runner, agent] = [await box.event(job, 'runner.started'), await box.event(job, 'agent.started')];
  // tmux would wake a stopped child of its own at once, so it is stopped too.
  const server = Number(await box.tmux('display-message', '-p', '#{pid}'));
  for (const pid of [server, runner.pid]) process.kill(pid, 'SIGSTOP');
  onTestFinished(() => process.kill(server, 'SIGCONT'));
  expect(await project.json(['cancel', job.id])).toMatchObject({ runs: [{ outcome: 'stopped' }] });
  expect([runner.pid, agent.pid].filter(isAlive)).toEqual([]);
});

test.each([0, 1])('an agent that exits with %i and no result fails its job, at unknown cost', async (exit) => {
  const job = await box.reach(
    await (await Project.create(box)).run([{ write: 'a.txt', content: 'a' }, { exit }]),
    'failed',
  );
  expect(job).toMatchObject({
    reason: expect.stringContaining(`exited with code ${exit} before it finished`),
    decisions: [{ kind: 'failed' }],
    spend: { usd: null },
  });
});

test("the agent and the check get the job's own environment, which is written nowhere", async () => {
  const project = await Project.create(box);
  const [seen, checked] = [box.path(), box.path()];
  const env = {
    PATH: `/new:${box.env.PATH}`,
    FOO: 'value-in-memory-only',
    CLAUDECODE: '1',
    TMUX: '/x,1,0',
    TMUX_PANE: '%9',
  };
  const job = await box.reach(
    await project.runScript(`env > ${seen}; touch a.txt`, ['--check', `env > ${checked}`], { env }),
    'review',
  );
  for (const file of [seen, checked]) {
    expect(readFileSync(file, 'utf8')).toMatch(/^FOO=value-in-memory-only$/m);
    expect(readFileSync(file, 'utf8')).toMatch(new RegExp(`^PATH=(${box.root}/[^:]*:)*/new:`, 'm'));
    expect(readFileSync(file, 'utf8')).not.toMatch(/^(CLAUDECODE|TMUX|TMUX_PANE)=/m);
  }
  await box.query('checkpoint');
  const holding = async (text) => (await box.exec('grep', ['-rlF', '-D', 'skip', text, box.home.root])).stdout;
  expect([await holding(env.FOO), await holding(job.brief)]).toEqual(['', expect.stringContaining('postgres')]);

  await project.json(['say', job.id, job.brief], { env: { FOO: 'renewed' } });
  await expect.poll(() => readFileSync(seen, 'utf8')).toContain('FOO=renewed');
});

test('without tmux, the job says how to get it and can be retried', async () => {
  const project = await Project.create(box);
  await box.exec('mv', [join(box.bin, 'tmux'), join(box.bin, 'away')]);
  const job = await box.reach(await project.run([{ write: 'a.txt', content: 'a' }]), 'failed');
  await box.exec('mv', [join(box.bin, 'away'), join(box.bin, 'tmux')]);
  expect(job.reason).toMatch(/tmux is not installed\. Run: .*install/);
  await project.json(['retry', job.id]);
  await box.reach(job, 'review');
});
