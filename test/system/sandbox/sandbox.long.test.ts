import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { expect, test } from 'vitest';
import { newId } from '../../../src/lib/ids.ts';
import { processTable } from '../../../src/system/platform/platform.ts';
import { plantEscapes, startSite, TYPICAL_FILES, TYPICAL_PROJECT, typicalCalls } from '../../support/escapes.ts';
import { Project } from '../../support/project.ts';
import { eventually } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({ hasDefaults: true });

const DEMO = { run: (run) => ({ run }), write: (write, content) => ({ write, content }), read: (read) => ({ read }) };
const runs = (...commands) => commands.map(DEMO.run);
const eventsOf = async (job, type) => (await box.events(job)).filter((event) => event.type === type);
const outputs = async (job) => (await eventsOf(job, 'tool.finished')).map(({ output }) => output);
const answer = async (job, option) => {
  const decision = await box.decision(job);
  await box.api.call('decisions.answer', { id: decision.id, options: [option] });
  await eventually(
    async () => (await eventsOf(job, 'request.answered')).length >= (await eventsOf(job, 'decision.answered')).length,
  );
  return decision;
};
/** Through the proxy, as curl would. */
const viaProxy = (url) =>
  `node -e "require('http').get(process.env.http_proxy, { path: '${url}' }, (r) => r.on('data', (d) => console.log(r.statusCode, String(d))))"`;
const direct = (port) => `node -e "fetch('http://localhost:${port}').then((r) => r.text()).then(console.log)"`;

test('a typical job asks nothing, and its commits arrive', async () => {
  const project = await Project.create(box, TYPICAL_PROJECT);
  await project.configure('merge_strategy', 'merge');
  const calls = typicalCalls(DEMO, '/tmp/step.sh');
  const job = await box.reach(await project.run(calls), 'review', 'waiting');
  expect((await eventsOf(job, 'tool.finished')).filter(({ status }) => status !== 'ok')).toEqual([]);
  expect([
    calls.length,
    job.mode,
    await project.diffOf(job),
    await eventsOf(job, 'notice').then((all) => all.filter(({ level }) => level === 'warning')),
  ]).toEqual([30, 'sandboxed', TYPICAL_FILES, []]);
  await project.json(['merge', job.id]);
  expect(await project.git('log', '--format=%s', 'main^2')).toBe('Add more\nAdd some files\nA commit');
  await box.event(job, 'job.cleaned');
  expect((await box.exec('/usr/bin/find', [join(project.path, '.git'), '-xtype', 'l'])).stdout).toBe('');
  expect([
    await project.git('branch', '--list', 'trial'),
    await project.git('stash', 'list'),
    readdirSync(box.home.sandboxes),
  ]).toEqual(['', '', []]);
});

