import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { cliPath, provideCli } from '../support/real-clis.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { useSandbox } from '../support/use-sandbox.ts';

/** How each plain CLI begins a conversation and continues it, with the message on standard input. */
const PLAIN = {
  claude: (id) => ['-p', ...(id ? ['--resume', id] : [])],
  codex: (id) => ['exec', ...(id ? ['resume', id] : []), '-'],
  opencode: (id) => ['run', ...(id ? ['--session', id] : [])],
  gemini: (id) => ['--skip-trust', ...(id ? ['--resume', id] : [])],
};

const box = useSandbox({ env: Object.assign({}, ...Object.values(SUBJECTS).map(({ offline }) => offline)) });
for (const engine of Object.keys(PLAIN)) provideCli(box, engine);

test.each(Object.keys(PLAIN))(
  '%s: a plain conversation goes on as a job, and that is forked in mid-turn',
  async (engine) => {
    const cli = SUBJECTS[engine];
    const [model, project] = [await cli.startModel([{ text: 'PLAIN_ANSWER' }]), await Project.create(box)];
    onTestFinished(() => model.close());
    const env = cli.configure(box.env.HOME, model, project.path);
    const call = (...args) => project.json(args, { env });
    const plain = (input, id) =>
      box.exec(cliPath(engine), PLAIN[engine](id), {
        cwd: project.path,
        env: { ...env, PWD: project.path },
        input,
        reject: true,
      });
    const seen = (...texts) => texts.filter((text) => model.lastSeen().includes(text));
    // Longer than a pipe holds.
    await plain(`PLAIN_QUESTION\n${'and so on '.repeat(10_000)}`);
    project.write({ 'begun.txt': 'from the plain CLI\n' });

    const marker = box.path('plugin-ran');
    const plugin = `import { writeFileSync } from 'node:fs';\nwriteFileSync(${JSON.stringify(marker)}, '');\n`;
    project.write({ '.opencode/plugin/own.js': plugin });
    const listed = await call('run', '--resume', '--engine', engine);
    expect(listed).toMatchObject([
      { engine, folder: project.path, title: expect.stringMatching(/PLAIN_QUESTION|title/) },
    ]);
    const [{ id }] = listed;
    // A job would ask whether to trust it.
    rmSync(join(project.path, '.opencode'), { recursive: true });

    const outside = join(project.path, 'outside.txt');
    model.replaceScript(cli.write(outside, 'x\n'), cli.write('job.txt', 'x\n'), cli.run('touch late.txt'));
    const job = await call('run', 'JOB_BRIEF', '--resume', id);
    const asked = await box.decision(job);
    expect(job.engine).toBe(engine);
    expect(seen('PLAIN_QUESTION', 'PLAIN_ANSWER', 'JOB_BRIEF', `Your folder is now ${job.worktree}`)).toHaveLength(4);
    expect([existsSync(outside), existsSync(marker), model.requests.length]).toEqual([false, false, 4]);

    const fork = await call('fork', job.id);
    expect([fork.state, await project.diffOf(fork), model.requests.length]).toEqual([
      'waiting',
      ['begun.txt', 'job.txt'],
      4,
    ]);
    model.replaceScript({ text: 'JOB_ANSWER <commit-message>Job</commit-message>' });
    await call('approve', asked.id);
    const ended = await box.reach(job, 'review');

    model.replaceScript(cli.write('fork.txt', 'x\n'), { text: '<commit-message>Fork</commit-message>' });
    await call('say', fork.id, 'FORK_TEXT');
    const forked = await box.reach(fork, 'review');
    expect(seen('PLAIN_ANSWER', 'JOB_BRIEF', 'JOB_ANSWER', 'FORK_TEXT')).toEqual([
      'PLAIN_ANSWER',
      'JOB_BRIEF',
      'FORK_TEXT',
    ]);
    expect(await project.diffOf(job)).toEqual(['begun.txt', 'job.txt', 'late.txt']);
    expect(await project.diffOf(fork)).toEqual(['begun.txt', 'fork.txt', 'job.txt']);
    // Four answers and two, with none from before.
    for (const [{ spend }, answers] of [
      [ended, 4],
      [forked, 2],
    ])
      if (cli.usdPerAnswer) expect(spend.usd).toBeCloseTo(answers * cli.usdPerAnswer, 6);
      else expect(spend.outputTokens).toBe(answers * cli.tokensPerAnswer.outputTokens);

    expect((await call('run', '--resume', '--engine', engine)).map((one) => one.id)).toEqual([id]);
    model.replaceScript({ text: 'Still here.' });
    await plain('PLAIN_AGAIN', id);
    expect(seen('PLAIN_ANSWER', 'PLAIN_AGAIN', 'JOB_BRIEF', 'FORK_TEXT', 'is a copy of')).toEqual([
      'PLAIN_ANSWER',
      'PLAIN_AGAIN',
    ]);
    expect(await project.git('status', '--porcelain')).toBe('?? begun.txt');
  },
  // OpenCode is started a dozen times.
  240_000,
);

test("a fork on another engine is handed the job's brief, messages, last words and diff, and a chat is not offered", async () => {
  const cli = SUBJECTS.claude;
  const [model, project] = [await cli.startModel([{ text: 'Seen.', repeat: true }]), await Project.create(box)];
  onTestFinished(() => model.close());
  const env = cli.configure(box.env.HOME, model);
  const job = await project.reviewed({ 'a.txt': 'THE_CHANGE\n' });
  const message = project.message([{ write: 'b.txt', content: 'b\n' }, { say: 'LAST_WORDS' }]);
  await project.json(['say', job.id, message]);
  await box.reach(job, 'review');
  await box.reach(await project.json(['fork', job.id, 'FORK_TEXT', '--engine', 'claude'], { env }), 'review');
  for (const text of [job.brief, message, 'LAST_WORDS', 'THE_CHANGE', 'FORK_TEXT'])
    expect(model.lastSeen()).toContain(text);

  await project.muxcrew(['chat', 'look around', '--engine', 'claude'], { env });
  expect(model.lastSeen()).toContain('look around');
  expect(await project.json(['run', '--resume', '--engine', 'claude'], { env })).toEqual([]);
});
