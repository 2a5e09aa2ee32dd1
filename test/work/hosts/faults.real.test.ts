import { cpSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { installed } from '../../../src/install.ts';
import { checkpointNow } from '../../../src/system/git/checkpoints/snapshot.ts';
import { CONTINUE } from '../../../src/work/conversations/prompts.ts';
import { Project } from '../../support/project.ts';
import { eventually, shellWaitFor } from '../../support/sandbox.ts';
import { SshHost } from '../../support/sshd.ts';
import { addHost, hostState, useHost, workerHome, worktreeOn } from '../../support/use-host.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({ hasDefaults: true });
const remote = useHost(box);
let host = remote.host;
beforeEach(async () => {
  ({ host } = remote);
  await host.resume();
  await hostState(box, 'box', 'ready');
});

const get = (job) => box.api.call('jobs.get', { id: job.id });
const textsOf = async (job, type = 'message') =>
  (await box.events(job)).flatMap((event) => (event.type === type ? event.text : []));
const release = (job, on = host) => on.exec(`touch ${worktreeOn(on, job)}/go`);
const HOLD = { run: `${shellWaitFor('go')}; rm go` };
const journalOn = (on, run) => readFileSync(join(workerHome(on), 'runs', run.id, 'journal.jsonl'), 'utf8');

/** A job on a host that has written `first.txt` and an ignored file, and waits. */
async function begin(rest, { files = {}, name = 'box', flags = [] } = {}) {
  const project = await Project.create(box, { '.gitignore': 'out\n', ...files });
  const job = await project.run(
    [{ run: 'echo 1 > first.txt; echo kept > out' }, HOLD, ...rest],
    ['--host', name, ...flags],
  );
  await eventually(
    async () => (await box.events(job)).filter(({ type }) => type === 'checkpoint').length === 2,
    'two checkpoints',
  );
  return { project, job, run: (await get(job)).runs[0] };
}

test('while the link is down the agent goes on; then each event is stored once, and an answer given meanwhile arrives', async () => {
  const ask = { ask: { text: 'Which?', options: [{ label: 'Red' }], multiple: false } };
  const says = Array.from({ length: 50 }, (_, index) => ({ say: `line ${index}` }));
  const { project, job, run } = await begin([...says, { use: { usd: 0.5 } }, ask, { write: 'last.txt', content: 'x' }]);
  await host.stop();
  await eventually(async () => (await get(job)).hostFault?.includes('box is away'));
  const queued = await project.run([{ write: 'b.txt', content: 'b' }], ['--host', 'box']);
  expect((await get(queued)).reason).toContain('box is away');
  await project.reviewed({ 'here.txt': 'This machine is not held up.' });
  await release(job);
  await eventually(() => journalOn(host, run).includes('request.opened'));

  await host.resume();
  await hostState(box, 'box', 'ready');
  const question = await box.decision(job, 'question');
  await host.stop();
  await box.api.call('decisions.answer', { id: question.id, options: ['1'] });
  await box.killDaemon();
  await host.resume();
  await box.json(['status']).then(() => box.json(['ls']));
  expect(await box.reach(job, 'review')).toMatchObject({ spend: { usd: 0.5 }, hostFault: null });
  expect((await textsOf(job)).filter((text) => text.startsWith('line '))).toEqual(says.map(({ say }) => say));
  expect(await project.diffOf(job)).toEqual(['first.txt', 'last.txt']);
  await box.reach(queued, 'review');
});

test('while a host is away, what needs it is refused with nothing changed, and a cancel does not wait for it', async () => {
  const { project, job, run } = await begin([]);
  await project.configure('dev', 'sleep 600');
  await host.stop();
  await eventually(async () => (await get(job)).hostFault);
  for (const command of ['undo', 'preview'])
    expect(await project.muxcrew([command, job.id])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/box is away.*Nothing was changed/s),
    });
  expect(await get(job)).toMatchObject({ state: 'running', preview: null, runs: [{ id: run.id, state: 'running' }] });
  expect((await project.muxcrew(['diff', job.id])).stderr).toContain('may be old');

  expect((await project.muxcrew(['cancel', job.id])).stdout).toContain('is stopped once box is back');
  await host.resume();
  await hostState(box, 'box', 'ready');
  await eventually(async () => (await get(job)).runs[0].state === 'ended');
});

test('a worker that is killed is started again, and a runner that is killed resumes with its files', async () => {
  const { project, job } = await begin([{ say: 'Past the hold.' }, HOLD]);
  expect(await host.killWorkers()).toBe(1);
  await release(job);
  await box.hears(job, 'Past the hold.');
  box.script(CONTINUE, [{ run: 'cp out second.txt' }]);
  await host.kill(({ command }) => command.includes('runner.cjs') && !command.includes('tmux'));
  await box.reach(job, 'review');
  expect(project.worktree(job).read('second.txt')).toBe('kept\n');
});

