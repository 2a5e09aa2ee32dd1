import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { routeOf } from '../../src/core/api/transport.ts';
import { readPatch } from '../../src/lib/patch/read.ts';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const numbered = (change = {}) => Array.from({ length: 30 }, (_, at) => `${change[at + 1] ?? at + 1}\n`).join('');
const hunksOf = async ({ id }) => readPatch((await box.api.call('jobs.diff', { id })).patch)[0].hunks;
async function refusal(project, args, options) {
  const { exitCode, stderr } = await project.muxcrew(args, options);
  expect(exitCode).toBe(1);
  return stderr;
}

test('every kind of change is dropped with no agent run, comes back by undo, and is in no commit that lands', async () => {
  const files = { 'src/edited.txt': 'a\n', 'gone.txt': 'b\n', 'old.txt': numbered(), 'run.sh': 'ls\n', plain: 'c\n' };
  const project = await Project.create(box, { ...files, '.gitignore': '*.log\n' });
  await project.configure('merge_strategy', 'merge');
  await project.configure('check', 'true');
  const started = await project.runScript(`
    echo changed > src/edited.txt; rm gone.txt; mv old.txt new.txt; /bin/chmod +x run.sh; printf '\\0\\1' > data.bin
    rm plain; ln -s README.md plain; mkdir -p 'notes/a b'; echo n > 'notes/a b/"é".md'; echo n > "notes/$(printf '\\377')"
    printf '\\0' > 'notes/a b/c d'; touch 'notes/e f' "notes/$(printf 'g\\th\\ni')"
    echo s > '*.txt'; echo m > ':(top)x'; echo d > -dash; echo kept > kept.txt; echo forced > forced.log
    git add --all; git add -f forced.log; git commit -qm 'Do it all'`);
  const job = await box.reach(started, 'review');
  const whole = await project.diffOf(job);
  // The diff views drop a file by the name that they have read from the patch.
  const shown = readPatch((await box.api.call('jobs.diff', { id: job.id })).patch);
  expect(new Set(shown.flatMap(({ name, oldName }) => [name, oldName]))).toEqual(new Set(whole));

  const fromSrc = { cwd: join(project.path, 'src') };
  expect(await refusal(project, ['drop', job.id, 'edited.txt', 'kept.txt'], fromSrc)).toContain(
    'does not change src/kept.txt, so nothing was dropped. Paths start at the current folder, so give ../kept.txt',
  );
  expect((await box.reach(job, 'review')).decisions[0].id).toBe(job.decisions[0].id);

  const paths = ['../gone.txt', '../new.txt', '../run.sh', '../data.bin', '../plain', '../notes/', '../*.txt'];
  const first = await project.json(['drop', job.id, 'edited.txt', ...paths], fromSrc);
  expect(first.dropped.paths).toContain('old.txt');
  // The second comes while the first is being checked.
  await project.muxcrew(['drop', job.id, '--', join(job.worktree, ':(top)x'), '-dash'], { reject: true });
  const dropped = await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['forced.log', 'kept.txt']);
  expect(dropped.decisions[0].id).not.toBe(job.decisions[0].id);
  expect(dropped.runs.filter(({ engine }) => engine)).toHaveLength(1);

  for (const _ of [1, 2]) await project.json(['undo', job.id]);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(whole);

  await project.json(['drop', job.id, 'data.bin']);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  await box.reach(job, 'done');
  expect(project.read('kept.txt')).toBe('kept\n');
  expect(await project.git('log', '-1', '--format=%s', 'main^2')).toBe('Do it all');
  expect(await project.git('log', '--full-history', '--format=%H', 'main', '--', 'data.bin')).toBe('');
});

