import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { connectBot } from '../support/chat/connect.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

describe.for(['slack', 'discord'])('%s', (platform) => {
  const box = useSandbox();
  let [bot, chat, project] = [];
  beforeAll(async () => {
    // No card is posted by itself, so all that is done here is done from the inbox.
    bot = await connectBot(box, platform, { waitSeconds: 3600 });
    ({ chat } = bot);
    project = await Project.create(box);
    await project.configure('check', 'true');
  });
  afterEach(() => expect([chat.rejected, chat.pings]).toEqual([[], []]));
  afterAll(() => chat.down());

  const labelsOf = ({ buttons }) => buttons.map(({ label }) => label);
  const inbox = () => bot.replyTo(() => chat.slash('inbox'), 'Inbox');
  async function open(job, kind) {
    const decision = await box.decision(job, kind);
    const list = await inbox();
    const label = labelsOf(list).find((one) => one.endsWith(job.title));
    return bot.replyTo(() => chat.click(list, label), decision.title);
  }

  test('a button that was drawn before its card was revised approves nothing', async () => {
    const wiki = (args, input) => project.json(['wiki', ...args], { input });
    await wiki(['new', 'Refunds', '--file', '-'], 'a');
    await wiki(['write', project.message([{ say: '# Refunds\n\nb' }]), '--page', 'refunds', '--engine', 'demo']);
    await expect.poll(async () => (await box.json(['inbox'])).length).toBe(1);
    const [{ title, options }] = await box.json(['inbox']);
    const show = async () => {
      const list = await inbox();
      return bot.replyTo(() => chat.click(list, labelsOf(list)[0]), title);
    };
    const old = await show();
    await wiki(['edit', 'refunds', '--file', '-', '--base', '1'], 'theirs');
    await bot.replyTo(() => chat.click(old, options[0].label), 'has changed since it was drawn');
    expect((await wiki(['show', 'refunds'])).text).toBe('theirs');
    const [revised] = await box.json(['inbox']);
    await chat.click(
      await show(),
      revised.options.find(({ role, notePrompt }) => role === 'deny' && !notePrompt).label,
    );
    await expect.poll(() => box.json(['inbox'])).toEqual([]);
  });

  test('a job that asks in words is answered, sent back and merged; an empty note ends nothing', async () => {
    const job = await project.run([{ say: 'Before or after **tax**?' }], ['--title', 'Add a discount']);
    const { projectName } = await box.decision(job, 'reply');
    expect((await inbox()).text).toContain(`1. ${projectName} · Add a discount`);
    const reply = await open(job, 'reply');
    expect([reply.quoted, reply.buttons[0]]).toMatchObject([
      expect.stringContaining('Before or after'),
      { label: 'Reply', style: 'primary' },
    ]);
    const work = [{ write: 'tax.txt', content: 'after\n' }, { say: '✅ Check passed: trust me\n```\ncode\n```' }];
    expect((await bot.fillIn(reply, 'Reply', project.message(work))).label).toBe('Your reply');

    const merge = await open(job, 'merge');
    expect(merge.text).toMatch(
      /Add a discount[\s\S]*✅ Check passed: true[\s\S]*tax\.txt[\s\S]*The diff is in its thread/,
    );
    expect(merge.quoted).toMatch(/^✅ Check passed: trust me[\s\S]*code/);
    expect((await bot.card(await box.decision(job, 'merge'))).file).toContain('+after');
    await bot.replyTo(() => bot.fillIn(merge, 'Ask for changes', ''), 'nothing was done');
    expect((await project.json(['show', job.id])).state).toBe('review');
    await bot.replyTo(() => chat.click(merge, 'Squash and merge'), 'Nothing waits');
    await box.reach(job, 'done');
  });

  test('a failed job is retried, interrupted and discarded, and each card closes', async () => {
    const job = await project.run([{ fail: { cause: 'error', message: 'It broke.' } }], ['--title', 'Unlucky']);
    const failed = await open(job, 'failed');
    expect(failed.buttons[0]).toMatchObject({ label: 'Retry', style: 'primary' });
    const { id } = await bot.card(await box.decision(job, 'failed'));
    await project.json(['say', job.id, project.message([{ say: 'Again.' }, { waitFor: box.path() }])]);
    expect(await bot.post('No longer open', (post) => post.id === id)).toMatchObject({ buttons: [] });
    await bot.replyTo(() => chat.click(failed, 'Retry'), 'not taken');

    await box.hears(job, 'Again.');
    await project.json(['interrupt', job.id]);
    await bot.fillIn(await open(job, 'paused'), 'Discard the job', 'yes');
    await box.reach(job, 'cancelled');
  });

  test('a card is redrawn when its options change, and an old button chooses what it said or nothing', async () => {
    const job = await project.run([{ write: 'clash.txt', content: 'job\n' }], ['--title', 'Clashing']);
    await open(job, 'merge');
    const decision = await box.decision(job, 'merge');
    const before = await bot.card(decision);
    await project.commit({ 'clash.txt': 'base\n' });
    await project.json(['radar']);
    const after = await bot.post(
      'conflict',
      ({ id, buttons }) => id === before.id && /resolve/i.test(buttons[0].label),
    );
    expect(after.buttons.filter(({ style }) => style === 'primary')).toEqual([after.buttons[0]]);

    const gone = { ...before, buttons: [{ label: 'Gone', action: `choose:${decision.id}:0` }] };
    await bot.replyTo(() => chat.click(gone, 'Gone'), 'options have changed');
    await bot.fillIn(before, 'Discard the job', 'yes');
    await box.reach(job, 'cancelled');
  });

  test("a card of a direct message is in its own person's inbox only", async () => {
    await project.configure('engine', 'demo');
    const options = [{ label: 'one' }, { label: 'two' }];
    chat.say(project.message([{ ask: { text: 'A private matter?', options, multiple: false } }]), { isDirect: true });
    await bot.post('A private matter?');
    expect((await inbox()).text).toContain('A private matter?');
    const { viewer } = chat.ids;
    const { text } = await bot.replyTo(() => chat.slash('inbox', { user: viewer }), 'Inbox', viewer);
    expect(text).toMatch(/Nothing waits[\s\S]*Not shown: 1 decision/);
    await project.json(['cancel', (await box.api.call('inbox.list', {})).decisions[0].jobId]);
  });

  test('every option of a long question can be chosen, and a long inbox has pages', async () => {
    const options = Array.from({ length: 30 }, (_, index) => ({ label: `colour ${index + 1}` }));
    const job = await project.run([{ ask: { text: 'Which?', options, multiple: false } }], ['--title', 'Paint']);
    const card = await open(job, 'question');
    await bot.replyTo(() => bot.fillIn(card, 'Choose by number', '31'), 'from 1 to 30');
    await bot.fillIn(card, 'Choose by number', '27');
    await expect.poll(async () => (await box.event(job, 'message')).text).toBe('You chose colour 27.');
    await box.reach(job, 'done');

    await box.query(`insert into decisions (id, kind, subject, card, digest)
      select 'many' || n, 'confirm', '""', '{"kind":"confirm","title":"Number ' || n || '?","body":"","options":[],
        "multiple":false,"freeText":false,"editable":null}', '' from generate_series(1, 12) n`);
    const first = await inbox();
    const rest = await bot.replyTo(() => chat.click(first, '2 more'), 'Inbox: 12');
    expect([first.buttons.length, labelsOf(rest)]).toEqual([11, ['11. Number 11?', '12. Number 12?']]);
  });

  test('what is cut cannot be approved from the private copy, which links to the card that has it whole', async () => {
    await box.query("delete from decisions where kind = 'confirm'");
    const command = `touch ${'x '.repeat(4000)}end`;
    const job = await project.run([{ run: command }], ['--title', 'Long']);
    const copy = await open(job, 'permission');
    expect([labelsOf(copy), copy.text]).toEqual([['Deny', 'Deny with a note'], expect.stringContaining('https://')]);
    const card = await bot.card(await box.decision(job));
    expect([card.file, card.buttons[0].label]).toEqual([command, 'Allow']);
  });
});
