import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { eventually } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

const backlog = async (project, ...titles) => {
  const jobs = [];
  for (const title of titles) {
    const brief = project.message([{ waitFor: box.path() }]);
    jobs.push(await box.api.call('jobs.create', { folder: project.path, brief, title, engine: 'demo', backlog: true }));
  }
  return jobs;
};
const titlesIn = async (project, column) =>
  (await box.api.call('jobs.board', { folder: project.path }))
    .find((lane) => lane.column === column)
    .cards.map(({ title }) => title);

test('keys reorder cards and start a job, which then cannot be moved out', async () => {
  const project = await Project.create(box);
  const [first] = await backlog(project, 'first', 'second', 'third');
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('▌first');
  await dashboard.press('J', 'J');
  await dashboard.shows(/second[\s\S]*third[\s\S]*▌first/);
  expect(await titlesIn(project, 'backlog')).toEqual(['second', 'third', 'first']);
  await dashboard.press('L');
  await dashboard.shows(/▌● running/);
  await dashboard.press('H');
  await dashboard.shows('stays in progress until');
  expect((await project.json(['show', first.id])).state).toBe('running');
});

test('the mouse drags a card within its column and into the next', async () => {
  const project = await Project.create(box);
  const [, second] = await backlog(project, 'first', 'second', 'third');
  const dashboard = await openDashboard(box, project, { columns: 200, rows: 50 });
  await dashboard.drag(await dashboard.find('third'), await dashboard.find('first'));
  await dashboard.shows(/third[\s\S]*first[\s\S]*second/);
  await dashboard.drag(await dashboard.find('second'), { x: 70, y: 30 });
  await box.reach(second, 'running');
});

test('search and filter narrow the board, and its letters are no commands', async () => {
  const project = await Project.create(box);
  const [, other] = await backlog(project, 'Fix Ärger (50%) quickly', 'other');
  await project.json(['cancel', other.id]);
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('other');
  await dashboard.press('/');
  await dashboard.type('quick ärger (50%');
  await dashboard.hides('other');
  await dashboard.shows(/\/ quick ärger \(50%[\s\S]*▌Fix Ärger/);
  await dashboard.press('C-c');
  await dashboard.shows('other');
  await dashboard.press('F');
  await dashboard.type('cancelled');
  await dashboard.hides('state queued');
  await dashboard.press('Enter');
  expect(await dashboard.shows(/F state cancelled[\s\S]*▌other/)).not.toContain('Ärger');
});

test('a long column scrolls to its end and back', async () => {
  const project = await Project.create(box);
  await backlog(project, ...Array.from({ length: 75 }, (_, index) => `card ${index + 1}.`));
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('Backlog 1/75');
  await dashboard.press('G');
  await dashboard.shows('▌card 75.');
  await dashboard.press(...Array(70).fill('k'));
  await dashboard.shows('▌card 5.');
});

test('move on the command line follows the same rules', async () => {
  const project = await Project.create(box);
  const [first, second] = await backlog(project, 'first', 'second');
  await project.json(['move', second.id, 'backlog', 'before', first.id]);
  expect(await titlesIn(project, 'backlog')).toEqual(['second', 'first']);
  expect((await project.muxcrew(['move', first.id, 'review'])).stderr).toContain(`muxcrew start ${first.id}`);
  await project.json(['queue', 'pause']);
  await project.json(['move', first.id, 'progress']);
  expect((await project.json(['move', first.id, 'backlog'])).state).toBe('backlog');
  await project.json(['queue', 'resume']);
  await project.json(['move', first.id, 'progress']);
  await box.reach(first, 'running');
  for (const column of ['backlog', 'review', 'done']) {
    const { exitCode, stderr } = await project.muxcrew(['move', first.id, column]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`muxcrew cancel ${first.id}`)]);
  }
  await project.json(['cancel', first.id]);
  await box.reach(first, 'cancelled');
  expect((await project.json(['move', first.id, 'backlog'])).state).toBe('backlog');
  expect((await project.json(['ls', '--search', 'SECOND'])).map(({ id }) => id)).toEqual([second.id]);
});

test('side by side, each pane has its own request, and the divider is remembered', async () => {
  const project = await Project.create(box);
  const jobs = [];
  for (const side of ['left', 'right']) {
    jobs.push(
      await project.run(
        [{ run: `touch ${side}` }, { say: `Went ${side}.` }, { waitFor: box.path() }],
        ['--title', side],
      ),
    );
    await box.decision(jobs.at(-1));
  }
  const dashboard = await openDashboard(box, project, { columns: 120 });
  const divider = async (terminal) => (await terminal.find('╮╭')).x;
  await dashboard.press('w');
  await dashboard.shows(/│ touch left +││ │ touch right/);
  await dashboard.press('Tab');
  await dashboard.shows('▌right');
  await dashboard.answer('y');
  await dashboard.shows('Went right.');
  expect((await project.json(['inbox'])).map(({ jobId }) => jobId)).toEqual([jobs[0].id]);

  await dashboard.press(...Array(20).fill('<'));
  await eventually(async () => (await divider(dashboard)) === 30);
  await dashboard.drag({ x: 30, y: 8 }, { x: 75, y: 8 });
  await eventually(async () => (await divider(dashboard)) === 75);
  const again = await openDashboard(box, project, { columns: 120 });
  await again.press('w');
  expect(await divider(again)).toBe(75);
});

test('a long transcript is read from its start to its end, and then followed again', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const lines = Array.from({ length: 900 }, (_, index) => ({ say: `Line ${index + 1}.` }));
  const job = await project.run([...lines, { waitFor: gate }, { say: 'Fresh.' }, { waitFor: box.path() }]);
  const dashboard = await openDashboard(box, project, { rows: 66 });
  await dashboard.shows('● running');
  await dashboard.press('o');
  await dashboard.shows('Line 900.');
  await dashboard.press('g');
  await dashboard.shows(/Line 1\.[\s\S]*G to follow/);
  writeFileSync(gate, '');
  await eventually(async () => (await box.events(job)).some(({ text }) => text === 'Fresh.'));

  const seen = new Set();
  await eventually(async () => {
    const screen = await dashboard.screen();
    for (const [, number] of screen.matchAll(/Line (\d+)\./g)) seen.add(number);
    if (screen.includes('Fresh.')) return true;
    await dashboard.press('NPage');
    await eventually(async () => (await dashboard.screen()).match(/Line \d+/)?.[0] !== screen.match(/Line \d+/)[0]);
  });
  expect(seen.size).toBe(900);
});
