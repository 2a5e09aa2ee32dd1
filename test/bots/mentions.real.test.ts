import { writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { connectBot } from '../support/chat/connect.ts';
import { Project } from '../support/project.ts';
import { eventually, kill } from '../support/sandbox.ts';
import { toolsOf } from '../support/tools.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const NEVER_OVER = 3600;

describe.for(['slack', 'discord'])('%s', (platform) => {
  const box = useSandbox();
  let [bot, chat, project, owner, second] = [];
  beforeAll(async () => {
    bot = await connectBot(box, platform, { waitSeconds: NEVER_OVER });
    ({ chat } = bot);
    ({ owner, viewer: second } = chat.ids);
    await bot.set('approvers', [owner, second]);
    project = await Project.create(box);
    await project.configure('engine', 'demo');
  });
  afterEach(async () => {
    expect([chat.rejected, chat.pings]).toEqual([[], []]);
    for (const { jobId } of (await box.api.call('inbox.list', {})).decisions) await project.json(['discard', jobId]);
    await bot.setWait(NEVER_OVER);
  });
  afterAll(() => chat.down());

  const ASKS = [{ run: 'touch a.txt' }];
  const inChannel = () => chat.posts().filter(({ onlyFor }) => !onlyFor);
  const isBeside =
    ({ id }) =>
    ({ thread }) =>
      thread !== undefined && thread === bot.matching(`decision ${id}`)[0]?.thread;
  /** Whom each message in the thread of a decision's card has notified. */
  const notifiedOf = (decision) =>
    inChannel()
      .filter(isBeside(decision))
      .map(({ notified }) => notified);
  async function beginInChat(user = owner) {
    const reply = await bot.replyTo(() => chat.slash(`run ${project.message(ASKS)}`, { user }), /Job \w+:/, user);
    const decision = await box.decision({ id: /Job (\w+):/.exec(reply.text)[1] });
    await bot.card(decision);
    return decision;
  }
  const choose = (words, answer, user = owner) =>
    bot.replyTo(() => chat.slash(`notify ${words}`, { user }), answer, user);

  test('a job from a terminal posts nothing until it has waited, and one from chat has its thread at once', async () => {
    const watched = await project.run([...ASKS, { say: 'Done here.' }], ['--title', 'watched']);
    await project.json(['approve', (await box.decision(watched)).id]);
    await project.json(['approve', (await box.decision(watched, 'merge')).id]);
    await box.reach(watched, 'done');
    const left = await box.decision(await project.run(ASKS, ['--title', 'left alone']));
    const own = await beginInChat();
    expect(inChannel().map(({ text }) => /(job|decision) \w+$/.exec(text)[0])).toEqual([
      `job ${own.jobId}`,
      `decision ${own.id}`,
    ]);

    await bot.setWait(1);
    const card = await bot.card(left);
    expect(card.thread).toBe((await bot.post(`job ${left.jobId}`)).id);
    await bot.post('Still waiting: Run this command?', isBeside(own));
    expect([notifiedOf(left), notifiedOf(own), bot.matching('watched')]).toEqual([
      [[owner, second]],
      [[], [owner, second]],
      [],
    ]);
    await project.json(['cancel', own.jobId]);
    await bot.post('No longer waiting', isBeside(own));
  });

  test('the wait ends by itself, and a job that a chat here has filed counts as begun here', async () => {
    const gate = box.path();
    chat.say(project.message([{ waitFor: gate }]));
    const thread = await eventually(async () => (await box.api.call('threads.list', { folder: project.path }))[0]);
    const brief = project.message([{ waitFor: gate }, ...ASKS]);
    await (await toolsOf(box, thread)).call('create_job', { brief, title: 'Filed by a chat', start: true });
    await bot.post('Filed by a chat');

    await bot.setWait(2);
    writeFileSync(gate, '');
    const decision = await box.decision((await project.json(['ls'])).find(({ title }) => title === 'Filed by a chat'));
    await bot.post('Filed by a chat', ({ notified }) => notified.length > 0);
    expect(Date.now() - Date.parse(decision.createdAt)).toBeGreaterThanOrEqual(2000);
  });

  test('a mention is neither lost to a kill during the wait, nor doubled by one while it is sent', async () => {
    const decision = await beginInChat();
    await box.killDaemon();
    await bot.startDaemon();
    chat.failNext('post', { neverAnswers: true });
    await bot.setWait(1);
    await bot.post('Still waiting', isBeside(decision));
    const { pid } = await bot.status();
    await kill(pid);
    await eventually(async () => (await box.api.call('bots.recall', { platform, key: `reminder ${decision.id}` })).id);
    expect(notifiedOf(decision)).toEqual([[], [owner, second]]);
  });

  test('each approver chooses when and for what, and that outlasts a restart', async () => {
    await choose('soon', 'Nothing was changed');
    await choose('now mine', 'at once, for the jobs and chats that you began');
    await choose('never', 'never mentioned', second);
    await box.killDaemon();
    await bot.startDaemon();
    const [mine, theirs] = [await beginInChat(), await beginInChat(second)];
    await bot.setWait(1);
    const elsewhere = await box.decision(await project.run(ASKS));
    await bot.card(elsewhere);
    expect([mine, theirs, elsewhere].map(notifiedOf)).toEqual([[[owner]], [[]], [[]]]);

    await bot.setWait(NEVER_OVER);
    await choose('all', 'at once, for every decision');
    const wanted = await box.decision(await project.run(ASKS));
    expect((await bot.card(wanted)).notified).toEqual([owner]);
  });

  test('words that a card has shown are not posted again when the job is marked as done', async () => {
    await bot.setWait(0);
    const job = await project.run([{ say: 'Nothing needed changing.' }], ['--title', 'Only words']);
    await chat.click(await bot.card(await box.decision(job, 'reply')), 'Mark as done');
    await bot.post('✓ Only words');
    // What is not a card goes out in order, so a later job's status shows that no more is on its way.
    await bot.post(`job ${(await project.run(ASKS)).id}`);
    expect(bot.matching('Nothing needed changing', ({ thread }) => thread)).toHaveLength(1);
  });

  test('a failed job and a failed routine are each told once', async () => {
    await bot.setWait(0);
    const fails = (message) => [{ fail: { cause: 'error', message } }];
    await project.run(fails('The job broke.'));
    const prompt = project.message(fails('The routine broke.'));
    await project.json(['routine', 'add', 'nightly', '--kind', 'chat', '--cron', '0 0 29 2 *', '--prompt', prompt]);
    await project.json(['routine', 'run', 'nightly']);
    const card = await bot.post('The routine broke', ({ buttons }) => buttons.length > 0);
    await bot.post('The job broke', ({ buttons }) => buttons.length > 0);
    await chat.click(card, 'Dismiss');
    await bot.post('answered', ({ id }) => id === card.id);
    const told = bot.matching('The job broke', ({ text }) => !/job \w+$/.test(text));
    expect([told.length, bot.matching('The routine broke').length]).toEqual([1, 1]);
  });
});