test('after a reboot its run is interrupted, and resumes with what was not even in a checkpoint', async () => {
  const { project, job } = await begin([]);
  await host.exec(`echo 2 > ${worktreeOn(host, job)}/unsaved.txt`);
  box.script(CONTINUE, [{ run: 'cat out unsaved.txt > second.txt' }]);
  await host.reboot();
  await hostState(box, 'box', 'ready');
  const { runs } = await box.reach(job, 'review');
  expect(runs.map(({ outcome }) => outcome)).toEqual(['interrupted', 'succeeded']);
  expect(project.worktree(job).read('second.txt')).toBe('kept\n2\n');
});

test('a host that comes back empty gets the job again, from its last checkpoint', async () => {
  const { project, job } = await begin([]);
  box.script(CONTINUE, [{ run: 'cp first.txt second.txt' }]);
  await host.wipe();
  await hostState(box, 'box', 'ready');
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['first.txt', 'second.txt']);
});

test('a job leaves a host that is gone; when that returns, its old run is stopped, is paid for, and cannot land', async () => {
  const { project, job, run } = await begin([
    { write: 'late.txt', content: 'late' },
    { use: { usd: 3 } },
    { say: 'Late words.' },
    HOLD,
  ]);
  await host.stop();
  await hostState(box, 'box', 'away');
  expect((await box.muxcrew(['host', 'rm', 'box'])).stderr).toMatch(/may hold work that is nowhere else.*--force/s);
  box.script(CONTINUE, [{ run: 'cp first.txt second.txt' }]);
  expect(await project.json(['retry', job.id, '--host', 'local'])).toMatchObject({ host: 'local' });
  await box.reach(job, 'review');
  await release(job);
  await eventually(() => journalOn(host, run).includes('Late words.'));

  await host.resume();
  await hostState(box, 'box', 'ready');
  await eventually(() => !existsSync(worktreeOn(host, job)));
  expect(host.processes().filter(({ command }) => command.includes('demo-agent'))).toEqual([]);
  expect(await textsOf(job)).not.toContain('Late words.');
  expect((await get(job)).spend.usd).toBe(3);
  expect(await project.git('show', `refs/muxcrew/rescued/${job.id}/box:late.txt`)).toBe('late');
  expect(readFileSync(join(box.home.kept, job.id, 'from-host-box', 'out'), 'utf8')).toBe('kept\n');
  await project.json(['merge', job.id]);
  await box.reach(job, 'done');
  expect(await project.git('ls-files')).toBe('.gitignore\nREADME.md\nfirst.txt\nsecond.txt');
});

test('a job whose repository is made anew leaves nothing on its host, and what only that had is kept', async () => {
  const { project, job } = await begin([]);
  await host.exec(`echo 2 > ${worktreeOn(host, job)}/unsaved.txt`);
  await box.exec('rm', ['-rf', join(project.path, '.git')]);
  await project.git('init', '--quiet');
  await project.commit({ 'other.txt': 'another history' });
  await project.json(['discard', job.id]);
  await box.event(job, 'job.cleaned');
  expect(existsSync(worktreeOn(host, job))).toBe(false);
  expect(await project.git('show', `refs/muxcrew/rescued/${job.id}/box:unsaved.txt`)).toBe('2');
});

test('a merge does not wait for a host that is away: its check runs here', async () => {
  const project = await Project.create(box);
  await project.configure('check', 'id -u');
  const job = await project.reviewed({ 'a.txt': 'a' }, ['--host', 'box']);
  await project.commit({ 'b.txt': 'b' });
  await host.stop();
  await project.json(['merge', job.id]);
  expect((await box.reach(job, 'done')).cleanup).toBe('due');
  expect((await textsOf(job, 'shell.output')).map(Number)).toEqual([65534, process.getuid()]);
  await host.resume();
  await hostState(box, 'box', 'ready');
  await eventually(async () => (await get(job)).cleanup === 'removed');
});

