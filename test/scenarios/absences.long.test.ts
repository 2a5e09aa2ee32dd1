import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { useSandboxWithClock } from '../support/use-clock.ts';

const { box, setClock, startDaemon } = useSandboxWithClock('UTC');

test('a job that is cancelled while it waits for a limit to reset is not resumed after a restart', async () => {
  const project = await Project.create(box);
  setClock('2026-06-01T10:00Z');
  const resetsAt = '2026-06-01T10:01:00.000Z';
  const limited = await project.run([{ fail: { cause: 'rate_limit', message: 'Slow down.', resetsAt } }]);
  await box.event(limited, 'run.held');
  const next = await project.run([{ say: 'Hello.' }]);
  await box.killDaemon();
  await startDaemon();
  await project.json(['cancel', limited.id]);
  setClock(resetsAt);
  await box.reach(next, 'done');
  await box.reach(limited, 'cancelled');
  expect((await box.events(limited)).filter(({ type }) => type === 'agent.started')).toHaveLength(1);
});

test('an agent that finishes while the daemon is dead brings one notice, however often the daemon starts', async () => {
  const titles = [];
  const server = createServer(async (request, response) => {
    titles.push((await json(request)).title);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  await box.json(['config', 'set', 'notices.webhook', `http://127.0.0.1:${server.address().port}`]);
  const project = await Project.create(box);
  const gate = box.path();
  const job = await project.run(
    [{ say: 'Begun.' }, { waitFor: gate }, { write: 'a.txt', content: 'a' }],
    ['--title', 'alone'],
  );
  await box.event(job, 'message');
  await box.killDaemon();
  writeFileSync(gate, '');
  await eventually(() => box.journalOf(job.runs[0]).includes('runner.ended'));

  // Notices go out in order, so one about a later job shows that no other is on its way.
  for (const title of ['second', 'third']) {
    await startDaemon();
    await box.reach(job, 'review');
    await project.run([{ run: 'touch b.txt' }], ['--title', title]);
    await eventually(() => titles.includes(title));
    await box.json(['down']);
  }
  expect(titles).toEqual(['alone', 'second', 'third']);
});
