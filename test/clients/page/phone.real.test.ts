import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';
import { expectInSight } from './looks.ts';

const LONG_REPLY = { say: Array.from({ length: 60 }, (_, index) => `Line ${index}.`).join('\n\n') };
const FAILURE = { fail: { cause: 'error', message: 'It broke.' } };

const box = useSandbox();
let [browser, page, visit, faults] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
  ({ page, visit, faults } = await openPage(browser, box, SIZES.phone));
});
afterAll(async () => {
  await browser.close();
  expect(faults).toEqual([]);
});

const button = (name) => page.getByRole('button', { name, exact: true });
const cards = () => page.locator('.decision');

test('answered cards make way for the next one, and then for the transcript', async () => {
  const steps = [LONG_REPLY, { run: 'touch a' }, { run: 'touch b' }, { say: 'Going on.' }, { waitFor: box.path() }];
  await visit(`/jobs/${(await (await Project.create(box)).run(steps)).id}`);
  for (const command of ['touch a', 'touch b']) {
    await cards().getByText(command, { exact: true }).waitFor();
    expect(await cards().count()).toBe(1);
    await expectInSight(button('Allow'));
    // Playwright scrolls when it retries a click, which the page would take for a reader who has left the end.
    await button('Allow').click({ scroll: 'none' });
  }
  await expect.poll(() => cards().count()).toBe(0);
  await expectInSight(page.getByText('Going on.'));
});

test('a finger that keeps tapping where it answered never reaches the next card', async () => {
  const job = await (await Project.create(box)).run([LONG_REPLY, { run: 'touch a' }, { run: 'touch b' }]);
  const { page, visit } = await openPage(browser, box, SIZES.phone);
  await page.clock.install();
  await visit(`/jobs/${job.id}`);
  const allow = page.getByRole('button', { name: 'Allow', exact: true });
  await page.getByText('Asked: touch a').waitFor();
  await allow.click({ trial: true });
  const { x, y } = await allow.boundingBox();
  // The page's time passes only between taps, so a busy machine cannot stretch the gaps.
  await page.clock.pauseAt(Date.now() + 60_000);
  async function tap() {
    await page.touchscreen.tap(x + 20, y + 20);
    await page.clock.runFor(500);
  }
  await expect.poll(() => tap().then(() => page.getByText('Asked: touch b').count())).toBe(1);
  for (let taps = 0; taps < 10; taps++) await tap();
  expect((await box.decision(job)).body).toBe('touch b');
  await page.clock.resume();
  await page.locator('.decision.open', { hasText: 'touch b' }).waitFor();
  await page.context().close();
});

test("a job's title and state are in sight beside its merge decision, whose outcome stays", async () => {
  const project = await Project.create(box);
  const job = await project.run([LONG_REPLY, { write: 'a.txt', content: '' }, { say: 'Done.' }], ['--title', 'Add a']);
  await box.reach(job, 'review');
  await visit(`/jobs/${job.id}`);
  await expectInSight(cards().locator('.primary'));
  await expectInSight(page.getByRole('heading', { name: 'Add a' }));
  await expectInSight(page.locator('.badge.review'));
  await expectInSight(page.getByRole('link', { name: 'Diff', exact: true }));
  await cards().locator('.primary').click();
  await cards().getByText('Landed: merged into main').waitFor();
});

test('a job that fails while it is watched shows why, and Retry, as it does when opened', async () => {
  const gate = box.path();
  const job = await (await Project.create(box)).run([LONG_REPLY, { waitFor: gate }, FAILURE]);
  await visit(`/jobs/${job.id}`);
  await expectInSight(page.getByText('Line 59.'));
  writeFileSync(gate, '');
  for (const look of [() => box.reach(job, 'failed'), () => page.reload()]) {
    await look();
    await page.getByText('Line 59.').waitFor();
    await expectInSight(page.locator('.pinned .badge.failed'));
    await expectInSight(cards().getByRole('heading', { name: 'It broke.' }));
    await expectInSight(button('Retry'));
  }
});

test("a note's and an editor's buttons, and a form's refusal, are clear of the tab bar", async () => {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  const job = await box.reach(await project.run([LONG_REPLY], ['--plan']), 'waiting');
  await visit(`/inbox/${(await box.decision(job, 'plan')).id}`);
  for (const [opener, submit] of [
    ['Ask for changes', 'Ask for changes'],
    ['Edit', 'Approve this version'],
  ]) {
    await page.getByRole('button', { name: opener }).click();
    await button('Back').waitFor();
    await expectInSight(button(submit));
    await button('Back').click();
  }

  await visit(`/new?project=${project.path}`);
  await page.getByLabel('What should').fill('Anything');
  await page.getByText('More options').click();
  await page.getByLabel('Bake-off between').selectOption('easy');
  await button('Create the job').click();
  await expectInSight(page.getByRole('alert'));
});

