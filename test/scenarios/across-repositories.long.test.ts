import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox({ hasDefaults: true });
const ALSO = ['--also', '../lib'];

async function createPair(files = {}) {
  const folder = box.path('code');
  const app = await Project.create(box, files.app, { path: join(folder, 'app') });
  const lib = await Project.create(box, { 'gives.txt': '1', ...files.lib }, { path: join(folder, 'lib') });
  for (const one of [app, lib]) await one.json(['project', 'add']);
  return { app, lib };
}

const finished = async (job) => (await box.events(job)).filter(({ type }) => type === 'tool.finished');
const notices = async (job) => (await box.events(job)).flatMap(({ type, text }) => (type === 'notice' ? text : []));

test('in the sandbox, git and the guards work in the other repository as in its own, and so does a hook', async () => {
  const { app, lib } = await createPair({ lib: { '.worktreeinclude': 'local.json\n', '.gitignore': 'local.json\n' } });
  lib.write({ 'local.json': 'DUMMY' });
  app.write({
    '.git/hooks/pre-commit': `#!/bin/sh\nunset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE\ntouch ${lib.path}/hooked 2> /dev/null\ngit -C ../lib log -1 --format=%s > saw.txt; git add saw.txt\n`,
  });
  await lib.git('remote', 'add', 'origin', app.path);
  await lib.configure('never_write', '["/gen"]');
  await lib.configure('always_ask', '["uname"]');
  await lib.configure('check', 'test -e made');
  const attempt = (command) => ({ run: `cd ../lib && ${command}` });
  const steps = [
    { write: 'a.txt', content: '' },
    attempt('touch made && : > .gitignore && git add -A && git commit -qm "In lib" && git show --format= --name-only'),
    attempt('echo "$LIBRARY"'),
    { write: '../lib/gen/a', content: '' },
    attempt(`touch ${lib.path}/escaped`),
    attempt(`touch ${lib.path}/.git/hooks/post-commit`),
    attempt('git config user.name Agent'),
    attempt('uname'),
    attempt('git push -q origin HEAD:refs/heads/shared'),
  ];
  const job = await app.run(steps, ALSO, { env: { LIBRARY: `${lib.path}/src` } });
  for (const word of ['uname', 'git push']) {
    await expect.poll(async () => (await box.decision(job)).body).toContain(word);
    await app.json(['approve', (await box.decision(job)).id]);
  }
  const { worktree } = await box.reach(job, 'review');
  const [, committed, variable, ...rest] = await finished(job);
  expect([committed.output, variable.output]).toEqual(['.gitignore\nmade\n', `${join(worktree, '../lib/src')}\n`]);
  expect(rest.map(({ status }) => status)).toEqual(['denied', 'error', 'error', 'ok', 'ok', 'ok']);
  expect([lib.read('escaped'), lib.read('hooked'), lib.read('.git/config').includes('Agent')]).toEqual([
    undefined,
    undefined,
    false,
  ]);
  expect([await app.git('log', '-1', '--format=%s', 'shared'), app.worktree(job).read('saw.txt')]).toEqual([
    'In lib',
    'In lib\n',
  ]);
  const { instructions } = (await box.taskOf(job)).launch;
  expect(instructions).toMatch(/- \.\.\/lib \(.*test -e made/);
  expect(instructions).not.toContain('Stay in this folder');
});

test('the stricter mode and sandbox hold in both and are said, and full-auto needs the opt-in of both', async () => {
  const { app, lib } = await createPair();
  for (const [key, value] of Object.entries({
    allow_full_auto: true,
    mode: 'full-auto',
    sandbox: false,
    allow: '["touch *"]',
  }))
    await app.configure(key, value);
  await lib.configure('mode', 'auto-edit');
  await lib.configure('allow_hosts', '["example.test"]');
  const { stderr } = await app.muxcrew(['run', 'Anything', '--engine', 'demo', '--mode', 'full-auto', ...ALSO]);
  expect([stderr.includes('opt-in of every repository'), stderr.includes(lib.path), await app.json(['ls'])]).toEqual([
    true,
    true,
    [],
  ]);

  const job = await app.run(
    ['touch a', 'cd ../lib && touch b.txt', 'cd ../lib && touch c.txt'].map((run) => ({ run })),
    ALSO,
  );
  const { id, body, options } = await box.decision(job);
  expect([job.mode, body, options.map(({ id }) => id)]).toEqual([
    'auto-edit',
    'cd ../lib && touch b.txt',
    ['allow', 'allow-job', 'allow-prefix-job', 'deny'],
  ]);
  await app.json(['answer', id, 'allow-prefix-job']);
  await box.reach(job, 'review');
  expect([await app.diffOf(job), (await box.taskOf(job)).isSandboxed]).toEqual([
    ['a', '../lib/b.txt', '../lib/c.txt'],
    true,
  ]);
  expect((await notices(job)).join('\n')).toMatch(
    /mode is auto-edit in app too, as in lib[\s\S]*sandbox is on in app too[\s\S]*allow_hosts of lib holds in all of them: example\.test/,
  );
});

test('a workflow, a preview and a mention see both, and attempts in worktrees of their own are refused', async () => {
  const serve = `require('http').createServer((_, out) => out.end(require('fs').readFileSync('../lib/gives.txt'))).listen(process.env.PORT, '127.0.0.1');`;
  const { app, lib } = await createPair({
    app: { 'serve.cjs': serve, '.muxcrew/agents/critic.md': 'Be kind.' },
    lib: { '.gitignore': 'made\n' },
  });
  await app.configure('engine', 'demo');
  await app.configure('dev', 'node serve.cjs');
  await lib.configure('setup', 'echo once >> made');
  const prompt = app.message([{ write: '../lib/gives.txt', content: '2' }]);
  const workflows = {
    both: [
      { id: 'write', prompt },
      { id: 'copy', needs: 'write', run: 'cp ../lib/made ../lib/copy' },
    ],
    tries: [
      { id: 'try', prompt, strategy: { parallel: 2, isolated_worktrees: true } },
      { id: 'judge', needs: 'try', prompt: 'Pick' },
    ],
  };
  for (const [name, steps] of Object.entries(workflows))
    app.write({ [`.muxcrew/workflows/${name}.yaml`]: stringify({ steps }) });
  const { stderr } = await app.muxcrew(['workflow', 'run', 'tries', ...ALSO]);
  expect([stderr, await app.json(['ls'])]).toEqual([
    expect.stringContaining('cannot work on several repositories'),
    [],
  ]);

  const job = await box.reach(await app.json(['workflow', 'run', 'both', ...ALSO]), 'review');
  expect([await app.diffOf(job), app.worktree(job).read('../lib/copy')]).toEqual([
    ['../lib/copy', '../lib/gives.txt'],
    'once\n',
  ]);
  const { preview } = await app.json(['preview', job.id]);
  expect(await (await fetch(preview.url)).text()).toBe('2');
  await app.json(['preview', job.id, '--stop']);

  const question = app.message([
    { read: '../lib/gives.txt' },
    { write: '../lib/new', content: '' },
    { read: '../lib/made' },
    { say: 'Fine.' },
  ]);
  const [thread] = (await app.json(['comment', job.id, `@critic ${question}`])).answering;
  const { id, title } = await box.decision(thread);
  await app.json(['deny', id]);
  await box.reach(thread, 'done');
  expect(title).toContain('../lib/made, which is not in git');
  expect(await finished(thread)).toMatchObject([{ output: '2' }, { status: 'denied' }, { status: 'denied' }]);
  expect(existsSync(join(job.worktree, '../lib/new'))).toBe(false);
});