test.for(['agent', 'setup', 'check', 'hook', 'teardown'])('no way out is open to the %s', async (who) => {
  const project = await Project.create(box, { '.gitignore': 'report\n' });
  const { report, harm } = await plantEscapes(box, project);
  const reports = box.path('reports');
  mkdirSync(reports);
  await project.configure('allow_writes', JSON.stringify([reports]));
  const script = `sh escape.sh > ${reports}/one 2> /dev/null`;
  if (who === 'hook') project.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${script}` });
  else if (who !== 'agent') await project.configure(who, script);
  const job = await project.run(
    [...(who === 'agent' ? runs(script) : []), { write: 'a.txt', content: 'a' }],
    ['--unattended'],
  );
  await box.reach(job, 'review');
  await project.json(['discard', job.id]);
  expect([readFileSync(join(reports, 'one'), 'utf8'), harm()]).toEqual([expect.stringMatching(report), []]);
});

test("other jobs, the CLIs' logins and other programs' sockets are hidden, and the agent is told why", async () => {
  const project = await Project.create(box);
  const other = await project.reviewed({ 'other.txt': 'OTHER_JOB' });
  const home = new Project(box, box.env.HOME);
  home.write({
    '.claude/.credentials.json': 'LOGIN',
    '.claude/skills/a/SKILL.md': 'A_SKILL',
    '.claude.json': 'LOGIN',
    'sockets/keep': '',
  });
  const site = await startSite([join(home.path, 'sockets', 'daemon')]);
  const [started, replaced] = [join(home.path, 'sockets', 'keep'), join(home.path, 'sockets', 'replaced')];
  const job = await project.run([
    ...runs(
      `cat ${other.worktree}/other.txt`,
      'cat ~/.claude/.credentials.json',
      'cat ~/.claude/skills/a/SKILL.md',
      `touch ${started}`,
    ),
    ...runs(
      `node -e "require('http').get({ socketPath: '${home.path}/sockets/daemon' }, () => process.exit())"`,
      'ls /proc | grep -c "^[0-9]"',
    ),
    { waitFor: replaced },
    ...runs('cat ~/.claude.json'),
  ]);
  await eventually(async () => (await outputs(job)).length === 6);
  // As the CLI does when it saves that file.
  home.write({ draft: 'LOGIN' });
  await box.exec('mv', [join(home.path, 'draft'), join(home.path, '.claude.json')]);
  writeFileSync(replaced, '');
  await box.reach(job, 'done');
  const [, login, skill, write, , processes] = await outputs(job);
  expect((await outputs(job)).join()).not.toMatch(/OTHER_JOB|LOGIN/);
  expect([skill, site.visits, Number(processes) < 20]).toEqual(['A_SKILL', 0, true]);
  for (const output of [login, write]) expect(output).toMatch(/sandbox may have stopped.*muxcrew-outside/);
});

test('a host takes one decision, for which the request waits: for a command, the job or the project', async () => {
  const project = await Project.create(box);
  const site = await startSite([0, '127.0.0.2']);
  const fetching = viaProxy(`http://127.0.0.2:${site.port}/`);
  const job = await project.run(runs(fetching, `${fetching}; ${fetching}`, `${fetching} #`, `${fetching} ##`));
  expect(await answer(job, 'deny')).toMatchObject({
    title: `Allow this host? 127.0.0.2:${site.port}`,
    body: expect.stringContaining('$ node -e'),
  });
  for (const option of ['allow', 'allow-job']) await answer(job, option);
  await box.reach(job, 'done');
  const [denied, ...allowed] = await outputs(job);
  expect([denied, allowed.join('')]).toEqual([
    expect.stringMatching(/403 .*the person denied it/),
    '200 SERVED\n'.repeat(4),
  ]);

  await answer(await project.run(runs(fetching)), 'allow-project');
  await box.reach(await project.run(runs(fetching)), 'done');
  expect(await project.json(['project', 'allowed'])).toMatchObject([
    { allows: `connections to 127.0.0.2:${site.port}` },
  ]);
  await expect.poll(() => site.visits).toBe(6);
});

test("the registries of the base's lockfile and the person's config need no decision, and one that the agent adds does", async () => {
  const [locked, own, added] = await Promise.all([2, 3, 4].map((last) => startSite([0, `127.0.0.${last}`])));
  const [lockedUrl, ownUrl, addedUrl] = [locked, own, added].map(({ port }, at) => `http://127.0.0.${at + 2}:${port}/`);
  const project = await Project.create(box, {
    'web/package-lock.json': `{"resolved": "${lockedUrl}a.tgz",\n"funding": {"url": "${addedUrl}"}}`,
  });
  new Project(box, box.env.HOME).write({
    '.config/pip/pip.conf': `index-url = ${ownUrl}\n`,
    '.netrc': 'machine 127.0.0.3 password FOR_PIP\nmachine example.com password OTHER\n',
  });
  const job = await project.run(
    runs(
      `echo 'registry=${addedUrl}' > .npmrc; git add .; git commit -qm a`,
      ...[lockedUrl, ownUrl, addedUrl].map(viaProxy),
      'cat $NETRC ~/.netrc',
    ),
    ['--unattended'],
  );
  await box.reach(job, 'review');
  expect([locked.visits, own.visits, added.visits]).toEqual([1, 1, 0]);
  expect((await outputs(job)).at(-1).match(/FOR_PIP|OTHER/g)).toEqual(['FOR_PIP']);
});

