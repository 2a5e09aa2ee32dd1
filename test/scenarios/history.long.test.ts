import { chmodSync, existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually, kill, readWhenWritten, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

test('undo stops the agent and steps back one change at a time, can be taken back, and the agent is told', async () => {
  const project = await Project.create(box, { '.gitignore': 'out\n' });
  await project.configure('allow_full_auto', true);
  const steps = [
    { write: 'a.txt', content: 'one' },
    { run: 'git add a.txt && git commit -qm mine && touch out' },
    { write: 'a.txt', content: 'two' },
    { write: 'b.txt', content: 'b' },
  ];
  const job = await project.run([...steps, { waitFor: box.path() }], ['--mode', 'full-auto']);
  const worktree = project.worktree(job);
  await eventually(() => worktree.read('b.txt'));
  expect(await worktree.git('status', '--porcelain')).toBe(' M a.txt\n?? b.txt');

  const first = await project.json(['undo', job.id]);
  expect(first).toMatchObject({ state: 'waiting', runs: [{ state: 'ended' }], rewound: { paths: ['b.txt'] } });
  await project.json(['undo', job.id]);
  expect([worktree.read('a.txt'), worktree.read('b.txt')]).toEqual(['one', undefined]);
  await project.json(['undo', job.id]);
  expect([worktree.read('a.txt'), worktree.read('out'), await worktree.git('log', '-1', '--format=%s')]).toEqual([
    undefined,
    '',
    'A commit',
  ]);
  expect((await project.muxcrew(['undo', job.id])).stderr).toContain('no earlier change');

  await project.json(['rewind', job.id, String(first.rewound.from)]);
  expect([worktree.read('a.txt'), worktree.read('b.txt'), await worktree.git('log', '-1', '--format=%s')]).toEqual([
    'two',
    'b',
    'mine',
  ]);
  await project.json(['undo', job.id]);
  expect(worktree.read('a.txt')).toBeUndefined();
  await project.json(['say', job.id, project.message([{ write: 'c.txt', content: 'c' }])]);
  await box.reach(job, 'review');
  expect((await box.taskOf(job)).prompt).toContain(
    'put your files back to how they were after Edit a.txt. That changed: b.txt',
  );
});

test("an undo in review gets a new card, and takes no lock of the agent's to read", async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a', 'b.txt': 'b' });
  const lock = await project.worktree(job).git('rev-parse', '--git-path', 'index.lock');
  writeFileSync(lock, '');
  expect((await project.json(['diff', job.id])).files).toHaveLength(2);
  expect((await project.json(['checkpoints', job.id])).map(({ label }) => label)).toEqual([
    'at the start',
    'after Edit a.txt',
    'after Edit b.txt',
  ]);
  rmSync(lock);

  await project.json(['undo', job.id]);
  expect((await box.reach(job, 'review')).decisions[0].body).toMatch(
    /1 file · [\s\S]*Since the last review: 1 file, \+0 -1, in b.txt/,
  );
  await project.json(['undo', job.id]);
  expect((await box.reach(job, 'waiting')).reason).toContain('none of its changes is left');
  await project.json(['rewind', job.id, '3']);
  await box.reach(job, 'review');
  await project.json(['merge', job.id]);
  expect(project.read('b.txt')).toBe('b');
});

test('restore brings back a commit, an edit and a new file, and leaves a branch of the same name alone', async () => {
  const project = await Project.create(box);
  const job = await project.runScript(
    'echo a > a.txt; git add a.txt; git commit -qm mine; echo edit > README.md; echo b > b.txt; sleep 600',
  );
  await readWhenWritten(`${job.worktree}/b.txt`);
  await project.json(['discard', job.id]);
  await project.commit({ 'later.txt': '' });
  await project.git('branch', job.branch);

  expect(await project.json(['restore', job.id])).toMatchObject({
    state: 'waiting',
    isDiscarded: false,
    branch: `${job.branch}-2`,
  });
  const worktree = project.worktree(job);
  expect([await worktree.git('log', '-1', '--format=%s'), await worktree.git('status', '--porcelain')]).toEqual([
    'mine',
    ' M README.md\n?? b.txt',
  ]);
  expect(await project.git('rev-parse', job.branch)).toBe(await project.git('rev-parse', 'main'));
  expect((await project.muxcrew(['restore', job.id])).stderr).toContain('was not discarded');
});

