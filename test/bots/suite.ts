import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { connectBot } from '../support/chat/connect.ts';
import { Project } from '../support/project.ts';
import { eventually, isAlive, kill } from '../support/sandbox.ts';
import { toolsOf } from '../support/tools.ts';
import { useSandbox } from '../support/use-sandbox.ts';

/** The same scenarios for each platform, with its real library against a stand-in. */
export function suite(platform) {
  const box = useSandbox();
  let [bot, chat, project] = [];
  beforeAll(async () => {
    bot = await connectBot(box, platform);
    ({ chat } = bot);
    project = await Project.create(box, { '.muxcrew/agents/critic.md': 'Be kind.' });
    await project.configure('engine', 'demo');
    await project.configure('check', 'test ! -e red');
  });
  afterEach(() => expect([chat.rejected, chat.pings]).toEqual([[], []]));
  afterAll(() => chat.down());

  const decisionOf = ({ id }) => box.api.call('decisions.get', { id });
  const whispered = (pattern, user = chat.ids.owner) => bot.post(pattern, ({ onlyFor }) => onlyFor === user);
  async function asking(steps, kind) {
    const job = await project.run(steps);
    const decision = await box.decision(job, kind);
    return { job, decision, card: await bot.card(decision) };
  }
  const fillIn = (...steps) => bot.fillIn(...steps);

  test('from a brief by mention, through an edited plan and a permission, to a commit that lands', async () => {
    const gate = box.path();
    const said = chat.say(project.message([{ waitFor: gate }, { say: 'I have **filed** it.' }]));
    const thread = await eventually(async () => (await box.api.call('threads.list', { folder: project.path }))[0]);
    await (await toolsOf(box, thread)).call('create_job', {
      brief: project.message([{ say: 'The first plan.' }]),
      title: 'Say goodbye',
      plan: true,
      start: true,
    });
    writeFileSync(gate, '');
    expect((await bot.post('filed')).thread).toBe(said.id);
    const [job] = await project.json(['ls']);
    const status = await bot.post(`job ${job.id}`);

    const plan = await bot.card(await box.decision(job, 'plan'));
    expect(plan).toMatchObject({ thread: status.id, called: [chat.ids.owner] });
    const edited = project.message([
      { write: 'README.md', content: 'goodbye\n' },
      { run: 'touch a.txt' },
      { say: 'Said it.' },
    ]);
    expect((await fillIn(plan, 'Edit', edited)).text).toBe('The first plan.');
    const permission = await bot.card(await box.decision(job));
    expect(permission.code).toEqual(['touch a.txt']);
    expect(await chat.click(permission, 'Allow')).toBe(true);

    const merge = await bot.card(await box.decision(job, 'merge'));
    expect([merge.text, merge.file]).toEqual([
      expect.stringMatching(/Check passed[\s\S]*2 files[\s\S]*Said it/),
      expect.stringContaining('+goodbye'),
    ]);
    await chat.click(merge, 'Squash and merge');
    expect(await bot.post(/owner \(\w+\) answered[\s\S]*Landed: merged into main/)).toMatchObject({
      id: merge.id,
      buttons: [],
    });
    expect(await project.git('show', 'main:README.md')).toBe('goodbye');
    await bot.post('✓ Say goodbye');
    expect(bot.matching(`job ${job.id}`)).toMatchObject([{ id: status.id }]);
  });

  test("a stranger with the owner's name, a viewer, and anyone at all under an empty list are refused in private", async () => {
    const { decision, card } = await asking([{ run: 'touch a.txt' }]);
    const { stranger, viewer, owner } = chat.ids;
    await chat.click(card, 'Allow', { user: stranger });
    await whispered('not on the list', stranger);
    await chat.click(card, 'Edit', { user: viewer });
    await whispered('look, but not act', viewer);
    chat.say('words of a stranger', { user: stranger, thread: card.thread });
    await eventually(() => bot.matching('not on the list').length === 2);
    await chat.slash('inbox', { user: viewer });
    await whispered(/Permission.*touch a\.txt/, viewer);
    await chat.slash(`cancel ${decision.jobId}`, { user: viewer });
    await eventually(() => bot.matching('look, but not act').length === 2);

    await bot.set('approvers', []);
    await chat.click(card, 'Allow');
    await whispered('not on the list');
    await bot.set('approvers', [owner]);
    expect((await decisionOf(decision)).state).toBe('open');
    expect(await box.query("select from events where json like '%words of a stranger%'")).toHaveLength(0);
    await fillIn(card, 'Deny with a note', 'not that');
    await bot.post('Deny, "not that"');
  });

  test('after a kill the old card still works, once, though two answer at the same moment', async () => {
    const { job, decision, card } = await asking([{ run: 'touch a.txt' }, { waitFor: box.path() }]);
    const { pid } = await bot.status();
    await box.killDaemon();
    await eventually(() => !isAlive(pid));
    await bot.startDaemon();
    const [, other] = await Promise.allSettled([
      chat.click(card, 'Allow'),
      box.api.call('decisions.answer', { id: decision.id, role: 'deny' }),
    ]);
    if (other.status === 'fulfilled') await whispered(/not taken.*answered \(test\): Deny/);
    else expect(other.reason.message).toContain(`(${platform}): Allow`);
    await bot.post(`decision ${decision.id}`, ({ buttons }) => buttons.length === 0);
    await box.event(job, 'request.answered');
    expect((await box.events(job)).filter(({ type }) => type === 'request.answered')).toHaveLength(1);
    expect(bot.matching(`decision ${decision.id}`)).toHaveLength(1);
    await project.json(['cancel', job.id]);
  });

  test('a card for a commit that has changed refuses and points to the new one; a red merge says so', async () => {
    const { job, card } = await asking([{ write: 'b.txt', content: 'one\n' }], 'merge');
    project.worktree(job).write({ 'b.txt': 'two\n' });
    await chat.click(card, 'Squash and merge');
    await whispered(/not taken.*has changed/);
    const next = await box.decision(job, 'merge');
    await chat.click(card, 'Squash and merge');
    await whispered(`The new card is in this job's thread: decision ${next.id}`);

    await project.commit({ red: '' });
    await chat.click(await bot.card(next), 'Squash and merge');
    await bot.post(/Not merged: .*check/);
    await project.git('rm', '--quiet', 'red');
    await project.commit({});
    await fillIn(
      await bot.card(await box.decision(job, 'merge')),
      'Ask for changes',
      project.message([{ waitFor: box.path() }]),
    );
    await box.reach(job, 'running');
    await project.json(['cancel', job.id]);
  });

  test('a long title hides nothing of a question, and discarding takes a yes', async () => {
    const text = `${'It may be a backup or not. '.repeat(3)}Should I drop the orders table?`;
    const job = await project.run(
      [{ ask: { text, options: [{ label: 'No' }], multiple: false } }, { write: 'd.txt', content: '' }],
      ['--title', 'A long title '.repeat(20)],
    );
    const question = await bot.card(await box.decision(job, 'question'));
    expect(question.text).toContain(text);
    await chat.click(question, 'No');
    const merge = await bot.card(await box.decision(job, 'merge'));
    await fillIn(merge, 'Discard the job', 'hm');
    await whispered('no yes');
    await fillIn(merge, 'Discard the job', 'Yes');
    await box.reach(job, 'cancelled');
  });

  test('a huge, hostile command pings nobody, stays in its block, hides its secret, and is there whole', async () => {
    const secret = `ghp_${'a1B2'.repeat(9)}`;
    const command = `echo '\`\`\`\` @everyone <!channel> [bank](https://example.com) ${secret}' ${'x`y '.repeat(2500)}end`;
    const job = await project.run(
      [{ run: command }, { run: `${command} again` }],
      ['--title', '@everyone <!here> [a](https://example.com) <https://example.com|b>'],
    );
    const card = await bot.card(await box.decision(job));
    const masked = command.replace(secret, '••••');
    expect([card.code.length, card.file, card.text]).toEqual([
      1,
      masked,
      expect.stringMatching(/Cut: \d+ of \d+[\s\S]*masked/),
    ]);
    expect(masked.startsWith(card.code[0].slice(0, -1))).toBe(true);
    expect(card.buttons.map(({ label }) => label)).not.toContain('Edit');

    chat.failNext('upload', { refuses: true });
    chat.archive(card.thread);
    await chat.click(card, 'Allow');
    const unreadable = await bot.post('cannot be approved here');
    expect(unreadable.buttons.map(({ label }) => label)).toEqual(['Deny', 'Deny with a note']);
    await project.json(['cancel', job.id]);
    await bot.post(/No longer open/, ({ id }) => id === unreadable.id);
    expect(JSON.stringify(chat.posts())).not.toContain(secret);
  });

  test('questions have real options, and one that is withdrawn says so', async () => {
    const options = [{ label: 'red', description: 'warm' }, { label: 'green' }, { label: 'blue' }];
    const { job, card } = await asking(
      [
        { ask: { text: 'Which?', options, multiple: true } },
        { ask: { text: 'One?', options, multiple: false } },
        { run: 'touch a.txt' },
      ],
      'question',
    );
    expect(card.text).toContain('red: warm');
    await chat.choose(card, ['red', 'blue']);
    await chat.click(await bot.post('One?', ({ buttons }) => buttons.length > 0), 'green');
    const { id } = await bot.card(await box.decision(job));
    expect((await box.events(job)).flatMap(({ role, text }) => (role === 'assistant' ? text : []))).toEqual([
      'You chose red and blue.',
      'You chose green.',
    ]);
    chat.archive(card.thread);
    await project.json(['interrupt', job.id]);
    expect(await bot.post('No longer open: the agent withdrew it')).toMatchObject({ id, buttons: [] });
    await project.json(['cancel', job.id]);
  });

  test("in a job's thread a reply is a comment, an agent's name asks it, and a mention is a follow-up with its file", async () => {
    const { job, card } = await asking([{ write: 'c.txt', content: '' }], 'merge');
    const { thread } = card;
    const remark = chat.say('looks <fine> & good', { thread, mentions: false });
    await eventually(async () => (await project.json(['show', job.id])).comments.length === 1);
    await remark.redeliver();
    chat.say(`critic: ${project.message([{ say: 'A fair change.' }])}`, { thread });
    expect((await bot.post(/@critic[\s\S]*A fair change/)).thread).toBe(thread);
    expect(await project.json(['show', job.id])).toMatchObject({
      state: 'review',
      comments: [{ text: 'looks <fine> & good' }, {}, { by: 'agent' }],
    });

    chat.say(project.message([{ fail: { cause: 'error', message: 'It broke.' } }]), {
      thread,
      file: { name: 'trace.log', text: 'the trace' },
    });
    expect(await bot.post(/It has failed.*It broke/, ({ buttons }) => buttons.length > 0)).toMatchObject({
      thread,
      called: [chat.ids.owner],
    });
    expect((await box.taskOf(job)).reference).toContain('the trace');
    expect((await bot.post("Passed on to the job's agent")).thread).toBe(thread);
  });

  if (platform === 'discord')
    test('a reply to one of its messages is said to the bot', async () => {
      const job = await project.run([{ write: 'replied.txt', content: '' }]);
      const card = await bot.card(await box.decision(job, 'merge'));
      chat.say(project.message([{ write: 'more.txt', content: '' }]), { thread: card.thread, replyTo: card });
      await expect.poll(() => project.diffOf(job)).toContain('more.txt');
      await project.json(['cancel', job.id]);
    });

  if (platform === 'slack') {
    test('an address arrives whole, and those in a post can be clicked', async () => {
      const { job, card } = await asking(
        [{ ask: { text: 'See (https://a.example/x_(y)), or https://b.example.', options: [], multiple: false } }],
        'question',
      );
      expect(card.links).toEqual(['https://a.example/x_(y)', 'https://b.example']);
      const typed =
        '<https://a.example/pull/12|12> <http://main.py|main.py> <https://a.example/long/path|a.example/lo…>';
      chat.say(typed, { thread: card.thread, mentions: false, isMarkup: true });
      const comments = async () =>
        (await box.events(job)).flatMap(({ type, text }) => (type.includes('comment') ? text : []));
      await expect.poll(comments).toEqual(['12 (https://a.example/pull/12) main.py https://a.example/long/path']);
      await project.json(['cancel', job.id]);
    });

    test('no click is lost while Slack renews the socket', async () => {
      const { job, card } = await asking([{ run: 'touch renewed.txt' }]);
      const { asked, finish } = chat.beginRefresh();
      await asked;
      expect(await chat.click(card, card.buttons.find(({ label }) => /^Allow/.test(label)).label)).toBe(true);
      await finish();
      await box.reach(job, 'review');
      expect(await chat.slash(`cancel ${job.id}`)).toBe(true);
      await box.reach(job, 'cancelled');
    });
  }

  test('a direct message is one chat that goes on; the slash command runs a job in the channel of its project', async () => {
    for (const answer of ['First answer.', 'Second answer.']) {
      chat.say(project.message([{ say: answer }]), { isDirect: true });
    }
    const { id, channel: direct } = await bot.post('Second answer.');
    chat.say(project.message([{ say: 'Third answer.' }]), { isDirect: true, thread: id });
    expect((await bot.post('Third answer.')).channel).toBe(direct);
    expect(await box.api.call('threads.list', { folder: project.path })).toHaveLength(2);

    const other = await Project.create(box, {}, { path: `${box.path()}.other` });
    await other.configure('engine', 'demo');
    await chat.slash('run something');
    await whispered('Name the project');
    const channel = chat.ids.otherChannel;
    await chat.slash(`use ${other.path}`, { channel });
    await whispered('their threads here');
    expect(await chat.slash(`run ${other.message([{ waitFor: box.path() }])}`, { channel })).toBe(true);
    const job = await eventually(async () => (await other.json(['ls']))[0]);
    expect((await bot.post(`job ${job.id}`)).channel).toBe(channel);
    for (const [line, answer] of [
      ['ls', `${job.id} · `],
      [`cancel ${job.id}`, 'cancelled by you'],
      [`show ${job.id}x`, `There is no job "${job.id}x". See: /muxcrew ls`],
      ['cancel', 'cancel needs a job.'],
      ['frob', 'There is no command "frob".'],
      ['spend', 'this month'],
    ]) {
      await chat.slash(line, { channel });
      await whispered(answer);
    }
  });

  test('what a newcomer types gets an answer: a question through run, flags, a bare command, a retry', async () => {
    const { channel } = chat.ids;
    await chat.slash(`use ${project.path}`, { channel });
    await whispered(`New jobs of ${basename(project.path)} will`);
    await chat.slash(`run ${project.message([{ say: 'It is slow because of the index.' }])}`, { channel });
    expect((await bot.post('slow because of the index')).thread).toBeDefined();
    await chat.slash('run --plan fix it', { channel });
    await whispered('There are no flags here');
    await chat.slash(`run ${basename(project.path)}x: fix it`, { channel });
    await whispered(/Name the project: run PROJECT[\s\S]*\.other/);
    chat.say('Help');
    await whispered(/^[^.]*run BRIEF[\s\S]*any other reply is a comment/);

    await chat.slash(`plan ${project.message([{ ask: { text: 'Which coin?', options: [], multiple: false } }])}`, {
      channel,
    });
    const { thread } = await bot.post('Which coin?', ({ buttons }) => buttons.length > 0);
    const job = (await project.json(['ls'])).at(-1);
    expect((await project.json(['show', job.id])).isPlanning).toBe(true);
    chat.say('EUR', { thread, mentions: false });
    await whispered('the question still waits');
    chat.say('stop', { thread });
    await box.reach(job, 'cancelled');
    await chat.slash(`retry ${job.id}`, { channel });
    await eventually(async () => (await project.json(['show', job.id])).runs.length === 2);
    await project.json(['discard', job.id]);
    await box.json(['config', 'unset', `bots.${platform}.channels`]);
  });

  test('a merge card learns of a conflict, and a chat of the other platform stays there', async () => {
    const { card } = await asking([{ write: 'clash.txt', content: 'job\n' }], 'merge');
    const gate = box.path();
    const steps = [{ waitFor: gate }, { ask: { text: 'A private matter?', options: [], multiple: false } }];
    const thread = await box.api.call('threads.start', {
      kind: 'chat',
      folder: project.path,
      text: project.message(steps),
    });
    const other = platform === 'slack' ? 'discord' : 'slack';
    await box.api.call('bots.keep', { platform: other, key: `chat ${thread.id}`, value: { channel: '1' } });
    writeFileSync(gate, '');
    await box.decision(thread, 'question');

    await project.commit({ 'clash.txt': 'base\n' });
    await project.json(['radar']);
    expect(
      (await bot.post('has come to conflict with main in clash.txt', ({ buttons }) => buttons.length > 0)).id,
    ).toBe(card.id);
    expect(bot.matching('A private matter?')).toEqual([]);
    await project.json(['cancel', thread.id]);
  });

  test("a routine's report, a cap's warning and the digest arrive, each once", async () => {
    const prompt = project.message([{ use: { usd: 0.9 } }, { say: '## Progress\nAll is well.' }]);
    await project.json([
      'routine',
      'add',
      'pm',
      '--kind',
      'manager',
      '--cron',
      '0 0 29 2 *',
      '--prompt',
      prompt,
      '--budget',
      '1',
    ]);
    await chat.slash('routines run pm');
    await bot.post(/pm · project[\s\S]*Progress[\s\S]*All is well/);
    await bot.post("90% of the job's budget");
    await bot.set('digest', '0:00');
    for (const _ of [1, 2]) {
      const { pid } = await bot.status();
      await kill(pid);
      await eventually(async () => ![pid, null].includes((await bot.status()).pid));
      await bot.isConnected();
      await bot.post(/Daily digest[\s\S]*Say goodbye/);
    }
    await bot.card(await box.decision(await project.run([{ run: 'touch a.txt' }])));
    expect([bot.matching('Daily digest').length, bot.matching('All is well').length]).toEqual([1, 1]);
  });

  test("a mention under a routine's report is answered there by that routine, whose next report comes once", async () => {
    const prompt = project.message([{ say: 'Two bugs are open.' }]);
    await project.json(['routine', 'add', 'standup', '--kind', 'chat', '--cron', '0 0 29 2 *', '--prompt', prompt]);
    await project.json(['routine', 'run', 'standup']);
    const { id: thread } = await bot.post(/Two bugs are open[\s\S]*mention me/);
    const threads = await box.api.call('threads.list', { folder: project.path });
    await eventually(() => box.api.call('bots.recall', { platform, key: `report ${chat.ids.channel} ${thread}` }));
    chat.say(project.message([{ say: 'A remark was answered.' }]), { thread, mentions: false });
    chat.say(project.message([{ say: 'The cart and the login.' }]), { thread });
    expect((await bot.post('The cart and the login')).thread).toBe(thread);
    expect(await box.api.call('threads.list', { folder: project.path })).toHaveLength(threads.length);

    await project.json(['routine', 'run', 'standup']);
    await eventually(() => bot.matching(/standup · /).length === 2);
    expect([bot.matching('Two bugs are open').length, bot.matching('A remark')]).toEqual([2, []]);
  });

  test("a plugin's notice arrives, and pings nobody", async () => {
    mkdirSync(box.home.plugins);
    writeFileSync(
      join(box.home.plugins, 'herald.ts'),
      "export default { setup: (host) => host.notify('The herald is up, @everyone <!channel>') };",
    );
    await box.json(['plugin', 'check']);
    expect((await bot.post('The herald is up')).text).toContain('everyone');
    rmSync(box.home.plugins, { recursive: true });
  });

  test('an outage, a rate limit, and a kill between a post and its reply lose nothing and double nothing', async () => {
    await chat.down();
    const job = await project.run([{ run: 'touch a.txt' }, { run: 'touch b.txt' }, { run: 'touch c.txt' }]);
    const first = await box.decision(job);
    await eventually(async () => (await bot.status()).faults.length > 0);
    chat.failNext('post', { retryAfter: 1 });
    await chat.up();
    const card = await bot.card(first);
    const limited = chat.calls.findIndex(({ fault }) => fault.retryAfter);
    expect(
      chat.calls.slice(limited + 1).find(({ kinds }) => kinds[0] === 'post').at - chat.calls[limited].at,
    ).toBeGreaterThan(990);

    await bot.isConnected();
    chat.failNext('post', { neverAnswers: true });
    await chat.click(card, 'Allow');
    await bot.post('touch b.txt', ({ buttons, thread }) => buttons.length > 0 && thread === card.thread);
    const second = await box.decision(job);
    await box.killDaemon();
    await bot.startDaemon();
    await project.json(['approve', second.id]);
    await bot.post(`decision ${second.id}`, ({ buttons }) => buttons.length === 0);
    const third = await box.decision(job);
    await bot.card(third);
    expect(
      [`job ${job.id}`, ...[first, second, third].map(({ id }) => `decision ${id}`)].map(
        (key) => bot.matching(key).length,
      ),
    ).toEqual([1, 1, 1, 1]);
  });

  test('a wrong channel is named, and holds its messages until it is mended', async () => {
    await bot.set('channel', '999');
    const decision = await box.decision(await project.run([{ run: 'touch a.txt' }]));
    await eventually(async () => (await bot.status()).faults.some((fault) => /cannot be posted.*channel/.test(fault)));
    await bot.set('channel', chat.ids.channel);
    await bot.card(decision);
  });

  test('the tokens reach no agent, log or row, and one that is revoked leaves the daemon running', async () => {
    const file = box.path();
    await box.reach(await project.runScript(`env > ${file}`, [], { env: chat.tokens }), 'done');
    chat.revoke();
    await eventually(async () =>
      (await bot.status()).faults.some((fault) => fault.includes(`muxcrew bot setup ${platform}`)),
    );
    expect((await box.muxcrew(['doctor'])).stdout).toMatch(new RegExp(`${platform}.*refuses`));
    const rows = await box.query('select json as text from events union all select value from bot_records');
    expect([readFileSync(file, 'utf8'), readFileSync(box.home.log, 'utf8'), JSON.stringify(rows)].join()).not.toContain(
      'stand-in-token',
    );
  });
}
