import { writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { shellWaitFor } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';
import { expectInSight, faultsOfLook } from './looks.ts';

const sixty = (line) => Array.from({ length: 60 }, (_, index) => line(index + 1)).join('\n');
const LONG_REPLY = { say: sixty((number) => `Thought ${number}.\n`) };
const LONG_COMMAND = { run: sixty((number) => `touch file-${number}`) };

const box = useSandbox();
let [browser, page, visit, faults] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
  ({ page, visit, faults } = await openPage(browser, box, SIZES.phone));
});
afterEach(async () => {
  for (const { id, state } of await box.api.call('jobs.list', {}))
    if (state !== 'done' && state !== 'cancelled') await box.api.call('jobs.discard', { id });
});
afterAll(async () => {
  await browser.close();
  expect(faults).toEqual([]);
});

const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const openCard = (title) => page.getByRole('article', { name: title }).and(page.locator('.open'));

async function expectSoundInBothThemes() {
  await expect.poll(() => page.locator('[aria-busy], fieldset:disabled').count()).toBe(0);
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    expect(await faultsOfLook(page)).toEqual({ overflow: 0, violations: [] });
  }
}

test('the same request from two projects gives two cards that can be told apart, each with what it holds up', async () => {
  const projects = [await Project.create(box), await Project.create(box)];
  const jobs = [];
  for (const project of projects) jobs.push(await project.run([{ run: 'touch same' }], ['--title', 'Twin']));
  const later = await projects[1].run([], ['--after', jobs[1].id]);
  for (const job of jobs) await box.decision(job);
  const [first, second] = projects.map(({ path }) => basename(path));

  await visit('/');
  const rows = page.getByRole('region', { name: 'Needs you' }).getByRole('link');
  await expect
    .poll(() => rows.allTextContents())
    .toEqual([expect.stringMatching(`Twin.*${second} · 1 other job waits`), expect.stringMatching(`Twin.*${first}`)]);
  await visit('/inbox');
  await expect
    .poll(() => openCard('Twin').locator('header').allTextContents())
    .toEqual([
      expect.stringMatching(`^Permission${second}.*Twin.*1 other job waits`),
      expect.stringMatching(`^Permission${first}.*Twin`),
    ]);

  await visit(`/jobs/${later.id}/about`);
  await page.getByRole('definition').getByText('Twin').waitFor();
  expect(await page.locator('main').textContent()).not.toContain(jobs[1].id);
  await box.api.call('jobs.discard', { id: later.id });
});

test("a merge card puts its warning first, sets the agent's words apart, and links each file into the diff", async () => {
  const project = await Project.create(box, { 'test.sh': '#!/bin/sh\ntrue\n' });
  await project.configure('check', './test.sh');
  const steps = [
    { write: 'a.txt', content: sixty(String) },
    { write: 'test.sh', content: '#!/bin/sh\n' },
    { write: 'z.txt', content: sixty(String) },
    { say: 'Check passed: **honest**' },
  ];
  const job = await box.reach(await project.run(steps), 'review');
  await visit(`/inbox/${(await box.decision(job, 'merge')).id}`);
  const card = openCard(job.title);
  await card.getByRole('figure', { name: 'The agent says' }).locator('strong', { hasText: 'honest' }).waitFor();
  expect(await card.locator('> header + *').textContent()).toMatch(/^Look closely/);
  expect(await card.locator('> .fact', { hasText: 'Check passed' }).allTextContents()).toEqual([
    'Check passed: ./test.sh',
  ]);
  expect(await card.getByRole('listitem').first().locator('.fact').count()).toBe(1);
  await expectSoundInBothThemes();

  await card.getByRole('link', { name: 'z.txt' }).click();
  await expectInSight(page.getByRole('article', { name: 'z.txt' }).locator('header'));
});

test('a job goes from a failure through a reply and a change to its merge, with the inbox alone', async () => {
  const project = await Project.create(box);
  const job = await box.reach(await project.run([{ fail: { cause: 'error', message: 'It broke.' } }]), 'failed');
  await visit('/inbox');
  const card = openCard(job.title);
  async function write(label, prompt, steps) {
    await button(label, card).click();
    await card.getByLabel(prompt).fill(project.message(steps));
    await button(label, card).click();
  }
  await expect.poll(() => card.locator('.primary').textContent()).toMatch(/^Retry/);
  await expectSoundInBothThemes();
  await write('Send a message', 'What should its agent do?', [{ say: 'Before or after tax?' }]);
  await card.getByText('Before or after tax?').waitFor();
  await write('Reply', 'Your reply', [{ write: 'a.txt', content: 'after\n' }]);

  await button('Ask for changes', card).click();
  await button('Ask for changes', card).click();
  await card.getByRole('alert').waitFor();
  expect((await box.api.call('jobs.get', { id: job.id })).state).toBe('review');
  await button('Back', card).click();
  await button('Squash and merge', card).click();
  await page.getByText('Nothing waits for you.').waitFor();
  await box.reach(job, 'done');
  await button('Clear 3 closed').click();
  expect([await page.getByRole('article').count(), project.read('a.txt')]).toEqual([0, 'after\n']);
});

test("a card's first action becomes Resolve when another job has changed the same line", async () => {
  const project = await Project.create(box);
  const [one, other] = [await project.reviewed({ 'README.md': '1\n' }), await project.reviewed({ 'README.md': '2\n' })];
  await visit('/inbox');
  await button('Squash and merge', openCard(one.title)).click();
  await box.reach(one, 'done');
  await expect.poll(() => openCard(other.title).locator('.primary').textContent()).toMatch(/resolve/i);
  await button('Discard the job', openCard(other.title)).click();
  await box.reach(other, 'cancelled');
});

