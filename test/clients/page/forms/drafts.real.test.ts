import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../../support/browser.ts';
import { Project } from '../../../support/project.ts';
import { useSandbox } from '../../../support/use-sandbox.ts';

const box = useSandbox();
let [browser] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
  await box.api.call('config.set', { key: 'engine', value: 'demo' });
});
afterAll(() => browser.close());

async function open() {
  const opened = await openPage(browser, box, SIZES.desktop);
  const { page } = opened;
  onTestFinished(() => page.context().close());
  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  return { ...opened, press, field: (name, tab = page) => tab.getByRole('textbox', { name }) };
}

test('two tabs each keep their own draft, and that of a closed tab goes to the next one, with its file', async () => {
  await (await Project.create(box)).json(['project', 'add']);
  const { page, visit, field } = await open();
  const brief = (tab) => field('What should the agent do?', tab);
  async function newTab() {
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    return tab;
  }
  await visit('/new');
  await brief(page).fill('Mine');
  const second = await newTab();
  await brief(second).fill('Theirs');
  await second.getByLabel('Attach files').setInputFiles({ name: 'a.txt', mimeType: '', buffer: Buffer.from('a') });
  await second.getByRole('button', { name: 'Remove a.txt' }).waitFor();
  await page.reload();
  expect(await brief(page).inputValue()).toBe('Mine');
  await second.close();
  await expect.poll(() => page.evaluate(async () => (await navigator.locks.query()).held.length)).toBe(1);
  const third = await newTab();
  expect(await brief(third).inputValue()).toBe('Theirs');
  await third.getByLabel('Start later').check();
  await third.getByRole('button', { name: 'Create the job' }).click();
  await third.waitForURL(/jobs/);
  const job = await box.api.call('jobs.get', { id: third.url().split('/').at(-1) });
  expect([job.title, job.attachments.length]).toEqual(['Theirs', 1]);
});

test('a comment goes with its line while a new commit arrives under the typing, and outlasts the line', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'one\ntwo\nthree\n' });
  async function rewrite(content) {
    await box.api.call('jobs.say', { id: job.id, text: project.message([{ write: 'a.txt', content }]) });
    await expect.poll(() => project.worktree(job).read('a.txt')).toBe(content);
    await box.reach(job, 'review');
  }
  const { page, visit, press, field } = await open();
  await visit(`/jobs/${job.id}/diff`);
  await press('Line 2');
  await page.keyboard.type('Why ');
  await rewrite('zero\none\ntwo\nthree\n');
  await page.getByRole('button', { name: 'Line 4' }).waitFor();
  await page.keyboard.type('two?');
  expect(await page.locator('tr:has-text("two") + tr textarea').inputValue()).toBe('Why two?');
  await press('Add the comment');
  await page.getByRole('button', { name: 'Send 1 comment' }).waitFor();

  await press('Line 4');
  await field('Your comment').fill('And three?');
  await rewrite('zero\none\ntwo\nfour\n');
  await page.getByText('a.txt:4 has changed').waitFor();
  await press('Add the comment');
  await expect
    .poll(() => box.api.call('review.list', { id: job.id }))
    .toMatchObject([
      { line: 3, code: 'two', text: 'Why two?' },
      { code: 'three', text: 'And three?' },
    ]);
});

test("a note for a merge goes on to the next commit's card, and one whose card is gone can still be read", async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'a.txt': 'a' });
  const { page, visit, press } = await open();
  await visit(`/jobs/${job.id}`);
  await press('Ask for changes');
  await page.keyboard.type('Name it better.');
  const { id } = await box.decision(job, 'merge');
  await box.api.call('jobs.say', { id: job.id, text: project.message([{ write: 'b.txt', content: 'b' }]) });
  await expect.poll(async () => (await box.decision(job, 'merge')).id).not.toBe(id);
  const card = page.locator(`#decision-${(await box.decision(job, 'merge')).id}`);
  expect(await card.getByRole('textbox').inputValue()).toBe('Name it better.');

  await project.json(['cancel', job.id]);
  await page.getByRole('link', { name: /^Not sent or saved/ }).click();
  await page.getByText('Name it better.').waitFor();
  await press('Discard');
  await page.getByText('No drafts.').waitFor();
});

