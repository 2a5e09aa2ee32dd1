// The main scenarios, with the same steps and the same expectations on this machine and on another.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CONTINUE } from '../../../src/work/conversations/prompts.ts';
import { Project } from '../../support/project.ts';
import { eventually, shellWaitFor } from '../../support/sandbox.ts';
import { openTerminal } from '../../support/terminal.ts';
import { useHost, worktreeOn } from '../../support/use-host.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox({ hasDefaults: true });
const remote = useHost(box);

describe.each(['local', 'box'])('on %s', (host) => {
  const create = async (files = {}, settings = {}) => {
    const project = await Project.create(box, files);
    for (const [key, value] of Object.entries({ ...settings, host })) await project.configure(key, value);
    return project;
  };
  const folderOf = (job) => (host === 'local' ? job.worktree : worktreeOn(remote.host, job));
  const cleanedUp = (job) =>
    eventually(async () => (await box.api.call('jobs.get', { id: job.id })).cleanup === 'removed');
  const land = async (project, job) => {
    await project.json(['merge', job.id]);
    return box.reach(job, 'done');
  };
  const outputOf = async (job) =>
    (await box.events(job))
      .flatMap(({ type, text, output }) => (type === 'shell.output' ? text : (output ?? [])))
      .join('');

  test('a job is set up, works in its sandbox, is checked in a fresh checkout, lands and is cleaned up', async () => {
    const project = await create(
      { '.gitignore': 'out/\nbuilt\n' },
      {
        setup: 'touch built; echo made > made-by-setup',
        check: 'test -e built && test ! -e out && grep -q new a.txt && echo "check by $(id -u)"',
      },
    );
    const job = await project.run([
      { write: 'a.txt', content: 'new\n' },
      {
        run: 'mkdir out; echo result > out/report; git add -A; git commit -qm "Add a"; echo more > b.txt; echo "agent by $(id -u)"',
      },
      { run: 'touch "$HOME/escaped" || echo kept in' },
      { use: { usd: 0.25 } },
    ]);
    expect(await box.reach(job, 'review')).toMatchObject({ host, check: { passed: true }, spend: { usd: 0.25 } });
    const user = host === 'local' ? process.getuid() : 65534;
    for (const words of [`agent by ${user}`, `check by ${user}`, 'kept in'])
      expect(await outputOf(job)).toContain(words);
    expect(await project.diffOf(job)).toEqual(['a.txt', 'b.txt']);
    expect((await project.json(['ls'])).map((one) => one.host)).toEqual([host]);

    await project.commit({ 'c.txt': 'meanwhile\n' });
    await land(project, job);
    expect([project.read('a.txt'), project.read('b.txt'), project.read('made-by-setup')]).toEqual([
      'new\n',
      'more\n',
      undefined,
    ]);
    await cleanedUp(job);
    expect(new Project(box, join(box.home.kept, job.id)).read('out/report')).toBe('result\n');
    expect(existsSync(folderOf(job))).toBe(false);
  });

  test('a red check goes back to the agent with the base, and a conflict is resolved by it', async () => {
    const project = await create({ 'a.txt': 'one\n' }, { check: 'grep -qv job a.txt || test -e fix.txt' });
    box.script('test -e fix.txt', [{ write: 'fix.txt', content: 'fixed\n' }]);
    const job = await project.reviewed({ 'a.txt': 'job\n' });
    expect(await project.diffOf(job)).toEqual(['a.txt', 'fix.txt']);

    await project.commit({ 'a.txt': 'base\n' });
    await project.muxcrew(['merge', job.id]);
    box.script('conflict', [
      { run: 'grep -q "^<<<<<<<" a.txt && git log -1 --format=%s MERGE_HEAD && echo both > a.txt' },
    ]);
    const card = await eventually(
      async () =>
        (await box.decision(job, 'merge')).options.some(({ id }) => id === 'resolve') && box.decision(job, 'merge'),
    );
    await box.api.call('decisions.answer', { id: card.id, options: ['resolve'] });
    await box.reach(job, 'review');
    await land(project, job);
    expect(project.read('a.txt')).toBe('both\n');
  });

  test('its window shows a request, which a key there answers; a question, a message and a file reach it', async () => {
    const project = await create({}, { mode: 'auto-edit' });
    const job = await project.run([
      { run: 'touch first' },
      { ask: { text: 'Which?', options: [{ label: 'Red' }], multiple: false } },
    ]);
    await box.decision(job);
    const terminal = await openTerminal(box, project.path);
    await terminal.enter(`muxcrew attach ${job.id}`);
    await terminal.shows('Run this command?');
    await terminal.press('y');
    const question = await box.decision(job, 'question');
    expect(existsSync(join(folderOf(job), 'first'))).toBe(true);
    await terminal.press('C-q');
    await terminal.shows(/ready> *\n*$/);

    const attachment = `${box.path('notes')}.txt`;
    writeFileSync(attachment, 'from the person\n');
    await project.json(['say', job.id, project.message([{ say: 'Heard.' }]), '--attach', attachment]);
    const sent = join(folderOf(job), '..', '..', 'attachments', job.id);
    await eventually(() => existsSync(sent));
    await box.api.call('decisions.answer', { id: question.id, options: ['1'] });
    await box.hears(job, 'Heard.');
    await box.reach(job, 'review');
  });

  test('the diff, the editor, the shell and undo work on its files, while it runs and in review', async () => {
    const project = await create();
    const job = await project.run([
      { write: 'a.txt', content: 'a\n' },
      { run: `echo b > b.txt; ${shellWaitFor('go')}; cp a.txt c.txt; rm go` },
    ]);
    await eventually(async () => (await project.diffOf(job)).includes('b.txt'));
    const file = { job: job.id, path: 'a.txt' };
    await box.api.call('files.write', {
      ...file,
      text: 'edited\n',
      digest: (await box.api.call('files.read', file)).digest,
    });
    expect(await project.muxcrew(['shell', job.id], { input: 'pwd; echo $MUXCREW_JOB; touch go' })).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining(`${folderOf(job)}\n${job.id}`),
    });
    await box.reach(job, 'review');
    expect(project.worktree(job).read('c.txt')).toBe('edited\n');

    await project.muxcrew(['shell', job.id], { input: 'echo d > d.txt' });
    await box.reach(job, 'review');
    expect(await project.diffOf(job)).toEqual(['a.txt', 'b.txt', 'c.txt', 'd.txt']);
    await project.json(['undo', job.id]);
    await box.reach(job, 'review');
    expect(existsSync(join(folderOf(job), 'd.txt'))).toBe(false);
    await project.json(['say', job.id, project.message([{ run: 'ls > seen.txt' }])]);
    await box.reach(job, 'review');
    await land(project, job);
    expect(project.read('seen.txt')).toBe('README.md\na.txt\nb.txt\nc.txt\nseen.txt\n');
    expect((await project.json(['checkpoints', job.id])).length).toBeGreaterThan(4);
  });

  test('a preview answers on this machine, and follows an undo', async () => {
    const server =
      "require('http').createServer((q, r) => r.end(require('fs').readFileSync('README.md'))).listen(process.env.PORT, '127.0.0.1')";
    const project = await create({ 'server.cjs': server }, { dev: 'node server.cjs' });
    const job = await project.reviewed({ 'a.txt': 'a', 'README.md': 'changed\n' });
    await box.api.call('previews.start', { id: job.id });
    const { url } = await eventually(async () => {
      const { preview } = await box.api.call('jobs.get', { id: job.id });
      if (!preview.isLive) throw new Error(preview.reason);
      return preview.url && preview;
    });
    expect(url.endsWith(`:${job.port}`)).toBe(host === 'local');
    const page = async () => (await fetch(url)).text();
    expect(await page()).toBe('changed\n');
    await project.json(['undo', job.id]);
    await eventually(async () => (await page()) === 'hello\n');
    await project.json(['discard', job.id]);
    await cleanedUp(job);
    await expect(page()).rejects.toThrow();
  });

  test('a cap stops it and asks, and a raise lets it go on', async () => {
    const project = await create();
    const job = await project.run(
      [{ use: { usd: 2 } }, { write: 'a.txt', content: 'a' }, { write: 'b.txt', content: 'b' }],
      ['--budget', '1'],
    );
    await box.decision(job, 'budget');
    box.script(CONTINUE, [{ write: 'c.txt', content: 'c' }]);
    await project.json(['edit', job.id, '--budget', '5']);
    expect((await box.reach(job, 'review')).spend.usd).toBe(2);
    expect(await project.diffOf(job)).not.toContain('b.txt');
  });

  test("a team's agents use muxcrew's tools, and a workflow's steps share the files", async () => {
    const project = await create(
      {
        '.muxcrew/config.toml': '[teams.pair]\nmembers = ["lead", "helper"]\n',
        '.muxcrew/workflows/two.yaml':
          'name: two\nsteps:\n  - id: write\n    prompt: Write the first file\n  - id: copy\n    needs: [write]\n    run: cp first.txt second.txt\n',
      },
      { engine: 'demo' },
    );
    box.script('', [{ say: 'Fine.' }]);
    const brief = project.message([{ tool: 'agent_send', input: { to: 'helper', text: 'Write your part' } }]);
    box.script('Write your part', [
      { write: 'helper.txt', content: 'h' },
      { tool: 'agent_send', input: { to: 'lead', text: 'Copy mine' } },
    ]);
    box.script('Copy mine', [{ run: 'cp helper.txt lead.txt' }]);
    const team = await project.json(['run', brief, '--team', 'pair']);
    await box.reach(team, 'review');
    expect(await project.diffOf(team)).toEqual(['helper.txt', 'lead.txt']);

    box.script('Write the first file', [{ write: 'first.txt', content: '1' }]);
    const flow = await project.json(['workflow', 'run', 'two']);
    await eventually(async () => {
      const now = await box.api.call('jobs.get', { id: flow.id });
      for (const { id } of now.decisions.filter(({ kind }) => kind === 'trust')) await project.json(['approve', id]);
      return ['review', 'failed'].includes(now.state);
    });
    expect(await project.diffOf(flow)).toEqual(['first.txt', 'second.txt']);
    expect((await box.api.call('jobs.get', { id: flow.id })).host).toBe(host);
  });

  test('work on a branch of its own, in a nested repository, in an ignored file and in a second repository all lands', async () => {
    const project = await create({ '.gitignore': '*.log\n', 'gone.txt': 'x' });
    const other = await Project.create(box);
    const script = [
      'git checkout -qb side; echo s > side.txt; git add side.txt; git commit -qm Side',
      'mkdir app; cd app; git init -q; echo i > inner.txt; cd ..',
      'echo l > kept.log; git add -f kept.log; rm gone.txt; ln -s side.txt link; echo "#!/bin/sh" > run; chmod +x run 2>/dev/null',
      `echo o > ../${other.path.split('/').at(-1)}/other.txt`,
    ];
    const job = await project.run([{ run: script.join('; ') }], ['--also', other.path]);
    await box.reach(job, 'review');
    await land(project, job);
    expect(await project.git('ls-files')).toBe('.gitignore\nREADME.md\napp/inner.txt\nkept.log\nlink\nrun\nside.txt');
    expect([other.read('other.txt'), await project.git('branch', '--list', 'side')]).toEqual(['o\n', '']);
    await cleanedUp(job);
  });

  test("git's hooks run on the work, and a discarded job comes back whole", async () => {
    const project = await create({}, { setup: 'true' });
    project.write({
      '.git/hooks/pre-commit': '#!/bin/sh\ngrep -q hooked a.txt || { echo hooked >> a.txt; exit 1; }\n',
    });
    const job = await project.reviewed({ 'a.txt': 'a\n' });
    await project.json(['discard', job.id]);
    await cleanedUp(job);
    await project.json(['restore', job.id]);
    await box.reach(job, 'review');
    await project.json(['say', job.id, project.message([{ run: 'cp a.txt b.txt' }])]);
    await box.reach(job, 'review');
    await land(project, job);
    expect(project.read('b.txt')).toBe('a\nhooked\n');
  });
});