test('a job moves between hosts with all its files; any takes one with room; a host is drained and removed', async () => {
  const other = await addHost(box, { alias: 'other', slots: 1 });
  onTestFinished(() => other.close());
  const { project, job } = await begin([]);
  box.script(CONTINUE, [{ run: 'cat out first.txt > second.txt' }, { say: 'Moved.' }, HOLD]);
  await project.json(['retry', job.id, '--host', 'other']);
  await box.hears(job, 'Moved.');
  expect(readFileSync(join(worktreeOn(other, job), 'second.txt'), 'utf8')).toBe('kept\n1\n');
  await eventually(() => !existsSync(worktreeOn(host, job)));

  const run = (name) => project.run([{ write: 'x.txt', content: 'x' }], ['--host', name]);
  const waiting = await run('other');
  expect((await box.json(['queue'])).runs.at(-1).waitsFor).toBe('no slot is free on other (it has 1)');
  expect((await box.reach(await run('any'), 'review')).host).toBe('box');
  await box.json(['host', 'drain', 'box']);
  await expect(run('box')).rejects.toThrow('box takes no new work');
  expect((await box.reach(await run('any'), 'review')).host).toBe('local');
  await box.json(['host', 'resume', 'box']);

  expect((await box.muxcrew(['host', 'rm', 'other'])).stderr).toContain('still run or wait on other');
  await release(job, other);
  await box.reach(job, 'review');
  await box.reach(waiting, 'review');
  expect((await box.json(['host', 'ls'])).find(({ name }) => name === 'other').jobs).toHaveLength(2);
  const home = workerHome(other);
  expect((await box.json(['host', 'rm', 'other'])).movedJobs.sort()).toEqual([job.id, waiting.id].sort());
  expect([existsSync(home), project.worktree(job).read('out')]).toEqual([false, 'kept\n']);
  await project.json(['merge', job.id]);
  await box.reach(job, 'done');
});

test('an edit here while the link is down and the agent edits there loses neither', async () => {
  const lines = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
  const { project, job, run } = await begin(
    [{ write: 'both.txt', content: lines(1, 'agent') }, { run: 'true > out' }, { say: 'Written.' }, HOLD],
    {
      files: { 'both.txt': lines(1, 6) },
    },
  );
  await host.stop();
  await release(job);
  await eventually(() => journalOn(host, run).includes('Written.'));
  writeFileSync(join(job.worktree, 'both.txt'), lines('person', 6));
  await checkpointNow({ path: job.worktree, env: box.env }, job.id, 'made here');
  const listed = (folder) =>
    `git -C ${folder} for-each-ref --format='%(objectname) %(subject)' refs/muxcrew/checkpoints`;
  const there = (await host.exec(listed(worktreeOn(host, job)))).stdout.trim().split('\n');
  await host.resume();
  await hostState(box, 'box', 'ready');
  await box.hears(job, 'Written.');
  await release(job);
  await box.reach(job, 'review');
  for (const folder of [job.worktree, worktreeOn(host, job)])
    expect(readFileSync(join(folder, 'both.txt'), 'utf8')).toBe(lines('person', 'agent'));
  expect(await project.diffOf(job)).toEqual(['both.txt', 'first.txt']);
  const here = (await box.exec('sh', ['-c', listed(job.worktree)])).stdout.trim().split('\n');
  expect(here).toEqual(expect.arrayContaining([...there, expect.stringContaining('made here')]));
  expect(new Set(here).size).toBe(here.length);
});

test('a full disk fails one job with the cause, and the job goes on once there is room', async () => {
  const project = await Project.create(box, {
    'big.bin': Array.from({ length: 200_000 }, (_, index) => index * 7919).join(''),
  });
  const folder = join(workerHome(host), 'worktrees');
  await host.exec(`mount -t tmpfs -o size=64k,uid=65534 tmpfs ${folder}`, { asRoot: true });
  const job = await project.run([{ write: 'a.txt', content: 'a' }], ['--host', 'box']);
  expect((await box.reach(job, 'failed')).reason).toMatch(/On box: Its disk is full\. Make room in /);
  await host.exec(`umount ${folder}`, { asRoot: true });
  await project.json(['retry', job.id]);
  await box.reach(job, 'review');
});

test('a host that cannot serve is refused with one message, and nothing is added', async () => {
  const bare = await SshHost.start(box, { alias: 'bare', programs: { tmux: undefined } });
  onTestFinished(() => bare.close());
  const refusal = async (...args) => (await box.muxcrew(args)).stderr;
  expect(await refusal('host', 'add', 'bare', bare.address)).toMatch(
    /^muxcrew: On bare: tmux is not installed\. Run: /,
  );
  expect(await refusal('host', 'add', 'bare', 'ssh://bare/proc/x')).toContain('permission denied');
  expect(await refusal('host', 'add', 'any', bare.address)).toContain('The names local and any are taken');
  expect(await refusal('host', 'add', 'twin', host.address)).toContain('has been added already, as box');
  expect(await refusal('host', 'add', 'box', bare.address)).toContain('Choose another name');
  expect((await box.json(['host', 'ls'])).map(({ name }) => name)).toEqual(['local', 'box']);

  const project = await Project.create(box);
  const run = async (...flags) => (await project.muxcrew(['run', 'x', ...flags])).stderr;
  expect(await run('--host', 'bxo', '--engine', 'demo')).toContain('There is no host "bxo"');
  expect(await run('--host', 'box')).toMatch(/No agent CLI was found\.\nOn box: Claude Code is not installed/);
  await project.commit({ '.gitattributes': '*.psd filter=lfs -text\n' });
  expect(await run('--host', 'box', '--engine', 'demo')).toContain(
    'This cannot run on box: the project keeps files in Git LFS',
  );
  await project.configure('host', 'box');
  const job = await project.reviewed({ 'a.txt': 'a' });
  expect([job.host, ...(await textsOf(job, 'notice'))].join()).toMatch(
    /^local,.*It runs on this machine: the project keeps/,
  );
});