test('a card is not approved without its edits unless the person agrees', async () => {
  const job = await (await Project.create(box)).reviewed({ 'a.txt': 'a' });
  const { page, visit, press, field } = await open();
  await visit(`/jobs/${job.id}`);
  await press('Edit the commit message');
  await field('Your version').fill('My words');
  await press('Back');
  page.removeAllListeners('dialog');
  const asked = page.waitForEvent('dialog').then(async (dialog) => [dialog.message(), await dialog.dismiss()][0]);
  await press('Squash and merge');
  expect(await asked).toContain('goes ahead without what you have typed');
  await press('Edit the commit message (draft)');
  expect(await field('Your version').inputValue()).toBe('My words');
});

test('a job whose reply was lost is not made again after a reload, with other words, or after a restart', async () => {
  const project = await Project.create(box);
  await project.json(['project', 'add']);
  const { page, visit, press, field } = await open();
  async function createWithNoReply(brief) {
    await visit(`/new?project=${project.path}`);
    await page.route('**/api/jobs/create', (route) => route.fetch().then(() => route.abort()));
    await field('What should').fill(brief);
    await page.getByLabel('Start later').check();
    await press('Create the job');
    await page.getByText('muxcrew did not answer').waitFor();
    await page.unrouteAll();
  }
  await createWithNoReply('First');
  await page.reload();
  await press('Create the job');
  await page.getByRole('heading', { name: 'First' }).waitFor();

  await createWithNoReply('Second');
  await field('What should').fill('Second, mended');
  await press('Create the job');
  await page.getByText('Your earlier try did arrive and was done').waitFor();

  await createWithNoReply('Third');
  await box.killDaemon();
  await project.json(['ls']);
  await press('Create the job');
  await page.getByText('Your earlier try did arrive, and may have been done').waitFor();
  const titles = (await box.api.call('jobs.list', { folder: project.path })).map(({ title }) => title);
  expect(titles.sort()).toEqual(['First', 'Second', 'Third']);
});

test('a refusal between two tries does not have a job made twice, and a choice alone does not hold the project', async () => {
  const [other, project] = [await Project.create(box), await Project.create(box)];
  for (const one of [other, project]) await one.json(['project', 'add']);
  const { page, visit, press, field } = await open();
  await visit(`/new?project=${other.path}`);
  await page.getByLabel('Start later').check();
  await visit(`/new?project=${project.path}`);
  await field('What should').fill('Once');
  await page.route('**/api/jobs/create', (route) => route.fetch().then(() => route.abort()));
  await press('Create the job');
  await page.getByText('muxcrew did not answer').waitFor();
  await page.unrouteAll();
  await page.getByText('More options').click();
  await field('Budget').fill('-1');
  await press('Create the job');
  await page.getByText('It cannot be below 0.').waitFor();
  await field('Budget').fill('');
  await press('Create the job');
  await page.getByRole('heading', { name: 'Once' }).waitFor();
  expect(await box.api.call('jobs.list', { folder: project.path })).toMatchObject([
    { title: 'Once', state: 'backlog' },
  ]);
});

test('what is typed while a message is on its way stays, and the message does not', async () => {
  const job = await (await Project.create(box)).run([], ['--backlog']);
  const { page, visit, press, field } = await open();
  await visit(`/jobs/${job.id}/comments`);
  await page.route('**/api/jobs/comment', async (route) => {
    await field('A comment').fill('First. Second.');
    await route.continue();
  });
  await field('A comment').fill('First.');
  await press('Comment');
  await expect.poll(() => field('A comment').inputValue()).toBe('Second.');
});

test('signing this device out removes its drafts', async () => {
  await (await Project.create(box)).json(['project', 'add']);
  const { page, visit, field } = await open();
  const stored = () => page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  await visit('/new');
  await field('What should the agent do?').fill('Private words');
  await visit('/settings');
  expect(await stored()).toContain('Private words');
  await page.locator('.spread', { hasText: 'this one' }).getByRole('button', { name: 'Sign out' }).click();
  await expect.poll(stored, { timeout: 4000 }).not.toContain('Private words');
});
