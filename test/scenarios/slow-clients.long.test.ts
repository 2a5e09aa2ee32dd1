import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { createInterface } from 'node:readline';
import { drizzle } from 'drizzle-orm/postgres-js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { streamEvents } from '../../src/core/api/event-stream.ts';
import { connect } from '../../src/system/db/open.ts';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
// 60 MB: several times what the buffers of a socket hold.
const COUNT = 6000;
const NOTICE = JSON.stringify({ type: 'notice', level: 'info', text: 'x'.repeat(10_000) });

const newJob = async () => (await Project.create(box)).run([], ['--backlog']);
const flood = ({ id }) =>
  box.query(
    `insert into events (job_id, type, json) select '${id}', 'notice', '${NOTICE}' from generate_series(1, ${COUNT})`,
  );

async function openStream({ id }, where) {
  const headers = { authorization: `Bearer ${readFileSync(box.home.token, 'utf8').trim()}` };
  const [response] = await once(get({ ...where, path: `/api/events?after=0&jobId=${id}`, headers }), 'response');
  onTestFinished(() => response.destroy());
  return response;
}

const CLIENTS = {
  'the socket': (job) => openStream(job, { socketPath: box.home.apiSocket }),
  async "the page's address"(job) {
    const { hostname, port } = new URL((await box.api.call('daemon.status', {})).url);
    return openStream(job, { hostname, port });
  },
  async 'log -f'({ id }) {
    const following = box.muxcrew(['log', id, '-f', '--json'], { buffer: false });
    onTestFinished(() => following.kill());
    await once(following.stdout, 'readable');
    return following.stdout;
  },
};

test.for(Object.keys(CLIENTS))(
  'the daemon holds no backlog for a live follower on %s that stops reading',
  async (client) => {
    const job = await newJob();
    const stalled = await CLIENTS[client](job);
    await flood(job);
    await box.api.call('jobs.edit', { id: job.id, title: 'This wakes the followers' });
    for (const _ of ['once', 'and again, which gives the other the time to read ahead'])
      expect((await box.events(job)).length).toBeGreaterThan(COUNT);
    // What the client still gets of these afterwards was held in memory.
    await box.query(`delete from events where type = 'notice'`);
    await box.json(['cancel', job.id]);

    let held = 0;
    for await (const line of createInterface(stalled)) {
      if (line.includes('"notice"')) held++;
      if (line.includes('"cancelled"')) break;
    }
    expect(held).toBeGreaterThan(0);
    expect(held).toBeLessThan(COUNT / 3);
  },
);

test('no pulse piles up behind a page that the client has not taken', async () => {
  const job = await newJob();
  await flood(job);
  const sql = connect(box.home, undefined, { max: 1 });
  const server = createServer().listen(box.path('socket'));
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => Promise.all([vi.useRealTimers(), server.close(), sql.end()]));
  const opening = openStream(job, { socketPath: server.address() });
  const [, response] = await once(server, 'request');
  const store = { db: drizzle(sql, { casing: 'snake_case' }), listen: () => () => {} };
  void streamEvents(store, { after: 0, jobId: job.id, follow: true }, response, {});
  await opening;
  await eventually(() => response.writableNeedDrain);
  const held = response.writableLength;
  vi.advanceTimersByTime(3_600_000);
  expect(response.writableLength).toBe(held);
});
