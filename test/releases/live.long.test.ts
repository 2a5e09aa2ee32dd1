// The frozen folders hold what a release stored. Here the release itself is built from its commit, and is upgraded while it works.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { JOB_STATES } from '../../src/work/jobs/states.ts';
import { comparable } from './comparable.ts';
import { Project } from '../support/project.ts';
import { eventually, Sandbox, shellWaitFor } from '../support/sandbox.ts';

const RELEASES = [['0.1.0', 'd65dcf2']];

async function build(commit) {
  const folder = installed('node_modules', '.cache', `release-${commit}`);
  if (!existsSync(folder)) {
    mkdirSync(installed('node_modules', '.cache'), { recursive: true });
    const draft = mkdtempSync(`${folder}-`);
    await execa('git', ['archive', commit], { cwd: installed(), encoding: 'buffer' }).pipe('tar', ['-x', '-C', draft]);
    symlinkSync(installed('node_modules'), join(draft, 'node_modules'));
    // Of two builds with one version, the later one counts as the newer release.
    const script = join(draft, 'scripts', 'build.mjs');
    const older = readFileSync(script, 'utf8').replace('Date.now()', '1');
    // Its page is not opened here, and needs packages that are no longer installed.
    writeFileSync(script, older.replace("buildPage(root, join(dist, 'web'))", "mkdirSync(join(dist, 'web'))"));
    await execa(process.execPath, [script], { cwd: draft });
    renameSync(draft, folder);
  }
  return join(folder, 'dist', 'muxcrew.cjs');
}

function fresh() {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  return box;
}

const write = (name) => ({ write: name, content: name });

/** A job in every state and of every sort. Those that are under way wait for the file `gate`. */
async function fill(box, gate) {
  const project = await Project.create(box);
  const reach = async (state, ...run) => box.reach(await project.run(...run), state);
  await project.json(['config', 'set', 'max_concurrent', '20']);
  await project.configure('dev', `node -e "require('http').createServer().listen(process.env.PORT, process.env.HOST)"`);
  const merging = await project.reviewed({ m: 'm' }, ['--check', `test ! -e d || ${shellWaitFor(gate)}`]);
  const done = await project.reviewed({ d: 'd' });
  await project.json(['merge', done.id]);
  await box.event(done, 'job.cleaned');
  await box.api.call('jobs.merge', { id: merging.id });
  const jobs = {
    merging,
    done,
    backlog: await project.run([write('b')], ['--backlog', '--priority', 'high', '--budget', '3']),
    running: await reach('running', [{ say: 'Begun.' }, { waitFor: gate }, write('r')]),
    waiting: await reach('waiting', [{ run: 'touch w' }]),
    checking: await reach('checking', [write('c')], ['--check', shellWaitFor(gate)]),
    review: await project.reviewed({ v: 'v' }),
    failed: await reach('failed', [{ fail: { cause: 'error', message: 'No luck.' } }]),
    cancelled: await project.reviewed({ x: 'x' }),
    interrupted: await reach('running', [{ waitFor: box.path() }]),
    chat: await project.json(['chat', project.message([{ say: 'It sells tea.' }]), '--engine', 'demo']),
  };
  jobs.queued = await project.run([write('q')], ['--after', jobs.running.id]);
  await project.json(['discard', jobs.cancelled.id]);
  await box.event(jobs.interrupted, 'session');
  await project.json(['interrupt', jobs.interrupted.id]);
  await box.reach(jobs.interrupted, 'waiting');
  await box.api.call('previews.start', { id: jobs.review.id });
  await eventually(async () => (await project.json(['show', jobs.review.id])).preview.url);
  await project.json(['team', 'new', 'pair', 'lead=demo', 'coder=demo']);
  jobs.team = await project.json(['run', project.message([{ run: 'touch t' }]), '--team', 'pair']);
  await box.decision(jobs.team);
  for (const job of [merging, jobs.checking]) await box.event(job, 'shell.started');
  return { project, jobs };
}

/** Without what moves on by itself. */
const shown = async (project, jobs) =>
  JSON.parse(
    JSON.stringify(comparable(await Promise.all(jobs.map(({ id }) => project.json(['show', id]))))),
    (key, value) => (['seq', 'caps'].includes(key) ? undefined : value),
  );

test.for(RELEASES)('a home of %s at work is taken over whole, and so is its backup', { timeout: 400_000 }, async ([, commit]) => {
  const box = fresh();
  const [gate, present] = [box.path('gate'), box.cli];
  box.cli = await build(commit);
  const { project, jobs } = await fill(box, gate);
  const members = (await box.api.call('crew.room', { id: jobs.team.id })).members;
  const all = [...Object.values(jobs), ...members];
  const [before, { pid }] = [await shown(project, all), await box.json(['status'])];
  expect([...new Set(before.map(({ state }) => state))].sort()).toEqual([...JOB_STATES].sort());
  const { file } = await box.json(['backup', box.root]);

  box.cli = present;
  await project.json(['ls']);
  expect((await box.json(['status'])).pid).not.toBe(pid);
  // The job that it waits for now goes by its title.
  const held = before.find(({ id }) => id === jobs.queued.id);
  held.reason = held.reason.replace(jobs.running.id, `"${jobs.running.title}"`);
  expect(await shown(project, all)).toMatchObject(before);
  const kinds = await shown(project, [jobs.interrupted, jobs.queued, jobs.waiting, jobs.review]);
  expect(kinds.map(({ status }) => status.kind)).toEqual(['interrupted', 'held', 'asking', 'ready']);

  await Promise.all([box.decision(jobs.failed, 'failed'), box.decision(jobs.interrupted, 'paused')]);

  // The checks that start from now on are in the sandbox, and wait for the same file.
  await project.configure('allow_reads', JSON.stringify([box.root]));
  writeFileSync(gate, '');
  await box.reach(jobs.merging, 'done');
  for (const job of [jobs.waiting, jobs.team]) await project.json(['approve', (await box.decision(job)).id]);
  await project.json(['restore', jobs.cancelled.id]);
  await project.json(['start', jobs.backlog.id]);
  for (const name of ['running', 'queued', 'waiting', 'checking', 'review', 'cancelled', 'backlog', 'team']) {
    await box.reach(jobs[name], 'review');
    await project.json(['merge', jobs[name].id]);
  }
  expect((await project.git('ls-files')).split('\n')).toEqual(['README.md', ...'bcdmqrtvwx']);
  expect((await project.json(['show', jobs.running.id])).runs.filter(({ engine }) => engine)).toHaveLength(1);

  await box.json(['down', '--all']);
  const other = fresh();
  await other.json(['restore', file]);
  const atRest = [jobs.backlog, jobs.done, jobs.failed, jobs.cancelled, jobs.chat];
  const moved = JSON.stringify(before).replaceAll(box.home.root, other.home.root);
  expect(await shown(new Project(other, project.path), atRest)).toMatchObject(
    atRest.map(({ id }) => JSON.parse(moved).find((job) => job.id === id)),
  );
  expect((await other.json(['ls', '--all'])).map(({ id }) => id).sort()).toEqual(
    before.flatMap(({ id, kind }) => (kind === 'job' ? id : [])).sort(),
  );
});