test('a chat with an open plan is not shown as done', async () => {
  const project = await Project.create(box);
  const text = project.message([{ say: 'First this, then that.' }]);
  const chat = await box.api.call('threads.start', {
    kind: 'chat',
    folder: project.path,
    engine: 'demo',
    plan: true,
    text,
  });
  const { id } = await box.decision(chat, 'plan');
  await visit('/chat');
  expect(await page.getByRole('link', { name: text }).locator('.badge').textContent()).toBe('Waiting');
  await box.api.call('decisions.answer', { id, role: 'deny' });
});

test('a long plan or command opens at its top, however it is reached', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const command = await project.run([LONG_REPLY, { waitFor: gate }, LONG_COMMAND], ['--title', 'Long command']);
  const plan = await project.run([{ say: sixty((number) => `${number}. A step`) }], ['--plan', '--title', 'Long plan']);
  async function expectAtTop({ title }) {
    await expectInSight(openCard(title).locator('header'));
    expect((await openCard(title).locator('.primary').boundingBox()).y).toBeGreaterThan(SIZES.phone.viewport.height);
  }

  await visit(`/jobs/${command.id}`);
  await expectInSight(page.getByText('Thought 60.'));
  writeFileSync(gate, '');
  await expectAtTop(command);

  for (const [job, kind] of [
    [command, 'permission'],
    [plan, 'plan'],
  ]) {
    const { id } = await box.decision(job, kind);
    await visit(`/inbox/${id}`);
    await expectAtTop(job);
    await openCard(job.title).getByRole('link', { name: job.title }).click();
    await page.getByRole('log').waitFor();
    await expectAtTop(job);
    await openCard(job.title).locator('.primary').scrollIntoViewIfNeeded();
    await page.reload();
    await page.getByRole('log').waitFor();
    await expectAtTop(job);
  }

  // Among other cards it is folded, and cannot be answered so.
  await visit('/inbox');
  await button('Read all of it', openCard('Long plan')).waitFor();
  expect(await page.getByRole('group', { name: 'Answers' }).count()).toBe(0);
  await button('Read all of it', openCard('Long command')).click();
  await expectAtTop(command);
});

test('the Check tab has each round once, with its time and commit, and opens at the failure', async () => {
  const noise = (word) => sixty((number) => `echo ${word} ${number}`);
  const check = `#!/bin/sh\n${noise('before')}\nif [ -e bad ]; then echo 'FAIL the total'; fi\n${noise('after')}\n[ ! -e bad ]\n`;
  const project = await Project.create(box, { 'test.sh': check });
  await project.configure('check', './test.sh');
  const job = await box.reach(await project.run([{ write: 'bad', content: '' }]), 'failed');
  const rounds = await box.api.call('jobs.checks', { id: job.id });
  await visit(`/jobs/${job.id}/check`);
  await expectInSight(page.locator('mark', { hasText: 'FAIL the total' }));
  expect(rounds.length).toBeGreaterThan(1);
  expect(await page.locator('.round > summary').allTextContents()).toEqual(
    rounds
      .toReversed()
      .map(({ label, commit }) => expect.stringMatching(`^${label}.*\\d:\\d\\d.*${commit.slice(0, 8)}`)),
  );
  expect((await page.locator('main').textContent()).match(/FAIL the total/g)).toHaveLength(1);
  await button('Retry').waitFor();
  await expectSoundInBothThemes();
});

test('a check that is running shows its output as it comes', async () => {
  const [first, second] = [box.path(), box.path()];
  const check = `#!/bin/sh\n${shellWaitFor(first)}\necho halfway\n${shellWaitFor(second)}\n`;
  const project = await Project.create(box, { 'test.sh': check });
  await project.configure('check', './test.sh');
  await visit(`/jobs/${(await project.run([{ write: 'a.txt', content: '' }])).id}/check`);
  await page.getByText('It has printed nothing').waitFor();
  writeFileSync(first, '');
  await page.locator('.round pre', { hasText: 'halfway' }).waitFor();
  writeFileSync(second, '');
  await page.locator('.round', { hasText: 'Passed' }).waitFor();
});

test('with ten cards, the check-in is under 150 KB as it is sent', async () => {
  const project = await Project.create(box);
  const brief = project.message([{ fail: { cause: 'error', message: sixty((number) => `Line ${number} of why.`) } }]);
  const start = () => box.api.call('jobs.create', { folder: project.path, engine: 'demo', brief });
  await Promise.all(Array.from({ length: 10 }, async () => box.reach(await start(), 'failed')));
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Network.enable');
  await devTools.send('Network.setCacheDisabled', { cacheDisabled: true });
  await visit('/');
  await page.getByRole('heading', { name: 'Needs you 10' }).waitFor();
  await expectSoundInBothThemes();
  const sizes = await page.evaluate(() => performance.getEntries().map(({ transferSize = 0 }) => transferSize));
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(150_000);
  await devTools.detach();
});

test('settings are named in words, in their refusals too', async () => {
  await visit('/settings');
  await page.getByRole('textbox', { name: 'Agents at work' }).fill('2.5');
  await page.keyboard.press('Enter');
  await page.getByRole('form', { name: 'Agents at work' }).getByText('This must be a whole number.').waitFor();
  await expect.poll(() => page.locator('[aria-busy]').count()).toBe(0);
  expect((await page.locator('main').innerText()).match(/\b[a-z]+_[a-z_]+\b|expected \w+, received/g)).toBeNull();
});