test('a set-up runs once on each machine that the job comes to', async () => {
  const project = await Project.create(box, { '.gitignore': 'built\n' });
  await project.configure('setup', 'id -u >> built');
  const job = await project.reviewed({ 'a.txt': 'a' });
  await project.json(['retry', job.id, '--host', 'box']);
  for (const name of ['b', 'c']) {
    await project.json(['say', job.id, project.message([{ run: `cp built ${name}.txt` }])]);
    await box.reach(job, 'review');
  }
  expect(project.worktree(job).read('c.txt')).toBe('65534\n');
});

test('work is not lost when its worktree is deleted here, and not handed in when it is no worktree there', async () => {
  const { project, job } = await begin([{ write: 'last.txt', content: 'x' }]);
  rmSync(job.worktree, { recursive: true });
  await release(job);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['first.txt', 'last.txt']);

  const broken = (await begin([])).job;
  await host.exec(`cd ${worktreeOn(host, broken)}; echo late > late.txt; mv .git link; touch go`);
  await box.reach(broken, 'failed');
  await box.api.call('jobs.retry', { id: broken.id });
  expect((await box.reach(broken, 'failed')).reason).toContain('is no longer a worktree');
  expect(existsSync(join(worktreeOn(host, broken), 'late.txt'))).toBe(true);
});

test("a run's end is stored although its files cannot be fetched", async () => {
  const { project, job } = await begin([]);
  const { pid } = await box.event(job, 'runner.started');
  renameSync(project.path, `${project.path}-away`);
  onTestFinished(() => renameSync(`${project.path}-away`, project.path));
  await host.exec(`kill -HUP ${pid}`);
  await box.event(job, 'run.ended');
  const ends = (await box.events(job)).filter(({ type }) => type === 'runner.ended');
  expect(ends[0]?.exit).toEqual({ outcome: 'interrupted', message: 'its tmux window was closed' });
  // With the folder back any sooner, the job would resume and leave an agent running for the next test to count.
  expect((await box.reach(job, 'failed')).reason).toContain('is gone');
});

test('a newer daemon installs its own worker while the agent goes on, and down --all stops the agents there too', async () => {
  const { project, job } = await begin([{ write: 'last.txt', content: 'x' }]);
  const newer = box.path('install');
  for (const name of ['dist', 'config', 'migrations', 'package.json'])
    cpSync(installed(name), join(newer, name), { recursive: true });
  symlinkSync(installed('node_modules'), join(newer, 'node_modules'));
  const archive = join(newer, 'dist', 'worker.json.gz');
  writeFileSync(
    archive,
    gzipSync(JSON.stringify({ ...JSON.parse(gunzipSync(readFileSync(archive))), 'news.txt': '' })),
  );
  const installOf = (program) =>
    host
      .processes()
      .flatMap(({ command }) => new RegExp(`^\\S+ (?:--\\S+ )*(\\S+)/dist/${program}`).exec(command)?.[1] ?? []);
  const [old] = installOf('worker.js');
  await box.api.call('daemon.replace', { node: process.execPath, folder: newer }).catch(() => {});
  await eventually(() => installOf('worker.js').some((folder) => existsSync(join(folder, 'news.txt'))));
  expect(installOf('runner.cjs')).toContain(old);
  await release(job);
  expect((await box.reach(job, 'review')).runs).toHaveLength(1);
  expect(await project.diffOf(job)).toEqual(['first.txt', 'last.txt']);

  const stopped = (await begin([])).job;
  await box.json(['down']);
  expect(installOf('demo-agent')).toHaveLength(1);
  await box.json(['down', '--all']);
  expect(installOf('demo-agent')).toEqual([]);
  expect(await box.json(['show', stopped.id])).toMatchObject({ state: 'failed', reason: 'it was stopped' });
});