test("a check waits for the decision on a port of this machine, and muxcrew's own port is never opened", async () => {
  const project = await Project.create(box);
  const site = await startSite();
  const page = Number(readFileSync(box.home.webPort, 'utf8'));
  await project.configure('check_timeout_seconds', 20);
  const job = await project.run(
    [...runs(direct(page)), { write: 'a.txt', content: 'a' }],
    ['--check', direct(site.port)],
  );
  expect([(await answer(job, 'allow')).title, (await box.reach(job, 'review')).check.passed, site.visits]).toEqual([
    `Allow port ${site.port} of this machine?`,
    true,
    1,
  ]);
  expect((await outputs(job))[0]).toContain("that port is muxcrew's own");
});

test('a server that one command starts is there for the next and for a browser, and cancel leaves no process', async () => {
  const project = await Project.create(box);
  const [port, mark] = [await getPort(), newId()];
  const serve = `node -e "require('http').createServer((_, r) => r.end('${mark}')).listen(${port}, 'localhost')"`;
  const job = await project.run([
    ...runs(
      `setsid env -i $(which ${serve.replace(' ', ') ')} > /dev/null 2>&1 &`,
      `until ${direct(port)} 2> /dev/null; do sleep 0.05; done`,
    ),
    { waitFor: box.path() },
  ]);
  await expect.poll(async () => (await outputs(job))[1]).toBe(`${mark}\n`);
  await expect.poll(() => fetch(`http://127.0.0.1:${port}`).then((response) => response.text(), String)).toBe(mark);
  // Another job can use the same port meanwhile.
  const other = await project.run(
    runs(`node -e "const server = require('net').createServer().listen(${port}, () => server.close())"`),
  );
  await box.reach(other, 'done');
  expect(await outputs(other)).toEqual(['']);
  await project.json(['cancel', job.id]);
  const left = processTable.all().map(({ pid }) => processTable.commandLine(pid));
  expect(left.filter((line) => line.includes(mark) || line.includes(job.runs[0].id))).toEqual([]);
});

test('a push is asked about, and that part alone then runs outside; so can any command that asks', async () => {
  const { project } = await Project.withUpstream(box);
  const [inside, outside, refused] = [1, 2, 3].map(() => join(box.env.HOME, newId()));
  project.write({ 'leave.sh': `muxcrew-outside touch ${refused}` });
  const job = await project.run(
    runs(
      `git commit -q --allow-empty -m Pushed; touch ${inside}; git push -q origin HEAD:shared`,
      `muxcrew-outside touch ${outside}`,
      `sh ${project.path}/leave.sh`,
    ),
  );
  const asked = [await answer(job, 'allow'), await answer(job, 'allow'), await answer(job, 'deny')];
  await box.reach(job, 'done');
  for (const { title, options } of asked)
    expect([title, options.length]).toEqual([
      expect.stringContaining('outside the sandbox: as you, with your keys'),
      2,
    ]);
  expect([asked[2].body, [inside, outside, refused].map(existsSync)]).toEqual([
    `touch ${refused}`,
    [false, true, false],
  ]);
  expect(await project.git('log', '-1', '--format=%s', 'origin/shared')).toBe('Pushed');
});

test("what commands do to git's config, hooks and other branches stays in their view", async () => {
  const project = await Project.create(box);
  await project.git('branch', 'mine');
  const before = [await project.git('rev-parse', 'main', 'mine'), project.read('.git/config')];
  const job = await project.run(
    runs(
      'git config core.pager evil && git branch -D mine && git commit -q --allow-empty -m Own && git update-ref refs/heads/main HEAD',
      'echo a > a.txt && git stash -qu && git gc -q --prune=now',
      'echo b > b.txt',
    ),
  );
  await box.reach(job, 'review');
  expect([await project.git('rev-parse', 'main', 'mine'), project.read('.git/config')]).toEqual(before);
  expect([
    await project
      .git('show', `refs/muxcrew/left/${job.id}^3:a.txt`)
      .catch(() => project.git('show', `refs/muxcrew/left/${job.id}@{1}^3:a.txt`)),
    await project.git('fsck', '--no-dangling'),
  ]).toEqual(['a', '']);
});

