import { once } from 'node:events';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { filesOf } from '../../../src/core/runs/folder.ts';
import { Project } from '../../support/project.ts';
import { eventually } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

/** Not fetch, which lets no caller set Host. */
async function send(path, { token, body, ...headers } = {}) {
  const { url } = await box.api.call('daemon.status', {});
  const all = {
    ...headers,
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body && { 'content-type': 'application/json' }),
  };
  const [response] = await once(
    request(url + path, { method: body ? 'POST' : 'GET', headers: all }).end(JSON.stringify(body)),
    'response',
  );
  return response;
}

async function pair(name = 'A phone') {
  const { code } = await box.json(['phone']);
  return { code, ...JSON.parse(await text(await send('/api/pair', { body: { code, name } }))) };
}

test("no token, a revoked one, a run's, a foreign Host and a foreign Origin are refused, and change nothing", async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  const { id } = await box.decision(job);
  const [{ token }, revoked] = [await pair('A browser'), await pair('A lost phone')];
  await box.json(['phone', 'rename', (await box.json(['phone', 'ls']))[0].id, 'A phone']);
  const stream = await send('/api/events', { token: revoked.token });
  const closed = new Promise((resolve) => stream.on('error', resolve).resume());
  await box.json(['phone', 'revoke', (await box.json(['phone', 'ls'])).at(-1).id]);
  await closed;

  const ofRun = JSON.parse(readFileSync(filesOf(box.home, job.runs[0].id).ticket, 'utf8')).api.token;
  for (const [headers, status] of [
    [{}, 401],
    [{ token: revoked.token }, 401],
    [{ token: ofRun }, 401],
    [{ token, host: 'example.com' }, 403],
    [{ token, origin: 'https://example.com' }, 403],
    [{ token, origin: 'http://127.0.0.1:1' }, 403],
    [{ token, origin: 'null' }, 403],
  ]) {
    const responses = await Promise.all([
      send('/api/events', headers),
      send('/api/openapi.json', headers),
      send('/api/decisions/answer', { ...headers, body: { id, role: 'approve' } }),
    ]);
    expect(responses.map((response) => response.resume().statusCode)).toEqual([status, status, status]);
  }
  expect((await send('/', { host: 'example.com' })).statusCode).toBe(403);
  expect((await send('/api/devices/offer', { token, body: { purpose: 'phone' } })).statusCode).toBe(403);
  expect((await box.api.call('decisions.get', { id })).state).toBe('open');
  expect(
    JSON.parse(
      await text(
        await send('/api/decisions/answer', { token, 'x-muxcrew-name': btoa('Other'), body: { id, role: 'approve' } }),
      ),
    ),
  ).toMatchObject({ answeredBy: 'A phone', answeredVia: 'page' });
  expect(JSON.stringify(await box.query('select * from devices'))).not.toContain(token);
});

