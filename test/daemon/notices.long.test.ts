import { once } from 'node:events';
import { rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { PushService } from '../support/push-service.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
let [service, project] = [];
beforeAll(async () => {
  service = await PushService.start(box);
  Object.assign(box.env, service.env);
  await box.json(['down']);
  await box.json(['up']);
  project = await Project.create(box);
  await project.configure('engine', 'demo');
});
afterEach(async () => {
  expect(service.rejected).toEqual([]);
  for (const { id } of await box.api.call('devices.list', {})) await box.api.call('devices.revoke', { id });
  for (const { jobId } of (await box.api.call('inbox.list', {})).decisions)
    if (jobId) await project.json(['discard', jobId]);
});
afterAll(() => service.close());

const set = (key, value) => box.api.call('config.set', { key: `notices.${key}`, value: value && String(value) });
const asking = async (title, command = 'touch a.txt') =>
  box.decision(await project.run([{ run: command }, { waitFor: box.path() }], ['--title', title]));
const titlesOf = ({ messages }) => messages.map(({ title }) => title.split(' · ')[0]);

/** A paired device, which calls the API as the page does. */
async function pairDevice(name) {
  const { link, code } = await box.api.call('devices.offer', { purpose: 'web' });
  async function post(path, body, token) {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` };
    const response = await fetch(new URL(`/api/${path}`, link), {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.message);
    return answer;
  }
  const { token } = await post('pair', { code, name });
  const call = (path, body = {}) => post(path, body, token);
  const { deviceId: id, publicKey } = await call('push/status');
  return Object.assign(service.subscribe(publicKey), { id, call });
}

async function subscribed(name, when) {
  const device = await pairDevice(name);
  await device.call('push/subscribe', { ...device.json, when });
  return device;
}

/** ntfy and the webhook, on one server. */
async function listen() {
  const got = { ntfy: [], webhook: [] };
  const server = createServer(async (request, response) => {
    const [{ pathname, searchParams }, body] = [new URL(request.url, 'http://localhost'), await text(request)];
    if (pathname === '/ntfy') got.ntfy.push(`${searchParams.get('title').split(' · ')[0]}: ${body}`);
    else got.webhook.push(JSON.parse(body));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  for (const target of Object.keys(got)) await set(target, `http://127.0.0.1:${server.address().port}/${target}`);
  onTestFinished(async () => {
    for (const target of Object.keys(got)) await set(target, null);
    server.close();
  });
  return got;
}

test('people hear only of what is still open after the wait, once, and a program hears at once', async () => {
  await set('wait_seconds', 3600);
  const [got, patient, eager] = [await listen(), await subscribed('patient'), await subscribed('eager', 'now')];
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const answered = await asking('answered');
  const left = await asking(`left ${secret}`, 'git push origin private-branch');
  await eventually(() => got.webhook.length === 2 && eager.messages.length === 2);
  await project.json(['approve', answered.id]);

  // Other news does not queue behind a decision that waits.
  const prompt = project.message([{ say: 'A private report.' }]);
  await project.json(['routine', 'add', 'standup', '--kind', 'chat', '--cron', '0 0 29 2 *', '--prompt', prompt]);
  await project.json(['routine', 'run', 'standup']);
  await eventually(() => got.ntfy.length > 0 && patient.messages.length > 0);
  expect([got.ntfy, titlesOf(patient)]).toEqual([['standup: The routine has reported.'], ['standup']]);

  await box.json(['down']);
  await box.json(['up']);
  await set('wait_seconds', 1);
  await eventually(() => patient.messages.length === 2);
  expect(patient.messages[1]).toEqual({
    title: `left •••• · ${left.projectName}`,
    body: 'Run this command?',
    path: `/inbox/${left.id}`,
    tag: expect.any(String),
  });

  // Notices go out in order, so one about a later job shows that no other is on its way.
  await asking('last');
  await eventually(() => titlesOf(patient).includes('last') && got.ntfy.at(-1).startsWith('last'));
  expect([titlesOf(patient), titlesOf(eager), got.ntfy.length]).toEqual([
    ['standup', 'left ••••', 'last'],
    ['answered', 'left ••••', 'standup', 'last'],
    3,
  ]);
});

test('a failed job and a failed routine are told once each, under the kinds that a webhook knows', async () => {
  await set('wait_seconds', 3600);
  await set('ntfy_when', 'now');
  onTestFinished(() => set('ntfy_when', null));
  const got = await listen();
  const steps = [{ fail: { cause: 'error', message: 'A private cause.' } }];
  const job = await project.run(steps, ['--title', 'broken']);
  await eventually(() => got.webhook.length === 1);
  const prompt = project.message(steps);
  await project.json(['routine', 'add', 'nightly', '--kind', 'chat', '--cron', '0 0 29 2 *', '--prompt', prompt]);
  await project.json(['routine', 'run', 'nightly']);
  await eventually(() => got.webhook.length >= 2);

  // As after an upgrade: the job failed long ago, and only now gets its card.
  await box.query(`delete from decisions where job_id = '${job.id}'`);
  await box.query(`update jobs set moved_at = now() - interval '1 day' where id = '${job.id}'`);
  await box.json(['down']);
  await box.json(['up']);
  await eventually(async () => (await project.json(['show', job.id])).decisions.length === 1);

  await asking('last');
  await eventually(() => got.webhook.at(-1).title === 'last' && got.ntfy.at(-1).startsWith('last'));
  expect(got.webhook).toMatchObject([{ kind: 'failure', jobId: job.id }, { kind: 'routine' }, { kind: 'permission' }]);
  expect(got.ntfy).toEqual([
    'broken: The job has failed.',
    'nightly: The routine needs you.',
    'last: Run this command?',
  ]);
});

test('an outage of a push service only delays, and holds up no other device', async () => {
  const [cut, other] = [await subscribed('cut off', 'now'), await subscribed('other', 'now')];
  cut.status = 503;
  await asking('delayed');
  await eventually(() => other.messages.length === 1 && cut.tries > 1);
  expect((await box.muxcrew(['phone', 'ls'])).stdout).toMatch(/cut off.*now: .*503/);
  await box.killDaemon();
  cut.status = undefined;
  await box.json(['up']);
  await eventually(async () => (await box.json(['phone', 'ls'])).every(({ pushFault }) => pushFault === null));
  expect(titlesOf(cut)).toEqual(['delayed']);
});

test('a subscription goes with its device, at the word of its push service, by a command, and with lost keys', async () => {
  const [revoked, ended, off] = [await subscribed('revoked'), await subscribed('ended'), await subscribed('off')];
  const kept = await subscribed('kept');
  await box.json(['phone', 'revoke', revoked.id]);
  await box.json(['phone', 'push', off.id, 'off']);
  await box.json(['phone', 'push', kept.id, 'now']);
  ended.status = 410;
  expect((await box.muxcrew(['phone', 'notify'])).stderr).toContain('has ended');
  expect(await box.json(['phone', 'notify', kept.id])).toEqual(['push']);
  expect([revoked, ended, off, kept].map(({ tries }) => tries)).toEqual([0, 1, 0, 2]);
  const choices = async () => (await box.json(['phone', 'ls'])).map(({ push }) => push);
  expect(await choices()).toEqual(['off', 'off', 'now']);
  expect((await box.muxcrew(['phone', 'push', off.id, 'now'])).stderr).toContain('on that device');

  expect(statSync(box.home.pushKeys).mode & 0o777).toBe(0o600);
  rmSync(box.home.pushKeys);
  expect((await kept.call('push/status')).subscription).toBeNull();
});

test('only a push service is taken as an address, and its redirect is not followed', async () => {
  const device = await pairDevice('careless');
  const { endpoint, keys } = device.json;
  const own = new URL((await box.api.call('daemon.status', {})).url);
  for (const [wrong, fault] of [
    [{ endpoint: endpoint.replace('https', 'http') }, 'starts with https://'],
    [{ endpoint: endpoint.replace('//', '//me:word@') }, 'no user or password'],
    [{ endpoint: 'nonsense' }, 'starts with https://'],
    [{ endpoint: `https://${own.host}/` }, 'not a push service'],
    [{ keys: { ...keys, auth: 'AAAA' } }, '16 bytes'],
    [{ keys: { ...keys, p256dh: Buffer.alloc(65, 4).toString('base64url') } }, 'P-256'],
  ])
    await expect(device.call('push/subscribe', { endpoint, keys, ...wrong })).rejects.toThrow(fault);
  await expect(box.api.call('push.subscribe', device.json)).rejects.toThrow('Only a paired device');

  const target = service.subscribe(device.serverKey);
  await device.call('push/subscribe', device.json);
  Object.assign(device, { status: 307, headers: { location: target.json.endpoint } });
  expect([(await box.muxcrew(['phone', 'notify'])).stderr, target.tries]).toEqual([expect.stringContaining('307'), 0]);
});
