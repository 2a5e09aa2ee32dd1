import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editorThat, openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { openTerminal } from '../../support/terminal.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
const source = (change = {}) =>
  Array.from({ length: 60 }, (_, at) => `const value${at + 1} = ${change[at + 1] ?? 0};\n`).join('');

test('from the diff, a line is commented on and edited, a hunk and a file are dropped, and a shell is opened', async () => {
  const project = await Project.create(box, { 'a.js': source() });
  const job = await project.reviewed({
    'a.js': source({ 2: 'first', 20: 'second', 40: 'third', 60: 'last' }),
    'z.txt': 'z\n',
  });
  const nano = join(box.bin, 'nano');
  symlinkSync(editorThat(box, 'sed -i "$(echo "$1" | sed s/+//)s/const/let/" "$2"'), nano);
  const dashboard = await openDashboard(box, project, { env: { EDITOR: nano, SHELL: '/bin/sh' } });
  await dashboard.shows('ready to merge');
  await dashboard.press('D');
  await dashboard.shows('+const value2 = first;');

  await dashboard.press('j', 'j', 'j', '#');
  await dashboard.shows('a.js:2');
  await dashboard.type('Name it.');
  await dashboard.shows('Name it.');
  await dashboard.press('Enter');
  await dashboard.shows(/value2 = first;.*\n.*┃ Name it\./);
  await dashboard.press('j', 'e');
  await dashboard.shows('+let value3');
  await box.reach(job, 'review');

  await dashboard.press('x');
  await dashboard.shows('4 changed lines of a.js');
  await dashboard.press('Enter');
  await dashboard.shows('a.js:2, not in this diff: Name it.');
  await dashboard.press('G');
  await dashboard.shows(/\+z[\s\S]*S sends 1 comment/);
  await dashboard.press('X');
  await dashboard.shows('Drop this file');
  await dashboard.press('Enter');
  await dashboard.shows('Dropped z.txt');
  await box.reach(job, 'review');

  await dashboard.press('!');
  await dashboard.shows('Exit to go back');
  await dashboard.press('C-c');
  await dashboard.enter('echo $MUXCREW_JOB > y.txt; exit');
  await dashboard.shows('y.txt  ');
  await box.reach(job, 'review');
  expect(await project.diffOf(job)).toEqual(['a.js', 'y.txt']);
  expect(project.worktree(job).read('a.js')).toBe(source({ 20: 'second', 40: 'third', 60: 'last' }));
});

test('muxcrew diff has colours and marked words on a terminal only, and shows control codes as text', async () => {
  const project = await Project.create(box, { 'a.js': source() });
  const job = await project.reviewed({ 'a.js': source({ 2: "'\x1b[2J'" }) });
  const terminal = await openTerminal(box, project.path);
  async function run(command) {
    await terminal.press('C-l');
    await terminal.enter(`${command}; echo ended $?`);
    await terminal.shows("+const value2 = '␛[2J';");
    await terminal.shows('ended 0');
    return terminal.screen('-e');
  }
  const coloured = await run(`muxcrew diff ${job.id}`);
  expect(coloured).toContain('\x1b[35mconst');
  expect(coloured).toContain('\x1b[7m');
  await terminal.press('C-l');
  await terminal.shows(/^ready>\s*$/);
  expect(await run(`NO_COLOR=1 muxcrew diff ${job.id}`)).not.toContain('\x1b');
  expect((await project.muxcrew(['diff', job.id])).stdout).toContain("+const value2 = '\x1b[2J';");
});
