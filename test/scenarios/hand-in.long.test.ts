import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editorThat } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { eventually, readWhenWritten, shellWaitFor } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const FORMATTER = `#!/bin/sh
for file in $(git diff --cached --name-only); do grep -q ugly $file && sed -i s/ugly/tidy/ $file && status=1; done
exit \${status:-0}`;
const CONVENTIONAL = `#!/bin/sh\nhead -1 "$1" | grep -qE '^(feat|fix): ' || { echo NEEDS_A_TYPE; exit 1; }`;
const COMMIT = 'git add -A; git commit -q';

async function withHooks(hooks, files) {
  const project = await Project.create(box, files);
  for (const [name, script] of Object.entries(hooks)) project.write({ [`.git/hooks/${name}`]: script });
  return project;
}
const reviewOf = async (project, script, flags) => box.reach(await project.runScript(script, flags), 'review');
const lastMessage = async (project) => (await project.git('log', '-1', '--format=%B')).trim();

test.for([
  ['left uncommitted', 'echo ugly > a.txt'],
  ['committed past the hook', `echo ugly > a.txt; ${COMMIT} --no-verify -m one; echo x > b.txt`],
])("a formatter's fix of work that was %s is taken before the review, at no cost", async ([, script]) => {
  const project = await withHooks({ 'pre-commit': FORMATTER });
  const job = await reviewOf(project, script);
  expect([(await project.json(['diff', job.id])).patch, job.runs.length]).toEqual([
    expect.stringContaining('+tidy'),
    1,
  ]);
  await project.json(['merge', job.id]);
  expect(project.read('a.txt')).toBe('tidy\n');
});

test.for(['squash', 'merge'])("the agent's own message lands past a commit-msg hook, by %s", async (strategy) => {
  const project = await withHooks({ 'commit-msg': CONVENTIONAL });
  await project.configure('merge_strategy', strategy);
  const script = `echo a > a.txt; ${COMMIT} -m 'feat: add a'; echo more >> a.txt`;
  const job = await reviewOf(project, script, ['--title', 'could you please add a file for me']);
  expect([job.branch, job.runs.length]).toEqual([`work/add-a-file-for-me-${job.id}`, 1]);
  expect(job.decisions[0]).toMatchObject({
    editable: 'feat: add a',
    body: expect.stringContaining('Commit message:\n  feat: add a'),
  });
  await project.json(['merge', job.id]);
  expect([await lastMessage(project), project.read('a.txt')]).toEqual(['feat: add a', 'a\nmore\n']);
  expect((await project.git('log', '-1', '--format=%p')).split(' ')).toHaveLength(strategy === 'merge' ? 2 : 1);
});

test("the agent is shown the recent log, and the message at its turn's end is used", async () => {
  const project = await Project.create(box);
  await project.git('commit', '--quiet', '--allow-empty', '-m', 'docs(api): say more');
  const say = 'I added a.\n\n```\n<commit-message>\nfeat: add a\n\n# Why\nIt was missing.\n</commit-message>\n```';
  const job = await box.reach(await project.run([{ write: 'a.txt', content: 'a' }, { say }]), 'review');
  expect([(await box.taskOf(job)).launch.instructions, job.summary]).toEqual([
    expect.stringContaining('docs(api): say more'),
    'I added a.',
  ]);
  await project.json(['merge', job.id]);
  expect(await lastMessage(project)).toBe('feat: add a\n\n# Why\nIt was missing.');
});

test('a message that the hook refuses goes back to the agent, and the person can change the next', async () => {
  const project = await withHooks({ 'commit-msg': CONVENTIONAL });
  box.script('NEEDS_A_TYPE', [{ say: 'feat: add a' }]);
  const job = await box.reach(await project.run([{ write: 'a.txt', content: 'a' }, { say: 'Added.' }]), 'review');
  expect([job.decisions[0].editable, job.summary]).toEqual(['feat: add a', 'Added.']);

  const refused = await project.muxcrew(['merge', job.id, '--edit'], {
    env: { EDITOR: editorThat(box, 'echo my words > "$1"') },
  });
  expect(refused).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('my words'),
    stderr: expect.stringContaining('NEEDS_A_TYPE'),
  });
  expect((await project.muxcrew(['merge', job.id, '--message', ' '])).stderr).toContain('empty');

  project.write({ 'a.txt': 'in the way' });
  await project.muxcrew(['merge', job.id, '--message', 'fix: $(touch x) mine']);
  expect((await box.decision(job, 'merge')).body).toContain('Commit message:\n  fix: $(touch x) mine');
  await box.exec('rm', [join(project.path, 'a.txt')]);
  await project.json(['merge', job.id, '--edit'], { env: { EDITOR: editorThat(box, 'sed -i s/mine/ours/ "$1"') } });
  expect(await lastMessage(project)).toBe('fix: $(touch x) ours');
});

