import { existsSync, mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const KEY = `ghp_${'a1B2'.repeat(9)}`;
const fileWith = (text, name = 'file') => {
  const path = join(box.path(), name);
  mkdirSync(join(path, '..'));
  writeFileSync(path, text);
  return path;
};

test('agents are read in place, the config is laid over them, and a broken file is named', async () => {
  const project = await Project.create(box, {
    '.claude/agents/reviewer.md':
      '\ufeff---\r\nname: reviewer\r\ndescription: Use when: a diff is ready\r\ntools: Read, Grep\r\nmodel: sonnet\r\n---\r\nBe strict.\r\n',
    '.claude/agents/odd-file.md': '---\nname: Broken\ntools: Read\nNo end.',
    'team/writer.md': 'Write well.',
  });
  symlinkSync(box.home.token, join(project.path, '.claude/agents/out.md'));
  await box.api.call('config.set', { key: 'agents.broken.engine', value: 'demo' });
  await box.json(['config', 'set', 'sources.agents', '["team"]']);
  await box.json(['config', 'set', 'agents.writer.role', 'keeps the docs']);
  await project.json(['agent', 'new', 'homely', '--file', fileWith('---\ntools:\n  - Read\n---\nAt home.')]);
  const { items, faults } = await project.json(['agent', 'ls']);
  expect(items).toMatchObject([
    { name: 'homely', tools: ['Read'], path: join(box.home.root, 'agents/homely.md') },
    { name: 'reviewer', description: 'Use when: a diff is ready', tools: ['Read', 'Grep'], persona: 'Be strict.' },
    { name: 'writer', role: 'keeps the docs', persona: 'Write well.' },
  ]);
  expect(faults).toMatchObject([
    { path: expect.stringContaining('odd-file.md') },
    { name: 'out', message: expect.stringContaining('link out') },
  ]);
  expect((await project.muxcrew(['run', 'x', '--agent', 'broken'])).stderr).toContain('have no end');
  expect((await project.muxcrew(['agent', 'show', 'reviewr'])).stderr).toContain('reviewer');
});

test('rm deletes the file that new would write, and no other', async () => {
  const project = await Project.create(box, {
    '.claude/agents/theirs.md': 'Not ours.',
    '.muxcrew/agents/broken.md': '---\nNo end.',
    '.muxcrew/skills/deploy/SKILL.md': 'Run it.',
    '.muxcrew/skills/deploy/run.sh': 'true',
  });
  const { path } = await project.json(['skill', 'new', 'brief', '--file', fileWith('Be brief.')]);
  expect(await project.json(['skill', 'rm', 'brief'])).toEqual({ name: 'brief', path });
  expect(existsSync(join(path, '..'))).toBe(false);
  await project.json(['agent', 'rm', 'broken']);
  await box.api.call('skills.remove', { folder: project.path, name: 'deploy' });
  const remove = (name) => box.api.call('agents.remove', { folder: project.path, name });
  await expect(remove('theirs')).rejects.toThrow('delete it yourself');
  await expect(remove('thiers')).rejects.toThrow('Did you mean theirs?');
  expect((await project.git('diff', '--name-only')).split('\n')).toEqual([
    '.muxcrew/agents/broken.md',
    '.muxcrew/skills/deploy/SKILL.md',
  ]);
});

test('a tool list restricts even in full-auto, and the agent remembers its finished job', async () => {
  const project = await Project.create(box, {
    '.claude/agents/scribe.md': '---\ntools: Read, Write, Bash(touch ok:*)\nmodel: sonnet\n---\nBe brief.',
  });
  await project.configure('allow_full_auto', true);
  const steps = [
    { run: 'touch no' },
    { run: 'touch ok && touch no' },
    { run: 'touch ok' },
    { write: 'a.txt', content: '' },
    { say: 'I made two files.' },
  ];
  const job = await box.reach(
    await project.run(steps, ['--agent', 'scribe', '--mode', 'full-auto', '--title', 'Files']),
    'review',
  );
  expect((await project.json(['diff', job.id])).files.map(({ path }) => path)).toEqual(['a.txt', 'ok']);
  expect((await box.taskOf(job)).launch).toMatchObject({
    instructions: expect.stringContaining('Be brief.'),
    model: null,
  });
  expect(JSON.stringify(await box.events(job))).toContain('does not apply on demo');
  await project.json(['merge', job.id]);

  const next = await project.run([], ['--agent', 'scribe']);
  expect((await box.taskOf(next)).reference).toContain('Files: I made two files.');
  await box.reach(next, 'done');
  await project.json(['agent', 'forget', 'scribe', job.id.slice(0, 5)]);
  expect(await project.json(['agent', 'memories', 'scribe'])).toEqual([]);
  expect((await project.json(['spend', '--by', 'agent'])).groups).toMatchObject([{ key: 'scribe' }]);
});

test('the brain goes to every run, a skill only where it is named, and each once to a conversation', async () => {
  const project = await Project.create(box, {
    '.claude/skills/migrate/SKILL.md': 'Write the down step.',
    '.muxcrew/skills/other/SKILL.md': 'Unasked.',
  });
  await project.json(['brain', 'add', 'Money is in cents.']);
  const brief = project.message([{ write: 'a.txt', content: '' }]);
  const job = await box.reach(
    await project.json(['run', `${brief} with @migrate, not \`@other\``, '--engine', 'demo']),
    'review',
  );
  const { reference } = await box.taskOf(job);
  expect(reference).toMatch(/Money is in cents[\s\S]*Write the down step/);
  expect(reference).not.toContain('Unasked');

  await project.json(['say', job.id, `${brief} and @other`]);
  await box.reach(job, 'review');
  expect((await box.taskOf(job)).reference.match(/kind="\w+" name=".*"/g)).toEqual(['kind="skill" name="other"']);
  await project.json(['brain', 'rm', (await project.json(['brain', 'ls']))[0].id]);
  await project.json(['say', job.id, brief]);
  expect((await box.taskOf(job)).reference).toContain('There are none any more.');
  expect((await project.muxcrew(['run', 'x', '--skill', 'migrat'])).stderr).toContain('migrate');
});

test.for([`Use ${KEY}`, 'ok\npassword = hunter2hunter2', `postgres://shop:${'s3cr3tpw'}@db.internal:5432/shop`])(
  'what looks like a credential is not saved: %#',
  async (text) => {
    const project = await Project.create(box);
    for (const args of [
      ['brain', 'add', text],
      ['skill', 'new', 'leaky', '--file', fileWith(text)],
    ]) {
      const { exitCode, stderr } = await project.muxcrew(args);
      expect([exitCode, stderr]).toEqual([
        1,
        expect.stringMatching(/^muxcrew: Line \d looks like a credential[^\d]*$/),
      ]);
    }
    await project.json(['brain', 'add', 'The token is in $API_TOKEN; passwords use argon2id.']);
    expect([(await project.json(['brain', 'ls'])).length, (await project.json(['skill', 'ls'])).items]).toEqual([
      1,
      [],
    ]);
  },
);

test('a file reference sends its lines, and never a secret or what is outside', async () => {
  const project = await Project.create(box, { 'src/a b.js': 'one\ntwo\nthree\nfour\n', 'src/c.js': 'whole\n' });
  project.write({ '.env': 'HIDDEN' });
  symlinkSync(box.home.token, join(project.path, 'link'));
  const brief = `${project.message([])} See @"src/a b.js":2-3, (@src/c.js). @.env @link @types/node me@src/c.js`;
  const { reference } = await box.taskOf(await project.json(['run', brief, '--engine', 'demo']));
  expect([...reference.matchAll(/name="(.*)">\n([^<]*)\n/g)].map(([, name, text]) => [name, text])).toEqual([
    ['src/a b.js:2-3', 'two\nthree'],
    ['src/c.js', 'whole\n'],
    ['.env', 'It was not sent: such a file may hold secrets.'],
    ['link', 'It was not sent: it is outside the project.'],
  ]);
});

test('attachments are kept outside the repository, can be read and not changed, and can come later', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const job = await project.run([{ waitFor: gate }], ['--attach', fileWith('\ufeffid,sum\r\n1,2\r\n', 'Sums.CSV')]);
  const [{ path }] = job.attachments;
  expect((await box.taskOf(job)).reference).toContain('id,sum');
  await box.event(job, 'session');
  const later = project.message([{ read: path }, { write: path, content: '' }]);
  await project.json(['say', job.id, later, '--attach', fileWith('BM is how this log starts', 'b.log')]);
  writeFileSync(gate, '');
  await box.reach(job, 'done');
  const events = await box.events(job);
  expect(events.filter(({ type }) => type === 'tool.finished').map(({ status }) => status)).toEqual(['ok', 'denied']);
  expect(events.findLast(({ role }) => role === 'user').text).toBe(`${later}\nSent with it: b.log`);

  const refusal = async (...paths) =>
    (await project.muxcrew(['edit', job.id, ...paths.flatMap((one) => ['--attach', one])])).stderr;
  expect(await refusal(fileWith('text', 'a.pdf'))).toContain('not what its name says');
  expect(await refusal(fileWith('%PDF-1.4\n', 'a.txt'))).toContain('holds pdf data');
  expect(await refusal(fileWith('x', 'a.exe'))).toContain('cannot be attached');
  expect(await refusal(fileWith('x'.repeat(10 * 1024 * 1024 + 1), 'a.txt'))).toContain('10 MB');
  expect(await refusal(...Array(11).fill(path))).toContain('at most 10');

  const upload = await box.api.call('attachments.upload', { name: 'a.txt', base64: 'eA==' });
  for (const name of readdirSync(box.home.attachments)) utimesSync(join(box.home.attachments, name), 0, 0);
  await box.killDaemon();
  await box.json(['up']);
  await eventually(() => !existsSync(upload.path));
  expect(existsSync(path)).toBe(true);
});