test('a job that failed needs you, until it is discarded', async () => {
  const project = await Project.create(box);
  const job = await box.reach(await project.run([FAILURE], ['--title', 'Doomed']), 'failed');
  await visit('/');
  const row = page.getByRole('region', { name: 'Needs you' }).getByRole('link', { name: /Doomed.*It broke/ });
  await row.waitFor();
  expect(await page.getByText('Doomed').count()).toBe(1);
  await box.api.call('jobs.discard', { id: job.id });
  await row.waitFor({ state: 'detached' });
});

test('a plan is shown once: in its card, then in its editor, then in the transcript', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'Paint the **shed**.' }], ['--plan']);
  await box.decision(job, 'plan');
  await visit(`/jobs/${job.id}`);
  await page.getByRole('log').getByText('Plan first.').waitFor();
  const drawn = page.locator('strong:visible', { hasText: 'shed' });
  await expect.poll(() => drawn.count()).toBe(1);
  await button('Edit').click();
  await expect.poll(() => drawn.count()).toBe(0);
  await page.getByLabel('Your version').fill(project.message([{ waitFor: box.path() }]));
  await button('Approve this version').click();
  await page.getByRole('log').locator(drawn).waitFor();
});

test('a card warns of a conflict that came later, and after a merge has failed one button resolves it', async () => {
  const project = await Project.create(box);
  const job = await project.reviewed({ 'README.md': 'theirs\n' });
  await visit(`/jobs/${job.id}`);
  await project.commit({ 'README.md': 'mine\n' });
  await project.json(['radar']);
  await cards().getByText('It has come to conflict with main').waitFor();
  await cards().locator('.primary').click();
  await page.getByText('Will conflict with main').waitFor();
  await page
    .locator('.decision.open')
    .getByRole('button', { name: /resolve/i })
    .waitFor();
  expect(await page.getByRole('button', { name: /resolve/i }).count()).toBe(1);
});

test('a refusal does not send you to the shell for a list, and /help has only what works where it is typed', async () => {
  await visit('/jobs/nope');
  expect(await page.getByRole('alert').textContent()).toMatch(/^(?!.*muxcrew).*nope/s);
  await visit('/chat');
  await page.getByLabel('Ask about').fill('/help');
  await button('Start a chat').click();
  expect((await page.getByText('this list').textContent()).match(/^\/\w+/gm)).toEqual(['/task', '/help']);
});

test("nothing that a program gets on the page's port works afterwards, and the browser stays signed in", async () => {
  const own = await openPage(browser, box, SIZES.phone);
  const { origin, port } = new URL(own.link);
  const { challenge } = await (await fetch(`${origin}/api/challenge`, { method: 'POST' })).json();
  await box.json(['down', '--all']);
  const tokens = [];
  const impostor = createServer((request, response) => {
    tokens.push(request.headers.authorization?.replace('Bearer ', ''));
    response.writeHead(request.url === '/' ? 200 : 503, { 'content-type': 'text/html', connection: 'close' }).end();
  }).listen(port, '127.0.0.1');
  await once(impostor, 'listening');
  await own.visit('/');
  const loot = await own.page.evaluate(async (text) => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const store = (await done(indexedDB.open('keyval-store'))).transaction('keyval').objectStore('keyval');
    const { deviceId, key } = await done(store.get('device'));
    const signature = await crypto.subtle.sign({ name: 'ECDSA', hash: 'SHA-256' }, key, new TextEncoder().encode(text));
    return {
      stored: Object.values(localStorage),
      key: await crypto.subtle.exportKey('jwk', key).catch(() => 'refused'),
      signed: { deviceId, challenge: text, signature: btoa(String.fromCharCode(...new Uint8Array(signature))) },
    };
  }, challenge);
  impostor.closeAllConnections();
  await once(impostor.close(), 'close');
  await box.json(['up']);
  await box.api.call('devices.offer', { purpose: 'phone' });

  const statusOf = async (path, body, token) => {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` };
    return (await fetch(`${origin}/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) })).status;
  };
  expect([loot.key, loot.stored.length > 0, await statusOf('session', loot.signed)]).toEqual(['refused', true, 409]);
  for (const token of [...loot.stored, ...tokens]) expect(await statusOf('jobs/list', {}, token)).toBe(401);

  const update = await fetch(`${origin}/worker.js`, { headers: { 'service-worker': 'script' } });
  expect([update.status, update.headers.get('clear-site-data')]).toEqual([404, '"cache", "storage"']);

  const job = await (await Project.create(box)).run([], ['--backlog']);
  await own.visit(`/jobs/${job.id}`);
  await own.page.getByText(job.title).first().waitFor();
  await box.api.call('devices.revoke', { id: loot.signed.deviceId });
  await own.visit('/');
  await own.page.getByRole('button', { name: 'Sign in' }).waitFor();
  await own.page.close();
});