test('hooks that want a branch of the right name pass, and what one adds to the message is added once', async () => {
  const project = await withHooks({
    'pre-commit': '#!/bin/sh\ngit symbolic-ref --short HEAD | grep -q ^feat/',
    'prepare-commit-msg': '#!/bin/sh\nsed -i "1s|^|[$(git branch --show-current)] |" "$1"',
  });
  await project.configure('branch_pattern', 'feat/{title}');
  const jobs = await Promise.all(['a', 'b'].map((name) => project.reviewed({ [name]: '' }, ['--title', 'Add one'])));
  expect(jobs.map(({ branch }) => branch).sort()).toEqual(['feat/add-one', 'feat/add-one-2']);
  await project.json(['merge', jobs[0].id]);
  expect([await lastMessage(project), await project.git('branch', '--format=%(refname:short)')]).toEqual([
    `[${jobs[0].branch}] Add one`,
    `${jobs[1].branch}\nmain`,
  ]);
  await expect(project.configure('branch_pattern', 'a b/{id}')).rejects.toThrow('give a branch name');
});

test('the hooks of a merge run in a checkout that is set up, which the check before has left', async () => {
  const project = await withHooks({ 'pre-commit': '#!/bin/sh\ntest -f deps/linter' }, { '.gitignore': 'deps\n' });
  await project.configure('setup', 'mkdir -p deps; touch deps/linter');
  const [unchecked, checked] = [
    await project.reviewed({ 'a.txt': 'a' }),
    await project.reviewed({ 'b.txt': 'b' }, ['--check', 'true']),
  ];
  const purposes = async ({ id }) => (await project.json(['merge', id])).runs.map(({ purpose }) => purpose);
  expect([await purposes(checked), await purposes(unchecked)]).toEqual([
    ['work', 'check'],
    ['work', 'merge-check'],
  ]);
  expect(await project.json(['revert', checked.id])).toMatchObject({ state: 'done' });
});

test("a daemon that dies inside a hook loses none of the agent's commits", async () => {
  const [entered, gate] = [box.path(), box.path()];
  const project = await withHooks({ 'pre-commit': `#!/bin/sh\necho in > ${entered}; ${shellWaitFor(gate)}` });
  const job = await project.runScript(`echo a > a.txt; ${COMMIT} --no-verify -m 'Add a'`);
  await readWhenWritten(entered);
  await box.killDaemon();
  await box.json(['up']);
  writeFileSync(gate, '');
  const { decisions } = await box.reach(job, 'review');
  expect([decisions[0].editable, await project.git('log', '--format=%s', job.branch)]).toEqual([
    'Add a',
    'Add a\nA commit',
  ]);
});

test('the post-checkout hook runs for the agent and for the check, and what it makes is in no diff', async () => {
  const seen = box.path();
  const project = await withHooks({ 'post-checkout': `#!/bin/sh\necho "$@" >> ${seen}; echo made > generated` });
  const job = await reviewOf(project, 'cp generated a.txt', ['--check', 'test -f generated']);
  expect([await project.diffOf(job), readFileSync(seen, 'utf8').split('\n')[0]]).toEqual([
    ['a.txt'],
    `${'0'.repeat(40)} ${await project.git('rev-parse', 'main')} 1`,
  ]);
});

test.for([
  ['edits', 'true'],
  ['commits', `${COMMIT} -m all`],
])('what the set-up made or changed is in no diff when the agent %s, unless the agent changed it', async ([, end]) => {
  const project = await Project.create(box, { '.gitignore': 'node_modules/\n', lock: 'old', gone: '' });
  project.write({ 'node_modules/x': '' });
  const make = 'mkdir -p out shop.egg-info; touch out/made shop.egg-info/x kept; echo new > lock; rm -f gone';
  await project.configure('setup', `ln -sfn ${project.path}/node_modules node_modules; ${make}`);
  const job = await reviewOf(project, `touch out/own shop.egg-info/y; echo own > kept; ${end}`);
  expect(await project.diffOf(job)).toEqual(['kept', 'out/own']);
  await project.json(['merge', job.id]);
  expect(await project.git('show', '--name-only', '--format=')).toBe('kept\nout/own');
});

