// The command line, the dashboard and the bots' words, with a real sshd. The tests follow one host from adding to removal.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { aboutOf } from '../../bots/shared/decision-card.ts';
import { statusOf } from '../../bots/shared/places.ts';
import { openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { SshHost } from '../support/sshd.ts';
import { hostState } from '../support/use-host.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
let [host, project, dashboard] = [];
beforeAll(async () => {
  [host, project] = await Promise.all([SshHost.start(box), Project.create(box)]);
  await project.configure('engine', 'demo');
});
afterAll(() => host?.close());

const said = async (...words) => (await project.muxcrew(words)).stdout;
const choices = (...words) => said('completion', 'bash', '--choices', '--', ...words, '');

async function choose(label) {
  await dashboard.shows('type to narrow');
  await dashboard.type(label);
  await dashboard.shows(`│ ${label}`);
  await dashboard.press('Enter');
}

async function openHosts() {
  await dashboard.press(',');
  const { x, y } = await dashboard.find('hosts');
  await dashboard.drag({ x, y }, { x, y });
  await dashboard.shows('Add a host');
}

test('nothing speaks of hosts until one is added in Settings', async () => {
  const job = await project.reviewed({ 'a.txt': 'a\n' });
  for (const words of [['ls'], ['show', job.id], ['status']]) expect(await said(...words)).not.toMatch(/\bhost\b/i);
  expect(job.actions.map(({ id }) => id)).not.toContain('move-host');
  await project.json(['discard', job.id]);
  dashboard = await openDashboard(box, project);
  await dashboard.press('c');
  expect(await dashboard.shows('also in')).not.toContain('host');
  await dashboard.press('Escape');
  await dashboard.hides('also in');

  await openHosts();
  await dashboard.press('Enter');
  await dashboard.shows('A name and an address');
  await dashboard.type(`box ${host.address} 4`);
  await dashboard.shows('box 4');
  await dashboard.press('Enter');
  await dashboard.shows(/box +ready · 0 of 4 agents/);
  expect([await choices('run', '--host'), await choices('host', 'rm')]).toEqual(['local\nbox\nany', 'box']);
  for (const [key, value] of [
    ['host', 'bix'],
    ['include_on_hosts', '["bix"]'],
  ])
    expect((await project.muxcrew(['config', 'set', '--project', key, value])).stderr).toMatch(/host "bix".*box/);
});

test('a job on it names it everywhere, and the dashboard attaches to it, opens its shell and moves it', async () => {
  const job = await project.run(
    [{ write: 'b.txt', content: 'b\n' }, { run: 'touch c' }, { run: 'touch d' }],
    ['--host', 'box', '--mode', 'auto-edit', '--title', 'Far'],
  );
  const decision = await box.decision(job);
  expect(await said('ls')).toMatch(/COST +HOST[\s\S]* box +Far/);
  expect(await said('show', job.id)).toMatch(/Far +\(on box\)[\s\S]*host +box/);
  expect(await said('queue')).toMatch(/HOST[\s\S]* box /);
  expect(await said('inbox')).toContain('on box · Far');
  expect(await said('log', job.id)).toMatch(/ b\.txt/);
  expect(aboutOf(decision)).toContain('on box · Far');
  expect(statusOf(await box.api.call('jobs.get', { id: job.id })).body).toContain('demo · on box');
  await project.json(['approve', decision.id, '--always', 'project']);
  await eventually(async () => (await said('project', 'allowed')).includes('touch c  (on box)'));

  dashboard = await openDashboard(box, project);
  await dashboard.shows('on box');
  await dashboard.press('i');
  await dashboard.shows('on box · Far · touch d');
  await dashboard.press('o');
  await dashboard.shows(/Far.*demo · on box/);
  await dashboard.press('Enter');
  await dashboard.hides('b Board');
  await dashboard.shows('touch d');
  await dashboard.press('C-q');
  await dashboard.shows('b Board');
  await project.json(['approve', (await box.decision(job)).id]);
  await box.reach(job, 'review');
  await dashboard.shows(/Far.*review/);
  await dashboard.press('!');
  await dashboard.shows('You are in');
  await dashboard.enter('id -u > who.txt; exit');
  await dashboard.shows('b Board');
  await eventually(async () => (await said('diff', job.id)).includes('+65534'));
  await box.reach(job, 'review');

  await host.stop();
  await dashboard.shows(/box is away[\s\S]*may be old/);
  expect(await said('show', job.id)).toContain('box is away');
  expect(await said('status')).toMatch(/host +box: away.*\n +\S/);
  expect((await project.muxcrew(['doctor'])).stdout).toMatch(/✗ host +box: away/);
  await host.resume();
  await hostState(box, 'box', 'ready');
  await dashboard.hides('box is away');

  await dashboard.press('.');
  await choose('Move to another host');
  await dashboard.shows('Move it from box to');
  await choose('local');
  await dashboard.shows('Move it to local?');
  await dashboard.press('Enter');
  await dashboard.shows('It is on this machine now.');
  expect(await said('log', job.id)).toContain('Moved from box to local.');
  await project.json(['discard', job.id]);
});

test('a notice names the host', async () => {
  const notices = [];
  const server = createServer(async (request, response) => {
    notices.push(await json(request));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  await box.json(['config', 'set', 'notices.webhook', `http://127.0.0.1:${server.address().port}/`]);
  const job = await project.reviewed({ 'n.txt': 'n\n' }, ['--host', 'box']);
  expect(await eventually(() => notices.find(({ jobId }) => jobId === job.id))).toMatchObject({ host: 'box' });
  await box.json(['config', 'unset', 'notices.webhook']);
});

test.for(['demo@box', 'demo'])("queue resume %s ends a host's wait for a rate limit", async (name) => {
  const resetsAt = new Date(Date.now() + 3_600_000).toJSON();
  const job = await project.run(
    [{ fail: { cause: 'rate_limit', message: 'Slow down.', resetsAt } }],
    ['--host', 'box'],
  );
  const [, login] = await eventually(async () => /muxcrew queue resume (\S+)/.exec(await said('queue')));
  await project.json(['cancel', job.id]);
  expect(login).toBe('demo@box');
  expect((await project.muxcrew(['queue', 'resume', 'demo@bix'])).stderr).toContain('No host "bix"');
  expect((await project.json(['queue', 'resume', name])).pauses).toEqual([]);
});

test('a branch is adopted and checked there', async () => {
  await project.git('switch', '-c', 'mine');
  await project.commit({ 'mine.txt': 'mine\n' });
  await project.git('switch', '-');
  const job = await project.json(['adopt', 'mine', '--host', 'box', '--check', 'test "$(id -u)" = 65534']);
  expect(await box.reach(job, 'review')).toMatchObject({ host: 'box', check: { passed: true } });
});

test('the composer picks it, and Settings drains it and removes it by force once it is gone', async () => {
  dashboard = await openDashboard(box, project);
  box.script('Say hello', [{ say: 'Hello.' }]);
  await dashboard.press('c');
  await dashboard.type('Say hello');
  const picker = await dashboard.find('host default');
  await dashboard.drag(picker, picker);
  await dashboard.shows('host local');
  await dashboard.press('Right');
  await dashboard.shows('host box');
  await dashboard.press('Enter');
  await dashboard.shows('with demo on box');

  await openHosts();
  await dashboard.shows(/box +ready/);
  await dashboard.press('G', 'Enter');
  await dashboard.shows('Drain');
  await choose('Drain');
  await dashboard.shows(/box +draining/);
  await host.stop();
  await dashboard.shows(/box +away/);
  await dashboard.press('Enter');
  await choose('Remove by force');
  await dashboard.shows('Remove box by force?');
  await dashboard.press('Enter');
  await dashboard.shows('Removed box. On this machine now:');
});
