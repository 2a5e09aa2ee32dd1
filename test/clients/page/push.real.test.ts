import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { PushService } from '../../support/push-service.ts';
import { eventually } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
let [browser, service] = [];
beforeAll(async () => {
  service = await PushService.start(box);
  Object.assign(box.env, service.env);
  await box.json(['down']);
  await box.json(['up']);
  browser = await launchBrowser(box);
});
afterAll(() => Promise.all([browser.close(), service.close()]));

/** Chromium subscribes only at Google's service, so that one call goes to the stand-in. */
async function subscribeAtStandIn(page) {
  const made = [];
  await page.exposeFunction('subscribeAtStandIn', (key) => made[made.push(service.subscribe(key)) - 1].json);
  await page.addInitScript(() => {
    const stored = () => {
      const json = JSON.parse(sessionStorage.getItem('subscription'));
      return (
        json && { ...json, toJSON: () => json, unsubscribe: async () => sessionStorage.removeItem('subscription') }
      );
    };
    PushManager.prototype.getSubscription = async () => stored();
    PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
      sessionStorage.setItem('subscription', JSON.stringify(await window.subscribeAtStandIn(applicationServerKey)));
      return stored();
    };
  });
  return made;
}

test('a phone turns notifications on, gets one for a decision however often it is sent, and a tap opens the card', async () => {
  const { page, visit, faults, link } = await openPage(browser, box, {
    ...SIZES.phone,
    permissions: ['notifications'],
  });
  const made = await subscribeAtStandIn(page);
  const devtools = await page.context().newCDPSession(page);
  let registrationId = null;
  devtools.on('ServiceWorker.workerRegistrationUpdated', ({ registrations }) => {
    registrationId ??= registrations[0]?.registrationId;
  });
  await devtools.send('ServiceWorker.enable');

  await visit('/settings');
  await page.getByRole('button', { name: 'Turn on notifications' }).click();
  const choice = page.getByLabel('When to notify');
  expect(await choice.textContent()).toContain('After 60 seconds with no answer');
  await choice.selectOption('At once');
  await expect.poll(async () => (await box.api.call('devices.list', {}))[0].push).toBe('now');
  await page.getByRole('button', { name: 'Send a test notification' }).click();
  const [{ messages }] = made;
  await eventually(() => messages.length === 1);

  const project = await Project.create(box);
  const decision = await box.decision(await project.run([{ run: 'touch tapped.txt' }], ['--title', 'Tidy up']));
  await eventually(() => messages.length === 2);
  const [worker] = page.context().serviceWorkers();
  const { origin } = new URL(link);
  const shown = () =>
    worker.evaluate(async () =>
      (await self.registration.getNotifications()).map(({ title, body }) => `${title}: ${body}`).sort(),
    );
  // Chromium forgets a notification if the list is asked for while it is being shown.
  await worker.evaluate(() => {
    const show = self.registration.showNotification.bind(self.registration);
    self.shownCount = 0;
    self.registration.showNotification = (...all) => show(...all).then(() => self.shownCount++);
  });
  for (const [index, data] of [JSON.stringify(messages[1]), JSON.stringify(messages[1]), 'no JSON'].entries()) {
    await devtools.send('ServiceWorker.deliverPushMessage', { origin, registrationId, data });
    await expect.poll(() => worker.evaluate(() => self.shownCount)).toBe(index + 1);
  }
  await expect
    .poll(shown)
    .toEqual([`Tidy up · ${decision.projectName}: Run this command?`, 'muxcrew: Something needs you.']);

  // No tool can tap a notification of the system's, so the worker is given the event.
  await worker.evaluate(async (tag) => {
    const [notification] = await self.registration.getNotifications({ tag });
    const event = new self.NotificationEvent('notificationclick', { notification });
    event.waitUntil = (work) => work.catch(() => {});
    self.dispatchEvent(event);
  }, messages[1].tag);
  await page.waitForURL(`${origin}/inbox/${decision.id}`);
  await page.getByText('touch tapped.txt').first().waitFor();
  await expect.poll(shown).toHaveLength(1);

  // The page's own worker is not taken for a stranger's, which would sign the device out.
  await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await visit('/settings');
  await page.getByRole('button', { name: 'Turn off' }).click();
  await page.getByRole('button', { name: 'Turn on notifications' }).waitFor();
  expect([(await box.api.call('devices.list', {}))[0].push, faults, service.rejected]).toEqual(['off', [], []]);
});

test("a worker that another program left at the page's own address is replaced, and its tab loaded afresh", async () => {
  const { page, visit, link } = await openPage(browser, box, SIZES.phone);
  await box.json(['down', '--all']);
  const script = `onfetch = (event) => event.respondWith(new Response('Not muxcrew'))`;
  const other = createServer(({ url }, response) => {
    const isWorker = url === '/service-worker.js';
    response.writeHead(200, { 'content-type': `text/${isWorker ? 'javascript' : 'html'}`, connection: 'close' });
    response.end(isWorker ? script : '');
  }).listen(new URL(link).port, '127.0.0.1');
  await once(other, 'listening');
  await visit('/');
  await page.evaluate(async () => {
    await navigator.serviceWorker.register('/service-worker.js');
    await navigator.serviceWorker.ready;
  });
  await visit('/');
  await page.getByText('Not muxcrew').waitFor();
  other.closeAllConnections();
  await once(other.close(), 'close');
  await box.json(['up']);
  await box.api.call('daemon.status', {});

  await visit('/settings').catch(() => {});
  await page.getByRole('heading', { name: 'Settings' }).waitFor();
});

test.for([
  ['plain HTTP', {}, () => Object.defineProperty(window, 'isSecureContext', { value: false }), 'only over HTTPS'],
  ['a tab on an iPhone', { userAgent: 'iPhone' }, () => delete window.PushManager, 'Add to Home Screen'],
  ['a permission that was denied', { permissions: [] }, undefined, 'blocked for this page'],
])('with %s, it says why there are none', async ([, options, change, words]) => {
  const { page, visit } = await openPage(browser, box, { ...SIZES.phone, ...options });
  if (change) await page.addInitScript(change);
  await visit('/settings');
  await page.getByText(words).waitFor();
  expect(await page.getByRole('button', { name: 'Turn on notifications' }).count()).toBe(0);
});