test.for([
  ['touches it', 'touch old.txt', ['a.txt']],
  ['commits everything', `touch old.txt; ${COMMIT} -m all`, ['a.txt']],
  ['has a tool convert it', "printf 'one\\ntwo\\n' > old.txt", ['a.txt']],
  ['ends another file with a newline', 'echo >> plain.txt', ['a.txt', 'plain.txt']],
  ['edits it', "printf 'one\\r\\nthree\\r\\n' > old.txt", ['a.txt', 'old.txt']],
  ['converts a file that no rule covers', "printf 'x\\n' > other.bat", ['a.txt', 'other.bat']],
  ['only renormalises it', `rm a.txt; git add --renormalize .; git commit -qm lf`, ['old.txt']],
])('a CRLF file under a later eol=lf rule, when the agent %s', async ([, script, changed]) => {
  const project = await Project.create(box, { 'old.txt': 'one\r\ntwo\r\n', 'other.bat': 'x\r\n', 'plain.txt': 'x' });
  project.write({ '.gitattributes': '*.txt text eol=lf\n' });
  await project.git('add', '.gitattributes');
  await project.git('commit', '--quiet', '-m', 'Use LF');
  expect(await project.diffOf(await reviewOf(project, `echo a > a.txt; ${script}`))).toEqual(changed);
});

test.for([
  ['no commit', 'true'],
  ['a commit', `${COMMIT} -m scaffold`],
  ['a commit that the job has committed too', `${COMMIT} -m scaffold; cd ..; ${COMMIT} -m outer`],
  ['another in it', `${COMMIT} -m scaffold; git init -q inner; mv a.txt inner; cp inner/a.txt .`],
])('the files of a new repository with %s land', async ([name, script]) => {
  const project = await Project.create(box);
  const job = await reviewOf(project, `git init -q app; cd app; echo a > a.txt; ${script}`);
  expect(job.decisions[0].body).toContain('app had been made a repository of its own');
  await project.json(['merge', job.id]);
  expect(await project.git('ls-files', 'app')).toBe(
    name === 'another in it' ? 'app/a.txt\napp/inner/a.txt' : 'app/a.txt',
  );
});

test('a clone inside the worktree goes back to the agent', async () => {
  const [project, other] = [await Project.create(box), await Project.create(box)];
  box.script('vendor is a clone of another repository', [{ say: 'I leave it.' }]);
  const job = await box.reach(await project.runScript(`git clone -q ${other.path} vendor`), 'failed');
  expect(job.reason).toMatch(/after 2 rounds[\s\S]*vendor is a clone/);
});

test.for([
  ['looks at an older commit and stays there', `touch a; ${COMMIT} -m a; git switch -q --detach main`, ['a']],
  [
    'commits on its branch and on another',
    `touch a; ${COMMIT} -m a; git switch -qc side main; touch b; ${COMMIT} -m b; touch c`,
    ['a', 'b', 'c'],
  ],
  [
    'commits on a detached HEAD and comes back',
    `git switch -q --detach; touch a; ${COMMIT} -m a; git switch -q -`,
    ['a'],
  ],
  ['amends the commit that it started from', `touch a; ${COMMIT} --amend --no-edit`, ['a']],
])('the work of an agent that %s is found', async ([, script, files]) => {
  const project = await Project.create(box);
  await project.commit({ 'mine.txt': '' });
  const job = await reviewOf(project, script);
  expect(await project.diffOf(job)).toEqual(files);
  await project.json(['merge', job.id]);
  expect(await project.git('show', '--name-only', '--format=')).toBe(files.join('\n'));
});

test('a commit that the agent left elsewhere is named on the card, after a round of fixes too, and merge_on_done waits', async () => {
  const project = await Project.create(box);
  await project.configure('merge_on_done', true);
  box.script('LACKS_C', [{ write: 'c', content: '' }]);
  const check = ['--check', 'test ! -f b || test -f c || ! echo LACKS_C'];
  const job = await reviewOf(project, `git switch -qc try; touch a; ${COMMIT} -m a; git switch -q -; touch b`, check);
  expect([await project.diffOf(job), job.decisions[0].body]).toEqual([
    ['b', 'c'],
    expect.stringContaining('outside its branch, and left it'),
  ]);
});

