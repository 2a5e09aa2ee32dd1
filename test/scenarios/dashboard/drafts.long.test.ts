import { renameSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { expect, test } from 'vitest';
import { editorThat, openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

async function write(dashboard, text) {
  await dashboard.type(text);
  await dashboard.shows(text);
}

async function leave(dashboard, title) {
  await dashboard.press('Escape');
  await dashboard.hides(title);
}

/** Has Enter's request to `route` arrive, and its reply lost. Gives the routes of the requests that had a key. */
async function enterAndLoseReply(dashboard, route) {
  const [socket, moved, keyed] = [box.home.apiSocket, box.path('s'), []];
  renameSync(socket, moved);
  const relay = createServer((client) =>
    client.once('data', (head) => {
      const [, path] = /^\S+ (\S+)/.exec(head);
      if (/^idempotency-key:/im.test(head)) keyed.push(path);
      const daemon = connect(moved).on('error', () => client.destroy());
      daemon.write(head);
      client.on('error', () => daemon.destroy()).pipe(daemon);
      if (path === route) daemon.once('data', () => client.destroy());
      else daemon.pipe(client);
    }),
  );
  await new Promise((resolve) => relay.listen(socket, resolve));
  try {
    await dashboard.press('Enter');
    await dashboard.shows('The daemon is away');
  } finally {
    relay.close();
    renameSync(moved, socket);
  }
  return keyed;
}

test('a job and a follow-up whose replies are lost are done once, also over Esc and a restart', async () => {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  const dashboard = await openDashboard(box, project, { columns: 120 });
  await dashboard.press('c');
  await write(dashboard, project.message([{ write: 'a.txt', content: '' }]));
  expect(await enterAndLoseReply(dashboard, '/api/jobs/create')).toEqual(['/api/jobs/create']);
  await leave(dashboard, 'New job in');
  await dashboard.press('c', 'Enter');
  await dashboard.shows('Check: none');
  const jobs = await project.json(['ls']);
  expect(jobs).toHaveLength(1);

  await box.reach(jobs[0], 'review');
  await dashboard.press('m');
  const text = project.message([{ say: 'Heard.' }]);
  await write(dashboard, text);
  await enterAndLoseReply(dashboard, '/api/jobs/say');
  await box.killDaemon();
  await project.json(['ls']);
  await dashboard.press('Enter');
  expect(await dashboard.shows('Your earlier try did arrive')).toContain('Message to:');
  await project.json(['cancel', jobs[0].id]);
});

test("a new job's draft keeps its project and its options", async () => {
  const [first, second] = [await Project.create(box), await Project.create(box)];
  await second.json(['project', 'add']);
  await first.configure('engine', 'demo');
  const dashboard = await openDashboard(box, first, { columns: 120 });
  async function switchTo({ path }) {
    await dashboard.type(':');
    await write(dashboard, 'Choose a project');
    await dashboard.press('Enter');
    await dashboard.shows('Show the jobs of');
    await dashboard.type(path.split('/').at(-1));
    await dashboard.hides('All projects');
    await dashboard.press('Enter');
    await dashboard.hides('Show the jobs of');
  }
  await dashboard.press('c');
  await write(dashboard, 'Only for the first');
  await dashboard.press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Right');
  await dashboard.shows('start later');
  await leave(dashboard, 'New job in');
  await switchTo(second);
  await dashboard.press('c');
  expect(await dashboard.shows('New job in')).not.toContain('Only for the first');
  await leave(dashboard, 'New job in');
  await switchTo(first);
  await dashboard.press('c');
  await dashboard.shows(/Only for the first[\s\S]*start later/);

  await dashboard.press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Right', 'Enter');
  await dashboard.shows('Who competes?');
  await leave(dashboard, 'Who competes?');
  await dashboard.shows(/Only for the first[\s\S]*start a bake-off/);
});

test("a denial's note outlasts Esc and its card, and never starts another card's note", async () => {
  const project = await Project.create(box);
  await project.configure('mode', 'auto-edit');
  const job = await project.run([{ run: 'touch a.txt' }, { run: 'touch b.txt' }]);
  const { id, digest } = await box.decision(job);
  const dashboard = await openDashboard(box, project);
  await dashboard.press('i');
  await dashboard.answer('d');
  await write(dashboard, 'Use the other file');
  await leave(dashboard, 'Use the other file');
  await dashboard.answer('d');
  await dashboard.shows('Use the other file');

  await box.api.call('decisions.answer', { id, digest, role: 'approve' });
  await dashboard.press('Enter');
  expect(await dashboard.shows(/answered/i)).toContain('Use the other file');
  await leave(dashboard, 'Use the other file');
  await dashboard.shows('touch b.txt');
  await expect
    .poll(async () => {
      await dashboard.answer('d');
      return dashboard.shows(/reads your note|Read (it|the)/);
    })
    .toContain('reads your note');
  expect(await dashboard.screen()).not.toContain('Use the other file');
  await dashboard.press('Up');
  await dashboard.shows('Use the other file');
});

test('a brief that is refused comes back in the editor, with what was changed meanwhile', async () => {
  const project = await Project.create(box);
  const { id } = await project.json(['run', 'One\n\nTwo', '--backlog', '--engine', 'demo']);
  const once = box.path();
  const rival = `muxcrew edit ${id} --brief "$(printf 'Theirs\\n\\nTwo')"`;
  const EDITOR = editorThat(box, `test -e ${once} && exit; touch ${once}; sed -i.bak s/Two/Mine/ "$1"; ${rival}`);
  const dashboard = await openDashboard(box, project, { env: { EDITOR } });
  await dashboard.shows('One');
  for (const outcome of ['elsewhere', 'Changed.']) {
    await dashboard.press('e');
    await dashboard.shows('in $EDITOR');
    await dashboard.press('Down', 'Enter');
    await dashboard.shows(outcome);
  }
  expect((await box.api.call('jobs.get', { id })).brief.trim()).toBe('Theirs\n\nMine');
});
