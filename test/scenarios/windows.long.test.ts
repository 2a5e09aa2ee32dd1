import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { isAlive } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const ASKING = [{ run: 'touch a.txt' }];

test('jobs whose projects and titles tmux would confuse are each cancelled on their own', async () => {
  const [dotted, underscored] = await Promise.all(
    ['my.app', 'my_app'].map((name) => Project.create(box, {}, { path: join(box.root, name) })),
  );
  const starts = [
    [dotted, 'fix'],
    [underscored, 'fix'],
    [dotted, 'fix-2'],
    [underscored, 'v1.2: fix'],
  ];
  const jobs = await Promise.all(starts.map(([project, title]) => project.run(ASKING, ['--title', title])));
  const agents = await Promise.all(jobs.map((job) => box.event(job, 'agent.started')));
  for (const [at, job] of jobs.entries()) {
    await box.json(['cancel', job.id]);
    expect(agents.map(({ pid }) => isAlive(pid))).toEqual(jobs.map((_, index) => index > at));
  }
});

test('an agent that exits with 1 frees its slot and its window', async () => {
  await box.json(['config', 'set', 'max_concurrent', '1']);
  onTestFinished(() => box.json(['config', 'set', 'max_concurrent', '20']));
  const project = await Project.create(box);
  const failing = await project.run([{ waitFor: join(project.path, 'gate') }, { exit: 1 }]);
  const window = await box.windowOf(failing);
  const next = await project.run([{ write: 'a.txt', content: 'a' }]);
  expect(next.state).toBe('queued');
  project.write({ gate: '' });
  await box.reach(failing, 'failed');
  await box.reach(next, 'review');
  await expect
    .poll(async () => (await box.tmux('list-windows', '-a', '-F', '#{window_id}')).split('\n'))
    .not.toContain(window);
});

test('while the tmux server is stopped, a job fails with that cause, and can be retried afterwards', async () => {
  const project = await Project.create(box);
  const bystander = await project.run(ASKING);
  const request = await box.decision(bystander);
  const server = Number(await box.tmux('display-message', '-p', '#{pid}'));
  process.kill(server, 'SIGSTOP');
  let job: unknown;
  try {
    job = await box.reach(await project.runScript('echo once >> a.txt'), 'failed');
  } finally {
    process.kill(server, 'SIGCONT');
  }
  expect(job.reason).toMatch(/tmux server .* does not answer; it may be stopped/);
  await project.json(['retry', job.id]);
  expect(project.worktree(await box.reach(job, 'review')).read('a.txt')).toBe('once\n');
  await project.json(['approve', request.id]);
  await box.reach(bystander, 'review');
});

test("attaching from a dashboard in the person's own tmux, and leaving, changes nothing of that tmux", async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'In my own window.' }, { waitFor: box.path() }]);
  await box.event(job, 'message');
  const dashboard = await openDashboard(box, project);
  const looks = [
    ['show-options', '-g'],
    ['show-options', '-gw'],
    ['show-options', '-s'],
    ['show-options'],
    ['list-keys'],
  ];
  const outer = () =>
    Promise.all([...looks, ['list-panes', '-a', '-F', '#S #{window_id} #D']].map((args) => dashboard.tmux(...args)));
  await dashboard.shows('Enter attach');
  const before = await outer();
  await dashboard.press('Enter');
  await dashboard.shows(/In my own window\.[\s\S]*Ctrl-Q leave/);
  await dashboard.press('C-q');
  await dashboard.shows(/b Board[\s\S]*● running/);
  expect(await outer()).toEqual(before);
});

test('a job that failed for want of tmux can be discarded while tmux is still away', async () => {
  const project = await Project.create(box);
  const [tmux, away] = [join(box.bin, 'tmux'), box.path()];
  renameSync(tmux, away);
  onTestFinished(() => renameSync(away, tmux));
  const job = await box.reach(await project.run(ASKING), 'failed');
  expect(await project.json(['discard', job.id])).toMatchObject({ state: 'cancelled' });
  expect(existsSync(job.worktree)).toBe(false);
});
