import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isDisconnected, openStream, post, routeOf } from '../../src/core/api/transport.ts';
import { operations } from '../../src/daemon/operations.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const as = (token) => ({ socket: box.home.apiSocket, token });
const person = () => as(readFileSync(box.home.token, 'utf8'));

test("no token and a run's token are refused on every person's route and on the stream", async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  const { id } = await box.decision(job);
  const { token } = JSON.parse(readFileSync(join(box.home.runs, job.runs[0].id, 'ticket.json'), 'utf8')).api;
  for (const [address, code] of [
    [as(''), 'unauthorized'],
    [as('guess'), 'unauthorized'],
    [as(token), 'forbidden'],
  ]) {
    const isForRuns = (name) => name === 'runs.environment' || (code === 'forbidden' && name.startsWith('tools.'));
    for (const name of Object.keys(operations).filter((one) => !isForRuns(one))) {
      await expect(post(address, name, { id, role: 'approve' })).rejects.toMatchObject({ code });
    }
    for (const path of ['/api/events', '/api/openapi.json'])
      await expect(openStream(address, path)).rejects.toMatchObject({ code });
  }
  expect((await box.decision(job)).id).toBe(id);
  expect(await post(as(token), 'runs.environment', {})).toMatchObject({ HOME: box.env.HOME });
  await expect(post(person(), 'runs.environment', {})).rejects.toMatchObject({ code: 'forbidden' });
  await project.json(['cancel', job.id]);
  await expect(post(as(token), 'runs.environment', {})).rejects.toMatchObject({ code: 'unauthorized' });
});

test('answers have the shape that their operations declare, and OpenAPI lists every route', async () => {
  const project = await Project.create(box);
  const { id, decisions } = await project.reviewed({ 'a.txt': 'a' }, ['--check', 'true']);
  const calls = {
    'jobs.get': { id },
    'jobs.list': {},
    'jobs.diff': { id },
    'inbox.list': {},
    'spend.report': {},
    'projects.list': {},
    'decisions.get': { id: decisions[0].id },
  };
  for (const [name, input] of Object.entries(calls)) {
    const answer = await box.api.call(name, input);
    expect(operations[name].output.parse(answer)).toEqual(answer);
  }
  const { paths } = JSON.parse(Buffer.concat(await (await openStream(person(), '/api/openapi.json')).toArray()));
  const served = [...Object.keys(operations), 'daemon.backup', 'daemon.replace', 'jobs.environment', 'events'].map(
    routeOf,
  );
  expect(Object.keys(paths).sort()).toEqual(served.sort());
  await expect(box.api.call('jobs.get', { id, extra: 1 })).rejects.toMatchObject({ code: 'invalid' });
});

test('a subscriber sees every event once and in order while many jobs write, across a restart', async () => {
  const project = await Project.create(box);
  const stop = new AbortController();
  const seen = [];
  const following = (async () => {
    for await (const batch of box.api.events({ after: 0, signal: stop.signal }))
      seen.push(...batch.map(({ seq }) => seq));
  })().catch(() => {});
  const chatter = Array.from({ length: 40 }, () => [{ say: 'word' }, { pauseMs: 10 }]).flat();
  const jobs = await Promise.all([1, 2, 3, 4].map(() => project.run(chatter)));
  await box.event(jobs[0], 'session');
  await box.killDaemon();
  await box.json(['up']);
  for (const job of jobs) await box.reach(job, 'done').then(() => box.event(job, 'job.cleaned'));
  const stored = (await box.query('select seq::int from events order by seq')).map(({ seq }) => seq);
  await expect.poll(() => seen).toEqual(stored);
  stop.abort();
  await following;
});

test('a client that stops reading holds up neither others nor more than a little of the log', async () => {
  const { id } = await (await Project.create(box)).run([], ['--backlog']);
  await box.query(
    `insert into events (job_id, type, json) select '${id}', 'notice', '{"type":"notice","text":"' || repeat('x', 200) || '"}' from generate_series(1, 200000)`,
  );
  const stalled = await openStream(person(), `/api/events?after=0&jobId=${id}&follow=false`);
  const { length } = await box.events({ id });
  // Had the daemon read ahead for the stalled client, it would have these rows in memory and still send them.
  await box.query(`delete from events where job_id = '${id}'`);
  const late = Buffer.concat(await stalled.toArray())
    .toString()
    .split('\n\n').length;
  expect([length, late < 10_000]).toEqual([200_001, true]);
});

test('a refusal is heard though the request is long, and half an answer is a lost connection', async () => {
  await box.json(['up']);
  const long = { brief: 'x'.repeat(5e5) };
  for (let round = 0; round < 30; round++)
    await expect(post(as('guess'), 'jobs.create', long)).rejects.toMatchObject({ code: 'unauthorized' });

  for (const part of ['', 'HTTP/1.1 200 OK\r\ncontent-le', 'HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\n12']) {
    const socket = box.path();
    const dying = createServer((client) => client.once('data', () => client.end(part))).listen(socket);
    onTestFinished(() => void dying.close());
    await expect(post({ socket, token: '' }, 'jobs.list', {})).rejects.toSatisfy(isDisconnected);
  }
});