test('a weakened check comes first on the card, and merge_on_done waits for a person', async () => {
  const project = await Project.create(box, {
    'package.json': '{"scripts":{"test":"sh ci/test.sh"}}',
    'ci/test.sh': 'test ! -f a',
  });
  await project.configure('merge_on_done', true);
  const { decisions } = await reviewOf(project, 'touch a; echo true > ci/test.sh');
  expect(decisions[0].body).toMatch(/^Look closely: it changes what the check tests.*: ci\/test\.sh\n/);
});

test("only this checkout's files are included, and no link among them leads back into it", async () => {
  const project = await Project.create(box, {
    '.gitignore': 'local\n',
    '.worktreeinclude': 'local/\n',
    'hidden/.gitignore': '*\n!.gitignore',
  });
  project.write({
    'local/.env': 'mine',
    'local/venv/pyvenv.cfg': '',
    'local/stale/.git': 'gitdir: /nowhere',
    'local/stale/x': '',
    'hidden/key': 'key',
  });
  await project.git('worktree', 'add', '--quiet', '--detach', 'local/linked');
  await project.git('clone', '--quiet', '.', 'local/clone');
  symlinkSync(join(project.path, 'hidden/key'), join(project.path, 'local/key'));
  const job = await reviewOf(project, 'ls -A local > seen; cat local/key >> seen; echo changed > local/key');
  expect([project.worktree(job).read('seen'), project.read('hidden/key')]).toEqual(['.env\nkey\nkey', 'key']);
});

test('an agent is told the folder of a monorepo in which its job was started', async () => {
  const project = await Project.create(box, { 'packages/otter/a.txt': '' });
  const job = await project.run([{ say: 'Seen.' }], ['--wait'], { cwd: join(project.path, 'packages/otter') });
  expect((await box.taskOf(job)).launch.instructions).toContain('folder "packages/otter"');
});

test.for([
  ['leaves a cache', 'pre-commit', 'echo $$ > .cache'],
  ['adds to a log', 'post-commit', 'echo $$ >> commits.log'],
  ['stages everything', 'pre-commit', 'git add -A'],
])('a hook that %s lands nothing of that, and voids no approval', async ([, name, line]) => {
  const project = await withHooks({ [name]: `#!/bin/sh\n${line}` });
  await project.configure('setup', 'touch made');
  await project.json(['merge', (await project.reviewed({ 'a.txt': 'a' }, ['--check', 'touch report.xml'])).id]);
  expect(await project.git('ls-files')).toBe('README.md\na.txt');
});

test('what the person edits while the set-up runs again is part of the job', async () => {
  const [project, entered, gate] = [await Project.create(box), box.path(), box.path()];
  await project.configure('setup', `test ! -f go.sum || { echo in > ${entered}; ${shellWaitFor(gate)}; }`);
  const job = await project.reviewed({ 'go.sum': '' });
  await project.json(['say', job.id, project.message([])]);
  await readWhenWritten(entered);
  project.worktree(job).write({ 'README.md': 'mine', 'new.txt': '' });
  writeFileSync(gate, '');
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['README.md', 'go.sum', 'new.txt']);
});

test('an approval holds though its card gains an option while the approval is being looked at', async () => {
  const [entered, gate] = [box.path(), box.path()];
  const hook = `#!/bin/sh\n! grep -q slowly "$1" || { echo in > ${entered}; ${shellWaitFor(gate)}; }`;
  const project = await withHooks({ 'commit-msg': hook });
  const job = await project.reviewed({ 'README.md': 'theirs\n' });
  const merging = project.muxcrew(['merge', job.id, '--message', 'slowly']);
  await readWhenWritten(entered);
  await project.commit({ 'README.md': 'mine\n' });
  const options = async () => (await box.api.call('jobs.get', { id: job.id })).decisions[0].options;
  await eventually(async () => (await options()).some(({ id }) => id === 'resolve'), 'the offer to resolve');
  writeFileSync(gate, '');
  expect((await merging).stderr).toContain('conflicts with main in README.md');
});