test("a hunk is dropped byte for byte, beside the person's own edits, unless it has changed", async () => {
  const latin = (change) => Buffer.from(numbered({ 2: 'caf\xe9\r', ...change }).trimEnd(), 'latin1');
  const project = await Project.create(box, { 'a.txt': latin() });
  const script = `sed -i -e 's/^3$/three/' -e '/^15$/d' -e 's/^30$/thirty/' a.txt; git mv a.txt b.txt`;
  const job = await box.reach(await project.runScript(script), 'review');
  const drop = ({ text }) => box.api.call('jobs.drop', { id: job.id, paths: ['b.txt'], hunk: text });
  const [top, , end] = await hunksOf(job);

  const edited = readFileSync(join(job.worktree, 'b.txt'), 'latin1').replace('thirty', 'mine');
  project.worktree(job).write({ 'b.txt': Buffer.from(edited, 'latin1'), 'own.txt': 'mine\n' });
  await expect(drop(end)).rejects.toThrow('has changed since it was shown');
  expect((await drop(top)).reason).toBe('you dropped the change at line 3 of b.txt');
  await box.reach(job, 'review');
  await drop((await hunksOf(job))[0]);
  await box.reach(job, 'review');
  expect(readFileSync(join(job.worktree, 'b.txt'))).toEqual(latin({ 30: 'mine' }));
  expect(await project.diffOf(job)).toEqual(['a.txt', 'b.txt', 'own.txt']);
});

test('a drop mends a failed check, is never merged unasked, and is told to the agent', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' });
  await project.configure('check', 'test -e a.txt || ! test -e b.txt');
  await project.configure('merge_on_done', true);
  await project.json(['drop', job.id, 'a.txt']);
  expect((await box.reach(job, 'failed')).reason).toContain('exited with code 1');
  await project.json(['drop', job.id, 'b.txt']);
  expect((await box.decision(job, 'merge')).body).toMatch(/You dropped a\.txt; b\.txt\. .*may still describe/);

  expect((await project.json(['drop', job.id, '.'])).dropped.isAllGone).toBe(true);
  expect((await box.reach(job, 'waiting')).reason).toContain('none of its changes is left');
  await project.json(['undo', job.id]);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['c.txt']);

  await project.json(['say', job.id, project.message([{ write: 'd.txt', content: '' }])]);
  await box.reach(job, 'done');
  expect(JSON.stringify(await box.taskOf(job))).toContain('The person took this out of your change: a.txt');
  expect(await refusal(project, ['drop', job.id, 'c.txt'])).toContain('has landed');
});

test('an agent at work is left alone, and one that was interrupted goes on waiting', async () => {
  const project = await Project.create(box);
  const writes = ['a.txt', 'b.txt'].map((write) => ({ write, content: 'x\n' }));
  const job = await box.reach(await project.run([...writes, { waitFor: box.path() }]), 'running');
  await eventually(() => existsSync(join(job.worktree, 'b.txt')));
  expect(await refusal(project, ['drop', job.id, 'a.txt'])).toContain(`muxcrew interrupt ${job.id}`);
  await project.json(['interrupt', job.id]);
  await box.reach(job, 'waiting');
  expect((await project.json(['drop', job.id, 'a.txt'])).state).toBe('waiting');
  expect(await project.diffOf(job)).toEqual(['b.txt']);

  const folder = new Project(box);
  await folder.json(['project', 'add', '--in-place']);
  const inPlace = await box.reach(await folder.run(writes), 'done');
  expect(await refusal(folder, ['drop', inPlace.id, 'a.txt'])).toContain('edits in place');
});

test('no ignored file is overwritten or let in, and a submodule with files is left to the person', async () => {
  const project = await Project.create(box, { 'local.conf': 'shared\n' });
  const job = await project.reviewed({ '.gitignore': '.env\nlocal.conf\nnode_modules\n', 'a.txt': 'a\n' });
  const worktree = project.worktree(job);
  worktree.write({ '.env': 'dummy\n', 'local.conf': 'mine\n', 'node_modules/a/index.js': '' });
  await worktree.git('rm', '--quiet', '--cached', 'local.conf');
  expect(await refusal(project, ['drop', job.id, 'local.conf'])).toContain('would overwrite local.conf');
  expect(await refusal(project, ['drop', job.id, '.gitignore'])).toContain('no longer ignore .env, local.conf');
  await box.exec('rm', ['.env', 'local.conf'], { cwd: job.worktree });

  const library = await Project.create(box);
  await worktree.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library.path, 'lib');
  expect(await refusal(project, ['drop', job.id, 'lib'])).toContain('lib is a submodule');
  await worktree.git('submodule', 'deinit', '--force', 'lib');
  await project.json(['drop', job.id, '.gitignore', 'local.conf', 'lib', '.gitmodules']);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['a.txt']);
});