test('revert lands a new commit that has passed the check, and gives a conflict to an agent', async () => {
  const project = await Project.create(box);
  await project.configure('merge_strategy', 'merge');
  await project.configure('check', 'test -e a.txt || test ! -e needs-a');
  const [first, second] = [
    await project.reviewed({ 'a.txt': 'a\n' }),
    await project.reviewed({ 'README.md': 'changed\n' }),
  ];
  for (const { id } of [first, second]) await project.json(['merge', id]);

  expect(await project.json(['revert', first.id])).toMatchObject({ state: 'done', check: { passed: true } });
  expect([project.read('a.txt'), project.read('README.md')]).toEqual([undefined, 'changed\n']);

  await project.commit({ 'README.md': 'changed again\n' });
  box.script('Resolve the conflict markers in: README.md', [{ write: 'README.md', content: 'hello again\n' }]);
  const { exitCode, stdout } = await project.muxcrew(['revert', second.id, '--json']);
  await box.reach(JSON.parse(stdout), 'review');
  expect([exitCode, project.read('README.md')]).toEqual([1, 'changed again\n']);
});

test('an undo loses no file that has come to be ignored, commits none, and gets past a nested repository', async () => {
  const project = await Project.create(box);
  await project.configure('allow_full_auto', true);
  const steps = [
    { write: 'local.cfg', content: 'old' },
    { run: 'git init -q sub; echo "*.cfg" > .gitignore; echo new > local.cfg; echo key > secret.cfg' },
    { say: 'Done.' },
  ];
  const job = await project.run([...steps, { waitFor: box.path() }], ['--mode', 'full-auto']);
  const worktree = project.worktree(job);
  await eventually(() => worktree.read('secret.cfg'));
  const { rewound } = await project.json(['undo', job.id]);
  expect([worktree.read('local.cfg'), worktree.read('secret.cfg')]).toEqual(['old', undefined]);
  expect(
    await project.git(
      'show',
      `refs/muxcrew/checkpoints/${job.id}/${rewound.from}:local.cfg`,
      `refs/muxcrew/checkpoints/${job.id}/${rewound.from + 2}:secret.cfg`,
    ),
  ).toBe('new\nkey');
});

test('merge_on_done lands only what an agent has handed in', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a', 'b.txt': 'b' }, [
    '--check',
    'test $MUXCREW_PORT -gt 0 && test -e a.txt -o ! -e b.txt',
  ]);
  await project.configure('merge_on_done', true);
  await project.json(['discard', job.id]);
  await project.json(['restore', job.id]);
  await box.reach(job, 'review');
  await project.json(['undo', job.id]);
  expect((await box.reach(job, 'review')).decisions).toMatchObject([{ kind: 'merge' }]);

  project.worktree(job).write({ 'b.txt': 'half made' });
  rmSync(`${job.worktree}/a.txt`);
  await project.json(['diff', job.id]);
  expect((await box.reach(job, 'failed')).runs.filter(({ engine }) => engine)).toHaveLength(1);
});

async function inPlace(files) {
  const folder = new Project(box);
  folder.write(files);
  await folder.json(['project', 'add', '--in-place']);
  return folder;
}

test('a job that edits in place is undone step by step, and what others did there stays', async () => {
  const files = { 'a.md': 'one\r\n', 'data/b.csv': 'old', '.gitignore': 'data\n', '.gitattributes': '* text=auto\n' };
  const folder = await inPlace({ ...files, 'inner/c.txt': 'inner', 'mine.md': 'mine' });
  await box.exec('sh', ['-c', 'git init -q inner'], { cwd: folder.path });
  chmodSync(join(folder.path, 'data/b.csv'), 0o600);
  const steps = ['a.md', 'data/b.csv', 'inner/c.txt', 'new.md'].map((write) => ({ write, content: 'agent' }));
  const job = await box.reach(await folder.run(steps), 'done');
  folder.write({ 'mine.md': 'later' });

  expect((await folder.json(['undo', job.id])).rewound.paths).toEqual(['new.md']);
  expect((await folder.json(['undo', job.id])).rewound.paths).toEqual(['inner/c.txt']);
  const { rewound, state } = await folder.json(['rewind', job.id, '1']);
  const now = () => ['a.md', 'data/b.csv', 'inner/c.txt', 'new.md', 'mine.md'].map((name) => folder.read(name));
  expect([state, now()]).toEqual(['done', ['one\r\n', 'old', 'inner', undefined, 'later']]);
  expect([statSync(join(folder.path, 'data/b.csv')).mode & 0o777, existsSync(join(folder.path, '.git'))]).toEqual([
    0o600,
    false,
  ]);
  await folder.json(['rewind', job.id, String(rewound.from)]);
  expect(now()).toEqual(['agent', 'agent', 'inner', undefined, 'later']);
});