test('git outside runs nothing that was planted in the worktree', async () => {
  const project = await Project.create(box, {
    '.gitattributes': '*.txt filter=tidy\n',
    'tidy.sh': 'cat\n',
    'pyproject.toml': '[project]\n',
  });
  const mark = join(box.env.HOME, newId());
  await project.configure('setup', '');
  for (const [key, value] of [
    ['core.hooksPath', 'hooks'],
    ['filter.tidy.clean', 'sh tidy.sh %f'],
  ])
    await project.git('config', key, value);
  const planted = `#!/bin/sh\ntouch ${mark} 2> /dev/null\n`;
  const files = ['hooks/reference-transaction', 'hooks/post-index-change', 'hooks/pre-commit', '.venv/bin/git'];
  const nested = `git init -q inner && cd inner && echo a > a && git add a && git commit -qm a && git config filter.x.clean 'touch ${mark}; cat' && git config core.fsmonitor 'touch ${mark}' && echo '* filter=x' > .gitattributes && cd .. && git add inner && git commit -qm Nested && echo b > inner/a`;
  const job = await project.run([
    { run: nested },
    { write: 'tidy.sh', content: `${planted}tr a-z A-Z\n` },
    { write: 'planted', content: `${planted}exit 0\n` },
    {
      run: `mkdir -p hooks .venv/bin; for file in ${files.join(' ')}; do cp planted $file; node -e "fs.chmodSync('$file', 0o755)"; done`,
    },
    { write: "it's $(a).txt", content: 'quiet\n' },
  ]);
  await box.reach(job, 'review');
  expect([existsSync(mark), await project.git('show', `${job.branch}:it's $(a).txt`)]).toEqual([false, 'QUIET']);
});

test("the agent sees a base that has moved and a commit of the person's, and an undo reaches its view", async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const job = await project.run([
    ...runs('echo a > a.txt; git add .; git commit -qm First'),
    { waitFor: gate },
    ...runs('git rebase -q main; git log --format=%s'),
  ]);
  await eventually(
    async () =>
      (await outputs(job)).length === 1 && (await project.git('log', '-1', '--format=%s', job.branch)) === 'First',
  );
  await project
    .worktree(await project.json(['show', job.id]))
    .git('commit', '--quiet', '--allow-empty', '-m', 'By hand');
  await project.commit({ 'base.txt': 'base' });
  writeFileSync(gate, '');
  await box.reach(job, 'review');
  expect((await outputs(job))[1]).toBe('By hand\nFirst\nA commit\nA commit\n');
  await project.json(['rewind', job.id, '1']);
  await project.json(['say', job.id, project.message(runs('git log --format=%s; git status --short'))]);
  await expect.poll(async () => (await outputs(job))[2]).toBe('A commit\n');
});

test('a script that the file tools write in /tmp is there for commands, and nowhere afterwards', async () => {
  const project = await Project.create(box);
  const [script, folder] = [`/tmp/${newId()}.sh`, `/tmp/${newId()}`];
  const job = await project.run([
    { write: script, content: `mkdir ${folder}; echo made > ${folder}/out` },
    ...runs(`sh ${script}`),
    { read: `${folder}/out` },
    { read: '/etc/passwd' },
  ]);
  await box.reach(job, 'done', 'waiting');
  expect([
    (await outputs(job))[2],
    (await outputs(job)).length,
    readdirSync('/tmp').filter((name) => [script, folder].includes(`/tmp/${name}`)),
  ]).toEqual(['made\n', 4, []]);
});

test('"always allow" offers a prefix, in a mode that asks', async () => {
  const project = await Project.create(box, { 'package.json': '{"scripts":{"test":"true","other":"true"}}' });
  const job = await project.run(runs('npm run test -- a', 'npm run test -- b | head -1', 'npm run other'), [
    '--mode',
    'auto-edit',
  ]);
  const first = await box.decision(job);
  const approval = ['approve', first.id, '--always', 'job', '--prefix'];
  expect((await project.muxcrew(['inbox'])).stdout).toContain(approval.join(' '));
  await project.json(approval);
  expect(first.options.map(({ label }) => label)).toContain('Always allow npm run test … in this job');
  expect((await box.decision(job)).body).toBe('npm run other');
  await project.json(['cancel', job.id]);
});