test('after a crash in a drop, the job waits with a card, and the drop can be repeated', async () => {
  const project = await Project.create(box, { '.gitattributes': 'slow.txt filter=slow\n', 'slow.txt': 'old\n' });
  const job = await project.reviewed({ 'a.txt': 'a\n', 'slow.txt': 'new\n', 'z.txt': 'z\n' });
  const [hold, reached] = [box.path(), box.path()];
  writeFileSync(hold, '');
  await project.git('config', 'filter.slow.smudge', `touch ${reached}; while test -e ${hold}; do sleep 0.1; done; cat`);
  const dropping = project.muxcrew(['drop', job.id, 'a.txt', 'slow.txt']);
  await eventually(() => existsSync(reached));
  await box.killDaemon();
  expect((await dropping).exitCode).toBe(1);
  await project.git('config', '--unset', 'filter.slow.smudge');

  await project.json(['up']);
  await project.json(['answer', (await box.decision(job, 'paused')).id, 'hand-in']);
  expect((await box.decision(job, 'merge')).body).not.toContain('You dropped');
  await project.json(['undo', job.id]);
  await box.reach(job, 'review');
  expect(project.worktree(job).read('slow.txt')).toBe('new\n');
  await project.json(['drop', job.id, 'a.txt', 'slow.txt']);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['z.txt']);
});

test("a shell has the job's environment, which the page's server never gives, and its edits join the review", async () => {
  const project = await Project.create(box, { 'requirements.txt': '' });
  await project.configure('setup', ': uv sync');
  const env = { OF_THE_JOB: `${project.path}/data`, TERM: 'long-gone' };
  const job = await box.reach(await project.run([{ write: 'a.txt', content: 'a\n' }], [], { env }), 'review');
  const input = 'echo "$PWD $OF_THE_JOB $MUXCREW_PORT $TERM [$MUXCREW_FAMILY] $PATH" > b.txt; echo noise';
  const left = await project.json(['shell', job.id], { input, env: { SHELL: '/bin/sh', TERM: 'mine' } });
  expect(left.shell).toEqual({ path: job.worktree, exitCode: 0 });
  expect((await box.reach(job, 'review')).commit).not.toBe(job.commit);
  const { worktree, port } = job;
  expect(project.worktree(job).read('b.txt')).toContain(
    `${worktree} ${worktree}/data ${port} mine [] ${worktree}/.venv/bin:`,
  );
  expect((await project.muxcrew(['shell', job.id], { input: 'exit 7' })).exitCode).toBe(1);
  expect(await refusal(project, ['shell', job.id], { env: { SHELL: '/no/such' } })).toContain('Set $SHELL');

  const { link } = await box.api.call('devices.offer', { purpose: 'phone' });
  const headers = {
    authorization: `Bearer ${readFileSync(box.home.token, 'utf8').trim()}`,
    'content-type': 'application/json',
  };
  const body = JSON.stringify({ id: job.id });
  const answer = await fetch(new URL(routeOf('jobs.environment'), link), { method: 'POST', headers, body });
  expect(answer.status).toBe(404);

  await project.json(['discard', job.id]);
  expect(await refusal(project, ['shell', job.id])).toContain('muxcrew restore');
});

test("a drop from a workflow's job, and its undo, run no step again", async () => {
  const steps = '- {id: a, run: "echo a > a.txt"}\n- {id: b, needs: a, run: "echo b > b.txt"}';
  const project = await Project.create(box);
  project.write({ '.muxcrew/workflows/w.yaml': `steps:\n${steps}` });
  await project.configure('engine', 'demo');
  const job = await box.reach(await project.json(['workflow', 'run', 'w']), 'review');
  await project.json(['drop', job.id, 'a.txt']);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['b.txt']);
  expect((await project.json(['undo', job.id])).rewound.toDo).toEqual([]);
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['a.txt', 'b.txt']);
});