test('a change in place is undone though its runner was killed, and gc keeps the old content until asked', async () => {
  const folder = await inPlace({ 'a.md': 'old' });
  const job = await folder.run([{ run: `echo new > a.md; ${shellWaitFor(box.path())}` }]);
  await folder.json(['approve', (await box.decision(job)).id]);
  await eventually(() => folder.read('a.md') === 'new\n');
  await kill((await box.event(job, 'runner.started')).pid);
  await eventually(async () => (await folder.json(['show', job.id])).runs.every(({ outcome }) => outcome));
  await folder.json(['cancel', job.id]);
  const listed = async (...flags) =>
    (await folder.json(['gc', '--older-than', '0', ...flags])).find(({ id }) => id === job.id);
  expect((await listed()).keptBytes).toBeGreaterThan(0);
  await folder.json(['undo', job.id]);
  expect(folder.read('a.md')).toBe('old');
  await folder.json(['cancel', job.id]);
  await listed('--kept');
  expect(await folder.json(['checkpoints', job.id])).toEqual([]);
});

const shell = (folder, line) =>
  box.exec('sh', ['-ec', line], { cwd: folder.path, reject: true }).then(({ stdout }) => stdout);

async function doneAfter(folder, line) {
  const job = await folder.run([{ run: line }]);
  await folder.json(['approve', (await box.decision(job)).id]);
  return box.reach(job, 'done');
}

test('undo in place brings back any name, with its mode, and removes the folders that the job made', async () => {
  const folder = await inPlace({
    'venv/notes.txt': 'old',
    'private/key': 'old',
    'ends in a space ': 'old',
    'a"b\nc': 'old',
  });
  const listing = () => shell(folder, 'ls -AlR | sed "s/ [A-Z][a-z][a-z] [ 0-9]* [0-9:]* / /"; grep -ar "" .');
  await shell(folder, `printf old > "$(printf 'caf\\351')"; /bin/chmod 700 private; /bin/chmod 600 private/key`);
  const before = (await listing()).split('\n').sort();
  const job = await doneAfter(
    folder,
    'for f in caf* ends* a* venv/*; do echo new > "$f"; done; rm private/key; rm -d private; mkdir made; touch made/x',
  );
  expect((await folder.json(['undo', job.id])).rewound.paths).toHaveLength(6);
  expect((await listing()).split('\n').sort()).toEqual(before);
});

test('undo in place replaces nothing that is in its way, and says where a version of yours is kept', async () => {
  const folder = await inPlace({ notes: 'old', 'a.md': 'old' });
  const job = await doneAfter(folder, 'rm notes; mkdir notes; touch notes/own; echo new > a.md');
  folder.write({ 'notes/mine': 'mine', 'a.md': 'mine' });
  expect((await folder.muxcrew(['undo', job.id])).stderr).toContain('notes/mine is in the way');
  expect([folder.read('a.md'), (await folder.json(['show', job.id])).state]).toEqual(['mine', 'done']);
  rmSync(join(folder.path, 'notes/mine'));
  const [, number] = /a\.md \(checkpoint (\d+)\)/.exec((await folder.muxcrew(['undo', job.id])).stderr);
  expect(folder.read('notes')).toBe('old');
  await folder.json(['rewind', job.id, number]);
  expect(folder.read('a.md')).toBe('mine');
});

test('a folder that cannot be saved for undo is not changed', async () => {
  const folder = await inPlace({ 'a.md': 'old' });
  const gate = box.path();
  const steps = [{ write: 'b.md', content: 'first' }, { waitFor: gate }, { write: 'a.md', content: 'agent' }];
  const job = await folder.run(steps);
  await eventually(async () => (await folder.json(['checkpoints', job.id])).length === 2);
  const [{ id }] = (await folder.json(['project', 'ls'])).filter(({ path }) => path === folder.path);
  const objects = join(box.home.undo, id, 'objects');
  rmSync(objects, { recursive: true });
  writeFileSync(objects, '');
  writeFileSync(gate, '');
  await eventually(async () => (await folder.muxcrew(['log', job.id])).stdout.includes('may not be changed'));
  await eventually(async () => (await folder.json(['show', job.id])).runs.every(({ outcome }) => outcome));
  expect(folder.read('a.md')).toBe('old');
});
