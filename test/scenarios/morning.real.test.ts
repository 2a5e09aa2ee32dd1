// Ten jobs of two projects stand in ten states. With default settings, each is brought to its end from the inbox alone.
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { keysOfOptions } from '../../panes/dashboard/keys.ts';
import { CONTINUE, PLAN_APPROVED } from '../../src/work/conversations/prompts.ts';
import { RESOLVE } from '../../src/work/workspaces/bring-base.ts';
import { launchBrowser, openPage, SIZES } from '../support/browser.ts';
import { connectBot } from '../support/chat/connect.ts';
import { openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const write = (name, content = `${name}\n`) => ({ write: name, content });
const REPLY = 'After tax.';
/** What the person chooses on each kind of card. Otherwise it is the card's first action. */
const CHOICES = {
  'Tidy the tags': { paused: 'hand-in' },
  'Resize the images': { paused: 'discard' },
  'Add a feed': { paused: 'continue' },
};

async function leaveTenJobs(box) {
  const [shop, blog] = await Promise.all(
    ['shop', 'blog'].map((name) => Project.create(box, {}, { path: join(box.root, name) })),
  );
  for (const project of [shop, blog]) await project.configure('check', 'test -f README.md');
  box.script(CONTINUE, []);
  box.script(REPLY, [write('discount.txt')]);
  box.script(PLAN_APPROVED, [write('search.txt')]);
  box.script(RESOLVE, [write('README.md', 'both\n')]);
  const start = (project, title, steps, ...flags) => project.run(steps, ['--title', title, ...flags]);
  const forEver = { waitFor: box.path() };

  await blog.configure('stall_seconds', 1);
  await box.decision(await start(blog, 'Resize the images', [write('images.txt'), forEver]), 'stalled');
  await blog.configure('stall_seconds', 3600);
  await box.reach(await start(shop, 'Reword the greeting', [write('README.md', 'one\n')]), 'review');
  const question = { text: 'Which theme?', options: [{ label: 'Light' }, { label: 'Dark' }], multiple: false };
  const [interrupted, undone] = await Promise.all([
    start(blog, 'Add a feed', [write('feed.txt'), { say: 'So far.' }, forEver]),
    start(blog, 'Tidy the tags', [write('tags.txt'), write('mistake.txt'), { say: 'So far.' }, forEver]),
    start(blog, 'Add a search', [{ say: 'One new file.' }], '--plan'),
    start(blog, 'Pick a theme', [{ ask: question }, write('theme.txt')]),
    start(shop, 'Translate the greeting', [write('README.md', 'other\n')]),
    start(shop, 'Upgrade the payments', [write('payments.txt'), { fail: { cause: 'error', message: 'Overloaded' } }]),
    start(shop, 'Add a discount', [{ say: 'Should the discount apply before or after tax?' }]),
    start(shop, 'Migrate the orders', [{ run: 'touch orders.txt' }], '--mode', 'auto-edit'),
  ]);
  for (const job of [interrupted, undone]) await box.hears(job, 'So far.');
  await blog.json(['interrupt', interrupted.id]);
  await blog.json(['undo', undone.id]);
  return { shop, blog };
}

/** The inbox, once no job goes on by itself. So a job that stops with no card fails the test. */
function settledInbox(box) {
  return eventually(async () => {
    const { decisions } = await box.api.call('inbox.list', {});
    const jobs = await box.api.call('jobs.list', {});
    const unended = jobs.filter(({ state }) => state !== 'done' && state !== 'cancelled');
    return (
      unended.length === decisions.length &&
      unended.every(({ id }) => decisions.some(({ jobId }) => jobId === id)) &&
      decisions
    );
  }, 'each job to have a card or to end');
}

/** Each gives a function that answers the first card. */
const SURFACES = {
  async 'the dashboard'(box, project) {
    const dashboard = await openDashboard(box, project, { columns: 100, rows: 50 });
    await dashboard.press('i');
    return async ({ projectName, jobTitle, title, options }, option, note) => {
      await eventually(async () => {
        await dashboard.press('Home');
        const screen = await dashboard.screen();
        return [`${projectName} · ${jobTitle}`, title, option.label].every((text) => screen.includes(text));
      }, `the card of ${jobTitle}`);
      await dashboard.answer(keysOfOptions(options)[options.indexOf(option)]);
      if (note) await dashboard.shows(option.notePrompt).then(() => dashboard.enter(note));
      if (['discard', 'hand-in'].includes(option.id))
        await dashboard.shows(`${option.label}?`).then(() => dashboard.press('Enter'));
    };
  },

  async "the page, at a phone's size"(box) {
    const browser = await launchBrowser(box);
    const { page, faults } = await openPage(browser, box, SIZES.phone);
    onTestFinished(() => browser.close().then(() => expect(faults).toEqual([])));
    await page.getByRole('navigation').getByRole('link', { name: 'Inbox' }).tap();
    return async ({ id, projectName, jobTitle }, { label, notePrompt }, note) => {
      const card = page.locator(`#decision-${id}`).filter({ hasText: projectName }).filter({ hasText: jobTitle });
      await card.getByRole('button', { name: label }).first().tap();
      if (!note) return;
      await card.getByLabel(notePrompt).fill(note);
      await card.getByRole('button', { name: label }).tap();
    };
  },

  async Slack(box) {
    const bot = await connectBot(box, 'slack', { waitSeconds: 3600 });
    const { chat } = bot;
    onTestFinished(() => chat.down().then(() => expect([chat.rejected, chat.pings]).toEqual([[], []])));
    return async ({ projectName, jobTitle, title }, { id, label }, note) => {
      const list = await bot.replyTo(() => chat.slash('inbox'), `1. ${projectName} · ${jobTitle}`);
      const card = await bot.replyTo(() => chat.click(list, `1. ${jobTitle}`), title);
      const words = id === 'discard' ? 'Yes' : note;
      await bot.replyTo(() => (words ? bot.fillIn(card, label, words) : chat.click(card, label)), 'Inbox');
    };
  },
};

describe.each(Object.keys(SURFACES))('in %s', (surface) => {
  const box = useSandbox({ hasDefaults: true });

  test('ten jobs in ten states are brought to their ends', { timeout: 400_000 }, async () => {
    const { shop, blog } = await leaveTenJobs(box);
    const answer = await SURFACES[surface](box, shop);
    expect(
      (await settledInbox(box))
        .map(({ kind }) => kind)
        .sort()
        .join(' '),
    ).toBe('failed merge merge paused paused permission plan question reply stalled');

    const chosen = [];
    for (let [card] = await settledInbox(box); card; [card] = await settledInbox(box)) {
      if (card.kind === 'merge')
        card = await shop.json(['radar']).then(() => box.api.call('decisions.get', { id: card.id }));
      const option = card.options.find(({ id }) => id === CHOICES[card.jobTitle]?.[card.kind]) ?? card.options[0];
      await answer(card, option, option.notePrompt && REPLY);
      await expect
        .poll(() => box.api.call('decisions.get', { id: card.id }))
        .toMatchObject({ answer: { options: [option.id] } });
      chosen.push(option.id);
    }

    expect(chosen.filter((id) => id === 'merge' || id === 'resolve').sort()).toEqual([
      ...Array(9).fill('merge'),
      'resolve',
    ]);
    const filesOf = async (project) => (await project.git('ls-files')).replaceAll('\n', ' ');
    expect([await filesOf(shop), shop.read('README.md'), await filesOf(blog)]).toEqual([
      'README.md discount.txt orders.txt payments.txt',
      'both\n',
      'README.md feed.txt search.txt tags.txt theme.txt',
    ]);
  });
});
