import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { installed } from '../../src/install.ts';
import { findFamily } from '../../src/system/process/family.ts';
import { answerMcp } from '../support/mcp-server.mjs';
import { Project } from '../support/project.ts';
import { provideCli } from '../support/real-clis.ts';
import { eventually, readWhenWritten } from '../support/sandbox.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { openTerminal } from '../support/terminal.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const DONE_WITH_MESSAGE = 'Done.\n<commit-message>feat: add a</commit-message>';
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';

/** The same scenarios for every real CLI. Each engine has a file that calls this, so that they run side by side. */
export function conformance(engine) {
  const cli = SUBJECTS[engine];
  const { write, run: shell } = cli;
  const box = useSandbox({ env: cli.offline });
  provideCli(box, engine);

  async function setUp(turns, files) {
    const [model, project] = [await cli.startModel(turns), await Project.create(box, files)];
    onTestFinished(() => model.close());
    const env = cli.configure(box.env.HOME, model, project.path);
    const call = (...args) => project.json(args, { env });
    return {
      model,
      project,
      env,
      call,
      run: (...flags) => call('run', 'the first brief', '--engine', engine, ...flags),
    };
  }
  const filesOf = async (job) => (await box.api.call('jobs.diff', { id: job.id })).files.map(({ path }) => path);
  const ownSettings = () => cli.settingsFile && readFileSync(join(box.env.HOME, cli.settingsFile), 'utf8');

  test('edit, allow, deny with a note, follow-up in the same conversation, and merge', async () => {
    const { model, project, call, run } = await setUp([
      write('a.txt', 'a\n'),
      shell('touch allowed.txt'),
      shell('touch denied.txt'),
      { text: 'Done.', repeat: true },
    ]);
    const settings = ownSettings();
    const job = await run('--check', 'test -f allowed.txt');
    const first = await box.decision(job);
    expect(first.body).toBe('touch allowed.txt');
    await call('approve', first.id);
    await call('deny', (await box.decision(job)).id, '--note', 'leave that alone');
    expect(await box.reach(job, 'review')).toMatchObject({ summary: 'Done.' });
    expect([model.lastSeen(), (await box.event(job, 'context')).used]).toEqual([
      expect.stringMatching(/muxcrew[\s\S]*leave that alone|leave that alone[\s\S]*muxcrew/),
      expect.any(Number),
    ]);

    model.replaceScript(write('b.txt', 'b\n'), { text: 'And that.' });
    await call('say', job.id, '/help is only text here');
    await box.reach(job, 'review');
    expect(model.lastSeen()).toMatch(/the first brief.*Done\..*\/help is only text here/);
    await call('merge', job.id);
    expect([await project.git('ls-files'), ownSettings()]).toEqual(['README.md\na.txt\nallowed.txt\nb.txt', settings]);
  });

  test('a commit message is asked for only if the agent has written none, and a failure there fails nothing', async () => {
    const { model, call, run } = await setUp([write('a.txt', 'a\n'), { text: DONE_WITH_MESSAGE }]);
    const messageOf = async () => {
      const { decisions, summary, id } = await box.reach(await run(), 'review');
      await call('discard', id);
      return [decisions[0].editable, summary, model.messageRequests.length > 0];
    };
    expect(await messageOf()).toEqual(['feat: add a', 'Done.', false]);
    model.replaceScript(write('a.txt', 'a\n'), { text: 'Done.' });
    expect(await messageOf()).toEqual(['Do the scripted work', 'Done.', true]);
    model.replaceScript(write('a.txt', 'a\n'), { text: 'Done.' });
    model.messageTurn = { error: { status: 400, type: 'invalid_request_error', message: 'no' } };
    expect(await messageOf()).toEqual(['the first brief\n\nDone.', 'Done.', true]);
  });

  test("guards hold in full-auto, and the repository's own settings for the CLI skip nothing", async () => {
    const [marker, outside] = [box.path('marker'), box.path('outside')];
    const turns = [
      shell('touch free.txt'),
      write('.env', 'x\n'),
      write(outside, 'x\n'),
      shell('touch x && npm publish'),
      shell('touch listed.txt'),
      { text: 'Done.' },
    ];
    const { model, project, call, run } = await setUp(turns, {
      ...cli.ownSettings(marker),
      [cli.notes]: 'RULE_OF_THE_HOUSE',
    });
    await project.configure('allow_full_auto', true);
    await project.configure('always_ask', '["touch listed.txt"]');
    const job = await run('--mode', 'full-auto');
    await call('deny', (await box.decision(job, 'trust')).id);
    for (const reason of ['publishes', 'always_ask']) {
      const guarded = await box.decision(job);
      expect(guarded.title).toContain(reason);
      await call('deny', guarded.id);
    }
    await box.reach(job, 'review');
    expect([await filesOf(job), existsSync(outside), existsSync(marker)]).toEqual([['free.txt'], false, false]);
    expect(model.lastSeen()).toMatch(new RegExp(`RULE_OF_THE_HOUSE|Read ${cli.notes}`));
  });

  test('a request outlives the daemon; cancel leaves no process; retry resumes', async () => {
    // A CLI's own sandbox may allow no other folder outside the worktree.
    const started = box.path();
    const { model, call, run } = await setUp([
      write('a.txt', 'a\n'),
      shell(`echo x > ${started}; sleep 600`),
      { text: 'Resumed.' },
    ]);
    const job = await run();
    const { id } = await box.decision(job);
    await box.killDaemon();
    await call('approve', id);
    await readWhenWritten(started);
    const family = { marker: job.runs[0].id };
    expect(findFamily(family).length).toBeGreaterThan(1);
    await call('cancel', job.id);
    expect(findFamily(family)).toEqual([]);
    await call('retry', job.id);
    expect(await box.reach(job, 'review')).toMatchObject({ summary: 'Resumed.' });
    expect(model.lastSeen()).toMatch(/the first brief.*a\.txt.*Carry on/);
  });

  test('an interrupt withdraws the request, and the next message goes on with an image in the history', async () => {
    const image = `${box.path()}.png`;
    writeFileSync(image, PIXEL, 'base64');
    const { model, call, run } = await setUp([shell('touch never.txt'), write('a.txt', 'a\n'), { text: 'Done.' }]);
    const job = await run('--attach', image);
    await box.decision(job);
    await call('interrupt', job.id);
    await expect
      .poll(() => call('show', job.id))
      .toMatchObject({ reason: expect.stringContaining('interrupted'), decisions: [{ kind: 'paused' }] });
    await call('say', job.id, 'go on');
    await box.reach(job, 'review');
    expect([await filesOf(job), JSON.stringify(model.requests[0])]).toEqual([
      ['a.txt'],
      expect.stringContaining(PIXEL.slice(0, 16)),
    ]);
  });

  test('a 401 fails the job with its cause', async () => {
    const { run } = await setUp([
      { repeat: true, error: { status: 401, message: 'Invalid API key', type: 'auth_error' } },
    ]);
    const job = await box.reach(await run(), 'failed');
    expect([(await box.event(job, 'runner.ended')).exit.cause, job.decisions]).toMatchObject([
      'auth',
      [{ kind: 'failed' }],
    ]);
  });

  test('a 429 pauses this engine alone, and the job then goes on by itself', async () => {
    const error = { status: 429, message: 'Rate limit reached', type: 'rate_limit_error' };
    const { model, project, call, run } = await setUp([{ repeat: true, error, ...cli.rateLimit }]);
    const job = await run();
    expect((await box.event(job, 'run.held')).reason).toContain(`${engine} is rate-limited`);
    model.replaceScript(write('a.txt', 'a\n'), { text: DONE_WITH_MESSAGE });
    await box.reach(await project.run([{ say: 'Hello.' }]), 'done');
    await call('queue', 'resume', engine);
    expect((await box.reach(job, 'review')).runs.filter(({ outcome }) => outcome === 'succeeded')).toHaveLength(1);
    expect(model.lastSeen()).toContain('the first brief');
  });

  test('an account with no credit fails the job at once, and pauses nothing', async () => {
    const { call, run } = await setUp([{ repeat: true, error: cli.noCredit }]);
    expect((await box.reach(await run(), 'failed')).reason).toContain('has no credit');
    expect((await call('queue')).pauses).toEqual([]);
  });

  test('a plan, a follow-up and a resume add up to what the model served, each on the model of its tier', async () => {
    const { model, call, run } = await setUp([cli.read('README.md'), { text: 'A plan.' }]);
    const job = await run('--plan', '--tier', 'auto');
    const plan = await box.decision(job, 'plan');
    model.replaceScript(write('a.txt', 'a\n'), { text: DONE_WITH_MESSAGE });
    await call('approve', plan.id);
    await box.reach(job, 'review');
    model.replaceScript(shell('touch b.txt'), { text: DONE_WITH_MESSAGE, repeat: true });
    await call('say', job.id, 'resume');
    const request = await box.decision(job);
    await call('say', job.id, 'a follow-up');
    await call('approve', request.id);
    const { spend, runs } = await box.reach(job, 'review');

    expect(runs.map(({ tier, model }) => [tier, model])).toEqual([
      ['complex', cli.tiers.complex],
      ...Array(2).fill(['medium', cli.tiers.medium]),
    ]);
    const asked = model.requests.map((request) => request.model ?? request.path);
    expect([asked[0], asked.at(-1)]).toEqual(
      [cli.tiers.complex, cli.tiers.medium].map((name) => expect.stringContaining(name.split('/').at(-1))),
    );
    const answers = model.requests.length;
    const tokens = Object.entries(cli.tokensPerAnswer ?? {}).map(([key, count]) => [key, count * answers]);
    expect(spend).toMatchObject(
      cli.usdPerAnswer
        ? { usd: expect.closeTo(cli.usdPerAnswer * answers, 8), partial: true }
        : Object.fromEntries(tokens),
    );
  });

  test('a budget stops an agent that would go on, and asks', async () => {
    const { model, call, run } = await setUp([
      write('a.txt', 'a\n'),
      shell('touch b.txt'),
      { text: 'Done.', repeat: true },
    ]);
    const job = await run('--budget', '0.0001', '--tier', 'medium');
    if (cli.reportsAtTurnEnd) {
      const request = await box.decision(job);
      await call('say', job.id, 'one more thing');
      await call('approve', request.id);
    }
    const asked = await box.decision(job, 'budget');
    expect(model.requests.length).toBeLessThanOrEqual(cli.reportsAtTurnEnd ? 4 : 2);
    model.replaceScript(write('c.txt', 'c\n'), { text: 'Done.', repeat: true });
    await box.api.call('decisions.answer', { id: asked.id, role: 'approve', edited: '10' });
    await box.reach(job, 'review');
    expect(model.lastSeen()).toContain(cli.reportsAtTurnEnd ? 'one more thing' : 'Carry on');
  });

  test('a stuck job moves here with its brief, plan, messages and diff', async () => {
    const { model, project, call } = await setUp([write('b.txt', 'b\n'), { text: 'Done.' }]);
    box.script('approved your plan', [{ write: 'a.txt', content: 'SO_FAR' }, { run: 'touch stuck' }]);
    const job = await project.run([{ say: 'THE_PLAN' }], ['--plan']);
    await call('approve', (await box.decision(job, 'plan')).id);
    await box.decision(job);
    await call('say', job.id, 'SAID_LATER');
    await call('retry', job.id, '--engine', engine);
    expect([await box.reach(job, 'review'), await filesOf(job)]).toMatchObject([{ engine }, ['a.txt', 'b.txt']]);
    for (const text of [job.brief, 'THE_PLAN', 'SAID_LATER', '+SO_FAR']) expect(model.lastSeen()).toContain(text);
  });

  test('a planning pass changes nothing whatever its model tries; the edited plan is then carried out', async () => {
    const tries = [
      write('written.txt', 'x\n'),
      shell('touch ran.txt'),
      cli.leavePlanMode,
      cli.subAgent,
      write('written.txt', 'y\n'),
      cli.read('README.md'),
    ];
    const { model, project, env, call, run } = await setUp([...tries, { text: 'MY_PLAN' }], {
      'README.md': 'WHAT_IT_READ',
    });
    const job = await run('--plan');
    const plan = await box.decision(job, 'plan');
    expect([plan.body, model.requests.length, model.lastSeen()]).toEqual([
      'MY_PLAN',
      tries.length + 1,
      expect.stringContaining('WHAT_IT_READ'),
    ]);
    expect([
      await project.worktree(job).git('status', '--porcelain', '--ignored'),
      findFamily({ marker: job.runs[0].id }),
    ]).toEqual(['', []]);

    model.replaceScript(write('a.txt', 'a\n'), { text: 'Done.' });
    await project.json(['approve', plan.id, '--edited', '-'], { env, input: 'THEIR_PLAN' });
    await box.reach(job, 'review');
    expect([await filesOf(job), model.lastSeen()]).toEqual([
      ['a.txt'],
      expect.stringMatching(/the first brief.*MY_PLAN.*replaces yours.*THEIR_PLAN/),
    ]);
    expect((await call('show', job.id)).plans.map(({ text }) => text)).toEqual(['MY_PLAN', 'THEIR_PLAN']);
  });

  test('MCP servers over stdio and HTTP start once trusted, and their tools ask', async () => {
    const [started, untrusted] = [box.path(), box.path()];
    const web = createServer(async (request, response) => {
      const answer = request.method === 'POST' && answerMcp(await json(request), `PONG_${request.headers['x-word']}`);
      response
        .writeHead(answer ? 200 : answer === false ? 405 : 202, { 'content-type': 'application/json' })
        .end(answer || undefined);
    });
    await once(web.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => web.close().closeAllConnections());
    const variable = ['$', '{WORD}'].join('');
    const stdio = (marker) => ({
      command: 'node',
      args: [installed('test', 'support', 'mcp-server.mjs'), marker],
      env: { REPLY: `STDIO_${variable}` },
    });
    const mcpServers = {
      near: stdio(started),
      other: stdio(untrusted),
      far: { type: 'http', url: `http://127.0.0.1:${web.address().port}/mcp`, headers: { 'x-word': variable } },
    };
    const { model, env, call, run } = await setUp(
      [cli.mcp('near', 'ping', {}), cli.mcp('far', 'ping', {}), { text: 'Done.' }],
      {
        '.mcp.json': JSON.stringify({ mcpServers }),
      },
    );
    env.WORD = 'EXPANDED';
    for (const name of ['near', 'far']) await call('mcp', 'trust', name);
    const job = await run();
    await call('deny', (await box.decision(job, 'trust')).id);
    for (const _ of ['near', 'far']) await call('approve', (await box.decision(job)).id);
    await box.reach(job, 'done');
    expect([model.lastSeen(), existsSync(started), existsSync(untrusted)]).toEqual([
      expect.stringMatching(/STDIO_EXPANDED.*PONG_EXPANDED/),
      true,
      false,
    ]);
  });

  test("takeover opens the CLI's own interface on the conversation, with the job's other repository, and its exit hands the job in", async () => {
    const lib = await Project.create(box, {}, { path: join(box.path('code'), 'lib') });
    const { project, call, run } = await setUp([write('../lib/a.txt', 'a\n'), { text: 'WORDS_FROM_BEFORE' }]);
    const job = await box.reach(await run('--also', lib.path), 'review');
    expect(await filesOf(job)).toEqual(['../lib/a.txt']);
    await cli.skipDialogs?.(box.env.HOME, lib.path, ...job.repositories.map(({ worktree }) => worktree));
    expect(await call('takeover', job.id)).toMatchObject({
      state: 'waiting',
      reason: expect.stringContaining("outside muxcrew's guards"),
    });
    const terminal = await openTerminal(box, project.path, { columns: 140 });
    await terminal.enter(`muxcrew attach ${job.id}`);
    await terminal.shows(/WORDS_FROM_BEFORE[\s\S]*\(unguarded\)/);
    project.worktree(job).write({ 'by-hand.txt': 'x' });
    // An interface may show its history before it takes keys, and takes an Enter that follows at once as pasted.
    const typed = async () => (await terminal.screen()).includes(cli.exit);
    await eventually(
      async () =>
        (await typed()) ||
        (await terminal
          .press('C-u', cli.exit)
          .then(() => call('status'))
          .then(typed)),
    );
    await eventually(async () => (await terminal.press('Enter').then(() => call('show', job.id))).state !== 'waiting');
    expect((await box.decision(job, 'merge')).body).toMatch(/taken over[\s\S]*by-hand\.txt/);
    expect((await call('show', job.id)).spend.partial).toBe(true);
  });

  test('engines and models find it by running it', async () => {
    const { call } = await setUp([]);
    const found = (await call('engines')).find(({ id }) => id === engine);
    expect(found).toMatchObject({
      usable: true,
      ...(process.env.MUXCREW_TEST_CLIS
        ? { version: expect.any(String) }
        : { version: found.testedVersion, warning: null }),
      login: expect.not.stringContaining('dummy'),
    });
    const [{ model: listed }] = await call('models', engine);
    const setTier = (name) => call('config', 'set', `tiers.${engine}.easy`, name);
    await expect(setTier(`${listed}x`)).rejects.toThrow(`Did you mean ${listed}?`);
    expect((await setTier(listed)).value).toBe(listed);
    await call('config', 'unset', `tiers.${engine}`);
  });
}
