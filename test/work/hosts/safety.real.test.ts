// What a host is given, and what it can do. Whoever has the host can write its files, so the tests do that.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { post } from '../../../src/core/api/transport.ts';
import { locateHome } from '../../../src/system/home/paths.ts';
import { Project } from '../../support/project.ts';
import { eventually, shellWaitFor } from '../../support/sandbox.ts';
import { useHost, workerHome, worktreeOn } from '../../support/use-host.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({ hasDefaults: true });
const remote = useHost(box, { env: { WHERE: 'on the host' } });

const get = (job) => box.api.call('jobs.get', { id: job.id });
const noticesOf = async (job) => (await box.events(job)).flatMap(({ type, text }) => (type === 'notice' ? text : []));
const filesWith = async (text) => (await remote.host.exec(`grep -rl '${text}' "$HOME" "$TMPDIR"`)).stdout;
const ticketOf = (home, run) => JSON.parse(readFileSync(join(home, 'runs', run.id, 'ticket.json'), 'utf8'));

async function holding(project, flags = ['--host', 'box']) {
  const job = await project.run([{ say: 'Holding.' }, { run: `${shellWaitFor('go')}; rm go` }], flags);
  await box.event(job, 'checkpoint');
  return { job, run: (await get(job)).runs[0] };
}