test('a mention reads the job and replies in its comments, and agents cannot go on for ever', async () => {
  const project = await Project.create(box, { '.muxcrew/agents/ping.md': 'Ping.', '.muxcrew/agents/pong.md': 'Pong.' });
  const job = await project.reviewed({ 'a.txt': 'new\n' });
  const question = project.message([
    { read: 'a.txt' },
    { write: 'a.txt', content: 'x' },
    { run: 'touch b' },
    { say: 'It is fine.' },
  ]);
  expect((await project.json(['comment', job.id, 'Mail ping@pong.dev, or run `@ping`.'])).answering).toEqual([]);
  const { comments, answering } = await project.json(['comment', job.id, `@ping: ${question}`, '--wait']);
  expect(comments.at(-1)).toMatchObject({ author: 'ping', by: 'agent', text: 'It is fine.' });
  expect(
    (await box.events(answering[0])).filter(({ type }) => type === 'tool.finished').map(({ status }) => status),
  ).toEqual(['ok', 'denied', 'denied']);
  expect((await box.taskOf(answering[0])).reference).toContain('+new');
  expect((await project.muxcrew(['show', job.id])).stdout).toMatch(/@ping.*\n│ It is fine\./);
  expect(await project.json(['ls'])).toMatchObject([{ id: job.id, state: 'review' }]);

  box.script('mentioned you', [{ say: 'Over to @ping and @pong.' }]);
  await project.json(['comment', job.id, '@ping I mentioned you']);
  const last = await eventually(async () =>
    (await project.json(['show', job.id])).comments.find(({ by }) => by === 'muxcrew'),
  );
  expect(last.text).toContain('6 agents were started');
  expect(await box.query(`select id from jobs where parent_id = '${job.id}'`)).toHaveLength(7);
});
