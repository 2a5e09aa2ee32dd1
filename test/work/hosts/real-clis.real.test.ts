// Real agent CLIs from brief to merge, over a real sshd and in a real Nomad cluster.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CONTINUE } from '../../../src/work/conversations/prompts.ts';
import { NomadCluster } from '../../support/nomad.ts';
import { Project } from '../../support/project.ts';
import { cliPath, provideCli } from '../../support/real-clis.ts';
import { eventually, shellWaitFor } from '../../support/sandbox.ts';
import { SUBJECTS } from '../../support/subjects.ts';
import { openTerminal } from '../../support/terminal.ts';
import { addHost, hostState } from '../../support/use-host.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const { claude } = SUBJECTS;
const box = useSandbox({ hasDefaults: true, env: claude.offline });
const get = (job) => box.api.call('jobs.get', { id: job.id });

async function startModel(turns) {
  const model = await claude.startModel(turns);
  onTestFinished(() => model.close());
  return model;
}

const withClaude = (model) => ({
  programs: { claude: cliPath('claude') },
  env: { ...claude.offline, ...claude.configure('', model) },
});

test('Claude Code works over SSH with the skills and files that it is given, and is then moved to this machine', async () => {
  const there = await startModel([
    claude.run('echo "by $(id -u)" > a.txt; cat "$HOME"/.muxcrew-worker/homes/*/attachments/*/*/notes.md > b.txt'),
    claude.run('git push'),
    { text: 'Written.' },
  ]);
  const host = await addHost(box, withClaude(there));
  onTestFinished(() => host.close());
  expect((await box.json(['host', 'ls']))[1].engines).toContainEqual(
    expect.objectContaining({ id: 'claude', fault: null }),
  );
  const project = await Project.create(box, { 'CLAUDE.md': 'THE_PROJECTS_NOTE', '.gitignore': '.claude/\n' });
  project.write({ '.claude/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: THE_UNTRACKED_SKILL\n---\nTidy up.' });
  await project.configure('check', 'test -s a.txt');
  writeFileSync(join(box.root, 'notes.md'), 'attached\n');

  // This machine has no CLI yet.
  const job = await project.json(['run', 'Write a.txt', '--host', 'box', '--attach', join(box.root, 'notes.md')]);
  await project.json(['deny', (await box.decision(job)).id]);
  expect(await box.reach(job, 'review')).toMatchObject({ engine: 'claude', host: 'box', check: { passed: true } });
  const sent = JSON.stringify(there.requests[0]);
  expect(['THE_PROJECTS_NOTE', 'THE_UNTRACKED_SKILL', box.root].map((text) => sent.includes(text))).toEqual([
    true,
    true,
    false,
  ]);

  await host.stop();
  await hostState(box, 'box', 'away');
  expect((await project.muxcrew(['takeover', job.id])).stderr).toContain('Nothing was changed');
  expect((await project.json(['show', job.id])).state).toBe('review');
  await host.resume();
  await hostState(box, 'box', 'ready');

  const here = await startModel([claude.run('echo "by $(id -u)" >> a.txt'), { text: 'Added.' }]);
  provideCli(box, 'claude');
  const env = claude.configure('', here);
  await project.json(['retry', job.id, '--host', 'local'], { env });
  await project.json(['say', job.id, 'Add a line'], { env });
  await box.reach(job, 'review');
  // Its conversation stayed with the host's CLI.
  expect(JSON.stringify(here.requests[0])).toMatch(/Write a\.txt.*by 65534.*Add a line/s);
  await project.json(['merge', job.id]);
  expect([project.read('a.txt'), project.read('b.txt')]).toEqual([`by 65534\nby ${process.getuid()}\n`, 'attached\n']);
  expect((await get(job)).spend.usd).toBeGreaterThan(0);
  await box.json(['host', 'rm', 'box']);
});

test('in a Nomad pool Claude Code lands a job, others outlive a drain and a lost client, and allocations are given back', async () => {
  const model = await startModel([claude.run('echo "by $(id -u)" > a.txt'), { text: 'Written.' }]);
  const cluster = await NomadCluster.start(box, withClaude(model));
  onTestFinished(() => cluster.close());
  const pool = await box.json(['host', 'add', 'pool', cluster.address]);
  expect([pool.state, pool.nodes.length]).toEqual(['ready', 3]);
  const project = await Project.create(box);
  await project.configure('check', 'test "$(id -u)" = 65534');
  await project.configure('host', 'pool');
  const job = await project.json(['run', 'Write a.txt']);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  expect(project.read('a.txt')).toBe('by 65534\n');

  const agentsOn = (name) => cluster.clients[name].processes().filter(({ command }) => command.includes('demo-agent'));
  const busyClient = () => Object.keys(cluster.clients).find((name) => agentsOn(name).length > 0);
  const hold = (text) => [{ say: text }, { run: `echo ${text} >> steps.txt` }, { run: shellWaitFor('never') }];
  const saved = (text) =>
    eventually(() => project.worktree(moving).read('steps.txt')?.includes(text), `${text} to be fetched`);
  const moving = await project.run(hold('first'));
  await saved('first');
  const terminal = await openTerminal(box, project.path);
  await terminal.enter(`muxcrew attach ${moving.id}`);
  await terminal.shows('echo first');

  const drained = busyClient();
  box.script(CONTINUE, hold('second'));
  await cluster.drain(drained);
  await saved('second');
  await eventually(() => agentsOn(drained).length === 0);
  box.script(CONTINUE, [{ run: 'echo third >> steps.txt' }]);
  await cluster.killClient(busyClient());
  await box.reach(moving, 'review');
  await project.json(['merge', moving.id]);
  expect(project.read('steps.txt')).toBe('first\nsecond\nthird\n');

  await box.json(['host', 'add', 'large', cluster.address.replace('memory=256', 'memory=3000')]);
  const steps = hold('large');
  const jobs = [await project.run(steps, ['--host', 'large'])];
  await box.hears(jobs[0], 'large');
  jobs.push(await project.run(steps, ['--host', 'large']));
  await eventually(async () => /large has no room yet: .*memory/.test((await get(jobs[1])).reason));
  await project.json(['discard', jobs[0].id]);
  await box.hears(jobs[1], 'large');
  await project.json(['discard', jobs[1].id]);
  await eventually(async () => (await cluster.get('jobs')).length === 0, 'every allocation to be given back');
  expect(await box.json(['host', 'rm', 'pool'])).toEqual({ name: 'pool', movedJobs: [] });
}, 240_000);