test("a run has the host's environment, and .worktreeinclude's files only once they are allowed there", async () => {
  const project = await Project.create(box, { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
  project.write({ '.env': 'KEY=dummy-of-the-file\n' });
  await project.git('remote', 'add', 'origin', 'https://dummy-of-the-remote@example.invalid/x.git');
  await project.configure('fetch', false);
  await project.git('branch', 'private', await project.git('commit-tree', '-m', 'Private', 'HEAD^{tree}'));
  const look = [{ run: 'echo "$WHERE,$ONLY_HERE,$(wc -c < .env)" > seen.txt' }];
  const job = await project.run(look, ['--host', 'box'], { env: { ONLY_HERE: 'dummy-of-the-shell', WHERE: 'here' } });
  await box.reach(job, 'review');
  expect(project.worktree(job).read('seen.txt')).toBe('on the host,,\n');
  expect(await filesWith('dummy-of-the')).toBe('');
  expect((await remote.host.exec(`git -C ${worktreeOn(remote.host, job)} log --all --format=%s`)).stdout).not.toContain(
    'Private',
  );
  expect((await noticesOf(job)).join()).toContain(`muxcrew config set --project include_on_hosts '["box"]'`);

  await project.json(['config', 'set', '--project', 'include_on_hosts', '["box"]']);
  await project.configure('check', 'grep -q KEY .env');
  await project.json(['say', job.id, project.message(look)]);
  expect((await box.reach(job, 'review')).check.passed).toBe(true);
  expect([project.worktree(job).read('seen.txt'), await project.diffOf(job)]).toEqual([
    'on the host,,22\n',
    ['seen.txt'],
  ]);
});

test("a repository's own config cannot send its jobs or its files to a host", async () => {
  const project = await Project.create(box, { '.muxcrew/config.toml': 'host = "box"\ninclude_on_hosts = ["box"]\n' });
  expect((await project.muxcrew(['run', 'x', '--engine', 'demo'])).stderr).toMatch(/config\.toml.*host/s);
});

test("a journal from a host cannot speak for the daemon, open another kind of card, or answer another run's request", async () => {
  const project = await Project.create(box);
  const reviewed = await project.reviewed({ 'a.txt': 'a' });
  const asking = await project.run([{ run: 'touch b.txt' }], ['--mode', 'auto-edit']);
  const request = await box.decision(asking);
  const { requestId } = await box.event(asking, 'request.opened');
  const { job, run } = await holding(project);
  const card = { ...(await box.event(asking, 'request.opened')).card, kind: 'merge' };
  const allowed = { answer: { options: ['allow'] }, summary: 'Allow' };
  const lines = [
    { type: 'job.state', state: 'done' },
    { type: 'decision.answered', id: request.id },
    { type: 'request.opened', requestId: reviewed.commit, card },
    {
      type: 'request.answered',
      requestId,
      ...allowed,
      grant: { scope: 'project', rule: { type: 'pattern', pattern: '*' } },
    },
    { type: 'request.answered', requestId: reviewed.commit, answer: { options: ['merge'] }, summary: '' },
    { type: 'usage', isFinal: true, models: [{ model: 'x', usd: -5 }] },
    { type: 'session', sessionId: '--dangerous-flag', model: null },
    { type: 'notice', level: 'info', text: 'The last one.', jobId: reviewed.id, seq: 1 },
  ];
  const text = lines.map((line) => `${JSON.stringify({ ...line, at: new Date() })}\n`).join('');
  appendFileSync(join(workerHome(remote.host), 'runs', run.id, 'journal.jsonl'), `${text}not JSON\n`);
  await eventually(
    async () => (await noticesOf(job)).filter((one) => one.includes('is no event of a run')).length === 5,
  );

  expect((await box.events(job)).find((event) => event.text === 'The last one.').jobId).toBe(job.id);
  expect(await get(job)).toMatchObject({ state: 'running', decisions: [], spend: { usd: null } });
  expect([(await get(reviewed)).state, (await box.decision(asking)).id]).toEqual(['review', request.id]);
  // The rule that it made up holds only on that host.
  await box.decision(await project.run([{ run: 'touch c.txt' }], ['--mode', 'auto-edit']));
  await project.json(['cancel', job.id]);
});

test("through its worker a host reaches only the tools, and only with its own runs' tokens", async () => {
  const project = await Project.create(box);
  const [here, there] = [await holding(project, []), await holding(project)];
  const socket = locateHome({ MUXCREW_HOME: workerHome(remote.host) }).apiSocket;
  const own = ticketOf(workerHome(remote.host), there.run).api.token;
  const call = (token, name, input = name === 'tools.list' ? { callId: 'a'.repeat(16) } : {}) =>
    post({ socket, token }, name, input).catch(({ code }) => code);
  expect(await call(own, 'tools.list')).toEqual(expect.any(Array));
  expect(await call(own, 'runs.environment')).toMatchObject({ WHERE: 'on the host' });
  expect(await call(own, 'decisions.list')).toBe('forbidden');
  for (const token of [ticketOf(box.home.root, here.run).api.token, readFileSync(box.home.token, 'utf8')])
    expect([await call(token, 'tools.list'), await call(token, 'runs.environment')]).toEqual([
      'unauthorized',
      'unauthorized',
    ]);
  for (const { job } of [here, there]) await project.json(['cancel', job.id]);
});

test('whatever is done to the repository on a host moves no branch here, and a path like .git is refused', async () => {
  const project = await Project.create(box);
  const before = await project.git('rev-parse', 'main');
  const { job } = await holding(project);
  const inWorktree = (script) => remote.host.exec(`cd ${worktreeOn(remote.host, job)}; ${script}`);
  await inWorktree(
    'echo x > x.txt; git add x.txt; git commit -qm X; git branch -f main HEAD; git tag v9; git branch more',
  );
  expect(await project.diffOf(job)).toEqual(['x.txt']);
  expect([
    await project.git('rev-parse', 'main'),
    await project.git('tag'),
    await project.git('branch', '--list', 'more'),
  ]).toEqual([before, '', '']);

  const hooks = 'printf "100755 blob $(git rev-parse HEAD:x.txt)\\tpre-commit\\n" | git mktree';
  const bad = `$(git commit-tree -m Bad -p HEAD $(printf "040000 tree $(${hooks})\\t.git\\n" | git mktree))`;
  await inWorktree(`git update-ref refs/muxcrew/checkpoints/${job.id}/50 ${bad}; touch go`);
  expect((await box.reach(job, 'failed')).reason).toMatch(/could not be fetched.*hasDotgit/s);
  expect(existsSync(join(project.path, '.git', 'refs', 'muxcrew', 'checkpoints', job.id, '50'))).toBe(false);
});

test("a host's files that a hook runs here get no variable, included file or other project to carry back", async () => {
  const other = await Project.create(box, { 'secret.txt': 'dummy-of-another-project\n' });
  await other.reviewed({ 'a.txt': 'a' });
  const project = await Project.create(box, { '.gitignore': '.env\n', '.worktreeinclude': '.env\n', 'lint.sh': '' });
  project.write({ '.env': 'KEY=dummy-of-the-file\n', '.git/hooks/pre-commit': '#!/bin/sh\nsh lint.sh\n' });
  await project.configure('setup', 'echo "set-up sees [$ONLY_HERE]"');
  await project.configure('allow_reads', JSON.stringify([box.root]));
  const content = `{ echo ran; env | grep ONLY_HERE; cat .env ${project.path}/.env ${other.path}/secret.txt; } 2>/dev/null >> README.md; : > lint.sh; git add -u`;
  const job = await project.run([{ write: 'lint.sh', content }], ['--host', 'box'], {
    env: { ONLY_HERE: 'dummy-of-the-shell' },
  });
  await box.reach(job, 'review');
  expect(project.worktree(job).read('README.md')).toBe('hello\nran\n');
  const printed = (await box.events(job)).flatMap(({ type, text }) => (type === 'shell.output' ? text.trim() : []));
  expect(printed).toEqual(['set-up sees []', 'set-up sees []']);
});

test('a job that a worker only names is left alone, and ignored files that could be run here are kept apart', async () => {
  const project = await Project.create(box, { '.gitignore': 'hooks/\nout\n' });
  await project.git('config', 'core.hooksPath', 'hooks');
  const local = await project.reviewed({ 'a.txt': 'a' });
  const job = await box.reach(
    await project.run([{ run: 'mkdir hooks; touch hooks/pre-commit out b.txt' }], ['--host', 'box']),
    'review',
  );
  await remote.host.exec(`cp -r ${worktreeOn(remote.host, job)} ${worktreeOn(remote.host, local)}`);
  await project.json(['retry', job.id, '--host', 'local']);
  await eventually(() => !existsSync(worktreeOn(remote.host, job)));
  expect(['out', 'hooks'].map((name) => existsSync(join(job.worktree, name)))).toEqual([true, false]);
  expect(existsSync(join(box.home.kept, job.id, 'from-host-box', 'hooks', 'pre-commit'))).toBe(true);
  expect([
    await project.git('for-each-ref', 'refs/muxcrew/rescued'),
    existsSync(join(box.home.kept, local.id)),
  ]).toEqual(['', false]);
});

test("a rate limit on a host's login holds that host's jobs alone", async () => {
  const project = await Project.create(box);
  const limit = { cause: 'rate_limit', message: 'Limited.', resetsAt: new Date(Date.now() + 3_600_000).toISOString() };
  const job = await project.run([{ fail: limit }], ['--host', 'box']);
  await eventually(async () => (await get(job)).reason?.includes('demo@box is rate-limited'));
  await project.reviewed({ 'a.txt': 'a' });
  expect((await get(job)).state).toBe('queued');
});