test('the page is on loopback under a strict policy, and a published address is known as its own', async () => {
  const { url } = await box.json(['status']);
  const { headers, statusCode } = await send('/jobs/any/diff');
  expect([url, statusCode, headers['content-security-policy']]).toEqual([
    expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
    200,
    expect.stringMatching(/^default-src 'none';(?!.*unsafe).*frame-ancestors 'none'/),
  ]);
  await box.json(['config', 'set', 'web.url', 'https://crew.example.com']);
  expect((await send('/', { host: 'crew.example.com', origin: 'https://crew.example.com' })).statusCode).toBe(200);
  expect((await box.muxcrew(['phone'])).stdout).toMatch(/█[\s\S]*https:\/\/crew\.example\.com\/#pair=\w{10}/);
  await box.killDaemon();
  expect((await box.json(['up'])).url).toBe(url);
});

async function squat(url) {
  const server = createServer();
  await once(server.listen(Number(new URL(url).port), '127.0.0.1'), 'listening');
  return server;
}

const statusWith = async (token) => (await send('/api/jobs/list', { token, body: {}, connection: 'close' })).statusCode;

test.for([
  ['is stopped', () => box.json(['down'])],
  ['is killed', () => box.killDaemon()],
])("no other program can take a paired device's port when the daemon %s", async ([, end]) => {
  const { url } = await box.json(['up']);
  const { token } = await pair();
  // By its answer the daemon has told the keeper.
  await box.api.call('devices.offer', { purpose: 'phone' });
  await end();
  await expect.poll(() => fetch(url).then((response) => response.text())).toContain('muxcrew up');
  await expect(squat(url)).rejects.toThrow('EADDRINUSE');
  expect([(await box.json(['up'])).url, await statusWith(token)]).toEqual([url, 200]);
});

test('the port stays held if the page cannot listen', async () => {
  const { url } = await box.json(['up']);
  await pair();
  await box.api.call('devices.offer', { purpose: 'phone' });
  await box.json(['config', 'set', 'web.host', '192.0.2.1']);
  expect((await box.json(['status'])).url).toBe(null);
  await expect(squat(url)).rejects.toThrow('EADDRINUSE');
  await box.json(['config', 'unset', 'web.host']);
  expect((await box.json(['status'])).url).toBe(url);
});

test('a database that fails is no fault of the port, which stays held', async () => {
  const { url } = await box.json(['up']);
  await box.query('delete from devices');
  await box.json(['down']);
  await box.json(['up']);
  await box.query('alter table devices rename to away');
  const status = await box.json(['status']).finally(() => box.query('alter table away rename to devices'));
  expect(status.url).toBe(url);
  await box.killDaemon();
  await expect.poll(() => fetch(url).then((response) => response.text())).toContain('muxcrew up');
  await box.json(['up']);
});

test('a port that is found taken signs the devices out, and the page goes back to it afterwards', async () => {
  const { url } = await box.json(['up']);
  const { token } = await pair();
  await box.json(['down', '--all']);
  const squatter = await squat(url);
  expect((await box.json(['web'])).warning).toContain(`Port ${new URL(url).port} was taken`);
  await once(squatter.close(), 'close');
  await box.json(['down']);
  expect([(await box.json(['up'])).url, await statusWith(token)]).toEqual([url, 401]);
});

test('a file is saved as it was written, unless it has changed or lies elsewhere', async () => {
  const project = await Project.create(box, { 'a.txt': '\ufeffone\r\n', 'b.bin': '\0' });
  await project.json(['project', 'add']);
  symlinkSync(box.home.root, `${project.path}/out`);
  const file = (path) => ({ folder: project.path, path });
  const { text, digest } = await box.api.call('files.read', file('a.txt'));
  await box.api.call('files.write', { ...file('a.txt'), text: `${text}two\r\n`, digest });
  await expect(box.api.call('files.write', { ...file('a.txt'), text: 'late', digest })).rejects.toThrow(
    'has changed since',
  );
  expect(project.read('a.txt')).toBe('\ufeffone\r\ntwo\r\n');
  for (const path of ['out/token', '../home/token', box.home.token, '.git/config']) {
    await expect(box.api.call('files.read', file(path))).rejects.toThrow('leads out');
    await expect(box.api.call('files.write', { ...file(path), text: '', digest })).rejects.toThrow('leads out');
  }
  const job = await project.reviewed({ 'c.txt': 'c' });
  symlinkSync(box.home.token, `${job.worktree}/token`);
  expect((await box.api.call('files.read', { job: job.id, path: 'c.txt' })).text).toBe('c');
  await expect(box.api.call('files.read', { job: job.id, path: 'token' })).rejects.toThrow('leads out');
  await expect(box.api.call('files.read', file('b.bin'))).rejects.toThrow('not text');
  await expect(box.api.call('files.read', { folder: box.home.root, path: 'token' })).rejects.toThrow('no project');
});

test('ntfy and a webhook get a link to each decision, after an outage too', async () => {
  const got = [];
  let isDown = true;
  const server = createServer(async (incoming, response) => {
    if (!isDown)
      got.push({
        url: new URL(incoming.url, 'http://localhost'),
        body: await text(incoming),
        login: incoming.headers.authorization,
      });
    response.writeHead(isDown ? 503 : 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  for (const target of ['ntfy', 'webhook'])
    await box.json([
      'config',
      'set',
      `notices.${target}`,
      `http://me:p%40ss@127.0.0.1:${server.address().port}/${target}`,
    ]);
  await box.json(['config', 'set', 'notices.ntfy_when', 'now']);
  expect((await box.muxcrew(['phone', 'notify'])).stderr).toContain('answered 503');

  // A preview that fails has no notice, and must hold up no other. Nor does it take comments.
  const project = await Project.create(box);
  await project.configure('dev', 'false');
  const job = await project.run(
    [{ waitFor: join(project.path, 'go') }, { run: 'touch private' }],
    ['--title', 'Ärger & more'],
  );
  await box.event(job, 'session');
  const { preview } = await box.api.call('previews.start', { id: job.id });
  await box.reach(preview, 'failed');
  await expect(box.api.call('jobs.comment', { id: preview.id, text: 'Hello' })).rejects.toThrow('has no agent');
  expect((await box.json(['show', preview.id])).comments).toEqual([]);
  project.write({ go: '' });
  const { id, projectName } = await box.decision(job);
  await box.killDaemon();
  isDown = false;
  await box.json(['up']);
  await eventually(() => got.length === 2);
  const [ntfy, webhook] = got.sort((a, b) => a.url.pathname.localeCompare(b.url.pathname));
  const url = expect.stringMatching(new RegExp(`^https?://.*/inbox/${id}$`));
  expect([Object.fromEntries(ntfy.url.searchParams), ntfy.body]).toEqual([
    { title: `Ärger & more · ${projectName}`, click: url },
    'Run this command?',
  ]);
  expect(webhook.login).toBe(`Basic ${btoa('me:p@ss')}`);
  expect(JSON.parse(webhook.body)).toEqual({
    id: expect.any(String),
    kind: 'permission',
    title: 'Ärger & more',
    project: projectName,
    jobId: job.id,
    message: 'Run this command?',
    url,
  });
});

test('a code works once, guesses are limited, and so is the size of a request', async () => {
  const { code } = await pair();
  const attempt = async (body) => (await send('/api/pair', { body: { name: 'x', ...body } })).resume().statusCode;
  expect([await attempt({ code }), await attempt({ code: 'x'.repeat(2000) })]).toEqual([401, 413]);
  const fresh = await box.json(['phone']);
  for (const _ of Array(5)) await attempt({ code: 'guess' });
  expect(await attempt({ code: fresh.code })).toBe(401);
  await attempt({ code });
  expect(await attempt({ code })).toBe(429);
});

test.for(['', '\n', 'ab', '\0'.repeat(43)])(
  'a token file that holds %j lets nobody in, and is made anew',
  async (content) => {
    for (const isRunning of [false, true]) {
      if (!isRunning) await box.json(['down']);
      writeFileSync(box.home.token, content);
      if (!isRunning) await box.json(['up']);
      else await box.muxcrew(['ls']);
      for (const token of [undefined, 'ab'])
        expect((await send('/api/openapi.json', { token })).resume().statusCode).toBe(401);
      expect([readFileSync(box.home.token, 'utf8'), (await box.muxcrew(['ls'])).exitCode]).toEqual([
        expect.stringMatching(/^[\w-]{43}$/),
        0,
      ]);
    }
  },
);
