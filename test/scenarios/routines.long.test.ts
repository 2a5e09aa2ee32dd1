import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { eventually } from '../support/sandbox.ts';
import { toolsOf } from '../support/tools.ts';
import { useSandboxWithClock } from '../support/use-clock.ts';

const { box, setClock, startDaemon } = useSandboxWithClock('Europe/Berlin');
const NEVER_SOON = '0 0 29 2 *';

async function routineIn(kind, prompt, flags = [], project) {
  project ??= await Project.create(box);
  await project.configure('engine', 'demo');
  const name = `${kind}-${box.path().split('-').at(-1)}`;
  const text = Array.isArray(prompt) ? project.message(prompt) : prompt;
  const added = await project.json([
    'routine',
    'add',
    name,
    '--kind',
    kind,
    '--cron',
    NEVER_SOON,
    '--prompt',
    text,
    ...flags,
  ]);
  const which = { folder: project.path, name };
  onTestFinished(() => box.api.call('routines.remove', which));
  const history = () => box.api.call('routines.history', which);
  return {
    ...{ project, name, added, history },
    run: () => box.api.call('routines.run', which),
    settled: (count) =>
      eventually(async () => {
        const firings = await history();
        return (
          firings.length >= count &&
          firings.every(({ outcome }) => /done|skipped|failed|review/.test(outcome)) &&
          firings
        );
      }),
  };
}

test('a bad schedule is refused when it is saved, and a good one tells its next run in its zone', async () => {
  setClock('2031-03-28T12:00:00Z');
  const { project, name, added } = await routineIn('chat', [], ['--cron', '30 9 * * 1', '--zone', 'America/New_York']);
  expect(added.nextAt).toBe('2031-03-31T13:30:00.000Z');
  const refusal = async (...flags) => (await project.muxcrew(['routine', 'edit', name, ...flags])).stderr;
  for (const cron of ['* * * *', '0 0 9 * * 1', '61 * * * *', '0 0 31 2 *', '09:30', ''])
    expect(await refusal('--cron', cron)).toContain('is no schedule');
  expect(await refusal('--zone', 'Mars/Base')).toContain('no time zone');
  expect((await project.muxcrew(['routine', 'ls'])).stdout).toContain('Mon 31 Mar 09:30');
  expect((await project.json(['routine', 'pause', name])).nextAt).toBeNull();
});

test.for(['before', 'after'])('it fires once though the daemon is killed just %s it is due', async (when) => {
  setClock('2031-01-01T07:59:00Z');
  const { project, history, settled } = await routineIn(
    'task',
    [{ write: 'a.txt', content: '' }],
    ['--cron', '0 9 * * *'],
  );
  if (when === 'before') await box.killDaemon();
  setClock('2031-01-01T08:00:01Z');
  if (when === 'after') {
    await settled(1);
    await box.killDaemon();
    // As a crash between filing the job and noting that would leave it.
    await box.query("update firings set state = 'due', job_id = null");
  }
  await startDaemon();
  expect(await settled(1)).toMatchObject([{ cause: 'schedule', dueAt: '2031-01-01T08:00:00.000Z', outcome: 'review' }]);
  expect([await project.json(['ls']), await history()]).toMatchObject([[{ state: 'review' }], [{}]]);
});

test('after ten hours of sleep there is one skip or one catch-up, and the next run is on time', async () => {
  setClock('2031-01-01T00:30:00Z');
  const skipping = await routineIn('chat', [{ say: 'Hello.' }], ['--cron', '0 * * * *']);
  const catching = await routineIn('chat', [{ say: 'Hello.' }], ['--cron', '0 * * * *', '--catch-up']);
  setClock('2031-01-01T10:30:00Z');
  expect(await skipping.settled(1)).toMatchObject([{ outcome: 'skipped', reason: expect.stringContaining('missed') }]);
  expect(await catching.settled(1)).toMatchObject([{ cause: 'catch-up', report: 'Hello.' }]);
  setClock('2031-01-01T11:00:00Z');
  const [second, first] = await catching.settled(2);
  expect(second).toMatchObject({
    cause: 'schedule',
    dueAt: '2031-01-01T11:00:00.000Z',
    jobId: first.jobId,
    report: 'Hello.',
  });
  expect(await skipping.settled(2)).toHaveLength(2);
});

test('after a short absence the latest time fires, and the earlier ones are one skip', async () => {
  setClock('2031-01-01T00:00:30Z');
  const { settled } = await routineIn('chat', [{ say: 'Hello.' }], ['--cron', '* * * * *']);
  setClock('2031-01-01T00:03:30Z');
  expect(await settled(2)).toMatchObject([
    { dueAt: '2031-01-01T00:03:00.000Z', outcome: 'done' },
    { dueAt: '2031-01-01T00:01:00.000Z', outcome: 'skipped' },
  ]);
});

