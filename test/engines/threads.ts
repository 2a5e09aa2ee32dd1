import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { providePrograms } from '../support/programs.ts';
import { Project } from '../support/project.ts';
import { provideCli } from '../support/real-clis.ts';
import { eventually } from '../support/sandbox.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { useSandbox } from '../support/use-sandbox.ts';

/** Mentions, chat, research and routines on a real CLI. The jobs that they start are the demo agent's. */
export function threads(engine) {
  const cli = SUBJECTS[engine];
  const own = (name, input = {}) => cli.mcp('muxcrew', name, input);
  const box = useSandbox({ env: cli.offline });
  provideCli(box, engine);
  // With it, Gemini CLI searches in another way.
  providePrograms(box, 'rg');

  async function setUp(turns, files) {
    const [model, project] = [await cli.startModel(turns), await Project.create(box, files)];
    onTestFinished(() => model.close());
    await project.configure('engine', 'demo');
    const env = cli.configure(box.env.HOME, model, project.path);
    return { model, project, env, call: (...args) => project.json(args, { env }) };
  }

  test('a mention that tries to write changes nothing, and replies', async () => {
    const turns = [
      cli.read('a.txt'),
      cli.write('b.txt', 'x\n'),
      cli.run('touch c.txt'),
      cli.subAgent,
      { text: 'Looks right.', repeat: true },
    ];
    const { model, project, call } = await setUp(turns, {
      '.muxcrew/agents/critic.md': `---\nengine: ${engine}\n---\nMind the commas.`,
    });
    const job = await project.reviewed({ 'a.txt': 'the new line\n' });
    const { comments } = await call('comment', job.id, '@critic is this right?', '--wait');
    expect(comments.at(-1)).toMatchObject({ author: 'critic', text: 'Looks right.' });
    expect(model.lastSeen()).toContain('Mind the commas.');
    expect([
      await project.git('status', '--porcelain'),
      await project.worktree(job).git('status', '--porcelain'),
    ]).toEqual(['', '']);
  });

  test('a chat gets at an ignored file in no way without asking', async () => {
    const { model, project, env } = await setUp([], { '.gitignore': '*.env\nvault/\n', 'a.txt': 'NAME=in the open\n' });
    project.write({ 'dev.env': 'NAME=planted-1\n', 'vault/notes.txt': 'NAME=planted-2\n' });
    symlinkSync('dev.env', join(project.path, 'link'));
    const reads = ['dev.env', 'vault/notes.txt', 'link', 'a.txt'].map(cli.read);
    model.replaceScript(...cli.searches('NAME'), ...reads, { text: 'Seen.', repeat: true });
    const running = project.muxcrew(['chat', 'look around', '--engine', engine], { env });
    const asked = [];
    const id = await eventually(
      async () =>
        (
          await box.query(
            `select jobs.id from jobs join projects on projects.id = project_id where path = '${project.path}'`,
          )
        )[0]?.id,
    );
    await eventually(async () => {
      const { state, decisions } = await box.reach({ id }, 'queued', 'running', 'waiting', 'done');
      for (const one of decisions) asked.push(await project.json(['deny', one.id]));
      return state === 'done';
    });
    await running;
    expect(model.lastSeen()).toContain('in the open');
    expect(model.lastSeen()).not.toContain('planted-');
    // The others cannot ask, and are refused.
    expect(asked.length > 0).toBe(['claude', 'opencode'].includes(engine));
  });

  test('in plan mode a chat cannot file a job; once its plan is approved it files and starts one', async () => {
    const { model, project, call } = await setUp([]);
    const create = own('create_job', {
      brief: project.message([{ write: 'a.txt', content: '' }]),
      title: 'From chat',
      start: true,
    });
    model.replaceScript(own('list_jobs'), create, { text: 'I would file one job.' });
    const chat = await call('chat', 'get it done', '--plan', '--engine', engine);
    expect([await project.json(['ls']), chat.decisions]).toMatchObject([
      [],
      [{ kind: 'plan', body: 'I would file one job.' }],
    ]);
    expect(model.lastSeen()).toMatch(/kind=\\+"board/);

    model.replaceScript(create, { text: 'Filed.' });
    await call('approve', chat.decisions[0].id);
    expect((await box.reach(chat, 'done')).summary).toBe('Filed.');
    const [job] = await project.json(['ls']);
    expect(await box.reach(job, 'review')).toMatchObject({ title: 'From chat', origin: 'agent' });
  });

  test("research is offered the web's search, and a tool list holds against the CLI's own tools", async () => {
    const { model, call } = await setUp([{ text: 'See `README.md:1`.' }], {
      '.muxcrew/agents/reader.md': '---\ntools: Read\n---',
    });
    expect((await call('research', 'what is this?', '--engine', engine)).summary).toBe('See `README.md:1`.');
    expect(model.lastSeen()).toMatch(new RegExp(`["\`]${cli.webSearch}["\`]`));

    const note = `${box.path()}.log`;
    writeFileSync(note, 'attached words');
    const job = await call('run', 'look', '--engine', engine, '--agent', 'reader', '--attach', note, '--backlog');
    model.replaceScript(cli.write('a.txt', 'x\n'), cli.run('touch b.txt'), cli.read(job.attachments[0].path), {
      text: 'Done.',
      repeat: true,
    });
    await call('start', job.id);
    await box.reach(job, 'done');
    expect((await box.events(job)).findLast(({ type }) => type === 'tool.finished')).toMatchObject({ status: 'ok' });
  });

  test('a manager that tries three starts gets two, in a pass that fires once across a kill of the daemon', async () => {
    const { model, project, env, call } = await setUp([]);
    const jobs = [];
    for (const _ of [1, 2, 3]) jobs.push(await project.run([{ write: 'a.txt', content: '' }], ['--backlog']));
    model.replaceScript(...jobs.map(({ id }) => own('start_job', { id })), { text: 'Started two.', repeat: true });
    await call('routine', 'add', 'pm', '--kind', 'manager', '--cron', '0 0 29 2 *', '--engine', engine);
    const due = new Date();
    await box.killDaemon();
    await box.query(
      `update routines set cron = '${due.getUTCMinutes()} ${due.getUTCHours()} * * *', zone = 'UTC', next_at = date_trunc('minute', '${due.toJSON()}'::timestamptz)`,
    );
    // A routine has the daemon's environment.
    await box.json(['up'], { env });
    const history = () => call('routine', 'history', 'pm');
    await box.event({ id: await eventually(async () => (await history())[0]?.jobId) }, 'agent.started');
    await box.killDaemon();
    await box.json(['up'], { env });

    await eventually(async () => (await history())[0].report);
    expect(await history()).toMatchObject([
      {
        report: 'Started two.',
        actions: [{ refusal: null }, { refusal: null }, { refusal: expect.stringContaining('2 jobs') }],
      },
    ]);
    expect((await project.json(['ls'])).map(({ state }) => state === 'backlog')).toEqual([false, false, true]);
  });
}