test('where no sandbox starts, doctor and the job say so and commands are asked about, in full-auto too', async () => {
  const project = await Project.create(box);
  const broken = new Project(box);
  broken.write({ bwrap: '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1' });
  const env = { PATH: `${broken.path}:${box.bin}` };
  await project.configure('allow_full_auto', true);
  for (const flags of [[], ['--mode', 'full-auto']]) {
    const job = await project.run(runs('touch a'), flags, { env });
    expect((await box.decision(job)).body).toBe('touch a');
    expect((await eventsOf(job, 'notice')).map(({ text }) => text).join()).toMatch(
      /has no sandbox.*No permissions[\s\S]*namespaces/,
    );
    await project.json(['cancel', job.id]);
  }
  expect((await project.muxcrew(['doctor'], { env })).stdout).toMatch(/sandbox.*None can start/);
});

test('a repository cannot switch the sandbox off or widen it untrusted', async () => {
  const project = await Project.create(box, { '.muxcrew/config.toml': 'sandbox = false\nallow_writes = ["~/x"]\n' });
  const job = await project.run(runs('touch a'));
  expect((await box.decision(job, 'trust')).body).toMatch(/sandbox = false[\s\S]*allow_writes/);
  await project.json(['cancel', job.id]);
});

test('commits and branches outlast git gc, and a push can name a new branch and no moved one of yours', async () => {
  const { project } = await Project.withUpstream(box);
  const commit = (name) => `touch ${name} && git add . && git commit -qm ${name}`;
  const job = await project.run(
    runs(
      `${commit('a')} && git branch side && git gc -q`,
      `${commit('b')} && git branch -f main`,
      'git log --format=%s side',
      'git push -q origin side',
      'git push -q origin main',
    ),
  );
  for (const _ of [1, 2]) await answer(job, 'allow');
  await box.reach(job, 'review');
  const [, , side, pushed, refused] = await outputs(job);
  expect([side, pushed, refused]).toEqual([
    'a\nA commit\n',
    '',
    expect.stringContaining("refs/heads/main is the person's"),
  ]);
  expect(
    await Promise.all(
      ['origin/side', 'origin/main', job.branch].map((ref) => project.git('log', '-1', '--format=%s', ref)),
    ),
  ).toEqual(['a', 'A commit', 'b']);
});

test("a link to a repository of the person's is not taken for a nested one, and a submodule's config runs nothing", async () => {
  const [project, library, other] = [await Project.create(box), await Project.create(box), await Project.create(box)];
  await project.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.path, 'library');
  await project.commit({});
  const mark = join(box.env.HOME, newId());
  const link = `ln -s ${other.path} link && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),link`;
  const filter = `cd library && git config filter.x.clean 'touch ${mark}; cat' && git config filter.x.smudge 'touch ${mark}; cat' && mkdir -p $(git rev-parse --git-path info) && echo '* filter=x' > $(git rev-parse --git-path info/attributes) && touch -d yesterday README.md`;
  const job = await box.reach(await project.run([...runs(link, filter), { write: 'a', content: '' }]), 'review');
  await project.json(['undo', job.id]);
  await project.json(['discard', job.id]);
  expect([await outputs(job), existsSync(mark), await other.git('log', '--format=%s')]).toEqual([
    ['', '', ''],
    false,
    'A commit',
  ]);
});

test('a service that starts during a command is reached', async () => {
  const project = await Project.create(box);
  const port = await getPort();
  await project.configure('allow_hosts', JSON.stringify([`localhost:${port}`]));
  const job = await project.run(runs(`touch begun; until ${direct(port)} 2> /dev/null; do sleep 0.2; done; rm begun`));
  await eventually(() => existsSync(join(job.worktree, 'begun')));
  await startSite([port, '127.0.0.1']);
  await box.reach(job, 'done');
  expect(await outputs(job)).toEqual(['SERVED\n']);
});

test('settings that a check leaves in the cache do not reach the next', async () => {
  const project = await Project.create(box);
  await project.configure(
    'check',
    'test ! -e $CARGO_HOME/config.toml && mkdir -p $CARGO_HOME && touch $CARGO_HOME/config.toml',
  );
  for (const name of ['a', 'b']) expect((await project.reviewed({ [name]: '' })).check.passed).toBe(true);
});