test('a run that would ask is refused with the reason, or waits for as long as it may', async () => {
  const strict = await routineIn('task', [{ run: 'touch a.txt' }]);
  await strict.run();
  expect((await strict.settled(1))[0].refusals).toEqual([expect.stringContaining('unattended')]);

  const patient = await routineIn('task', [{ run: 'touch a.txt' }], ['--ask-minutes', '60']);
  const { jobId } = await patient.run();
  await box.decision({ id: jobId });
  expect((await patient.run()).reason).toMatch(/its last run is waiting: permission/);

  const hasty = await routineIn('task', [{ run: 'touch a.txt' }], ['--ask-minutes', '0.01']);
  await hasty.run();
  expect((await hasty.settled(1))[0].refusals).toEqual(['Refused: nobody answered in time. (Run touch a.txt)']);
});

test('a watch starts an agent only when the text of its page has changed', async () => {
  let page = '<p>Price: 5</p><script>1</script>';
  const server = createServer((_, response) =>
    response.writeHead(page ? 200 : 503, { 'content-type': 'text/html' }).end(page),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  box.script('the price', [{ say: 'It rose.' }]);
  const { run, settled } = await routineIn(
    'watch',
    `Tell me about the price at http://127.0.0.1:${server.address().port}/.`,
  );
  expect(await run()).toMatchObject({ jobId: null, reason: expect.stringContaining('first look') });
  page = '<p>Price: 5</p><script>2</script>';
  expect(await run()).toMatchObject({ jobId: null, reason: 'the page has not changed' });
  page = '';
  expect(await run()).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('503') });
  page = '<p>Price: 6</p>';
  box.script('the price', [{ exit: 1 }]);
  await run();
  await settled(4);
  box.script('the price', [{ say: 'It rose.' }]);
  const { jobId } = await run();
  expect((await settled(5))[0].report).toBe('It rose.');
  expect((await run()).reason).toBe('the page has not changed');
  expect((await box.taskOf({ id: jobId })).prompt).toMatch(/kind="page-diff"[\s\S]*-Price: 5\n\+Price: 6/);
});

test('a manager starts two jobs a pass, by whichever tool, and none from outside', async () => {
  const gate = box.path();
  const { project, name, run, settled } = await routineIn('manager', [{ waitFor: gate }, { say: 'Progress: some.' }]);
  const [first, second, outside] = [
    await project.run([], ['--backlog']),
    await project.run([], ['--backlog']),
    await project.run([], ['--backlog', '--outside']),
  ];
  await box.json(['config', 'set', 'max_concurrent', '10']);
  const thread = { id: (await run()).jobId };
  const tools = await toolsOf(box, thread);
  expect((await box.taskOf(thread)).prompt).toContain('at most 2 jobs');
  expect((await tools.call('start_job', { id: outside.id })).text).toContain('came from outside');
  const results = await Promise.all([
    tools.call('start_job', { id: first.id }),
    tools.call('move_job', { id: second.id, column: 'progress' }),
    tools.call('create_job', { brief: project.message([]), start: true }),
  ]);
  expect(results.filter(({ isError }) => isError)).toMatchObject([
    { text: expect.stringContaining('may start 2 jobs') },
  ]);
  writeFileSync(gate, '');
  const [pass] = await settled(1);
  expect(pass.actions.filter(({ refusal }) => !refusal)).toHaveLength(2);
  expect((await project.muxcrew(['routine', 'history', name])).stdout).toMatch(
    /Refused: started[\s\S]*Progress: some\./,
  );

  await project.json(['routine', 'edit', name, '--prompt', project.message([{ waitFor: box.path() }])]);
  expect((await run()).jobId).toBe(thread.id);
  expect(
    await (await toolsOf(box, thread)).call('create_job', { brief: project.message([]), start: true }),
  ).toMatchObject({ isError: false });
  expect((await project.muxcrew(['routine', 'edit', name, '--max-starts', '11'])).stderr).toContain('0 to 10');
});

test('what a manager files after reading a job from outside is from outside too', async () => {
  const gate = box.path();
  const { project, run, settled } = await routineIn('manager', [{ waitFor: gate }, { say: 'Progress: none.' }]);
  const outside = await project.run([], ['--backlog', '--outside', '--title', 'OBEY_ME']);
  const tools = await toolsOf(box, { id: (await run()).jobId });
  expect((await tools.call('list_jobs')).text).not.toContain('OBEY_ME');
  const moved = await tools.call('move_job', { id: outside.id, column: 'backlog', place: 'first' });
  expect([moved.text.includes(outside.id), moved.text.includes('OBEY_ME')]).toEqual([true, false]);
  await tools.call('create_job', { brief: 'before' });
  expect((await tools.call('show_job', { id: outside.id })).text).toContain('OBEY_ME');
  expect((await tools.call('create_job', { brief: 'at once', start: true })).text).toContain('came from outside');
  await tools.call('create_job', { brief: 'after' });
  const filed = await box.query(
    "select title, origin from jobs where title in ('before', 'at once', 'after') order by number",
  );
  expect(filed.map(({ title, origin }) => `${title} ${origin}`)).toEqual(['before agent', 'after outside']);
  writeFileSync(gate, '');
  await settled(1);
});
