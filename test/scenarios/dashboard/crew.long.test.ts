import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editorThat, openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';

async function open(files, options) {
  const project = await Project.create(box, files);
  await project.configure('engine', 'demo');
  const dashboard = await openDashboard(box, project, options);
  async function send(text) {
    await dashboard.type(text);
    await dashboard.shows(text);
    await dashboard.press('Enter');
  }
  return { project, dashboard, send };
}

test('the composer completes a path, and takes a dropped file and a pasted image', async () => {
  const { project, dashboard } = await open({ 'src/checkout page.js': 'the text\n' });
  const [log, image] = [`${box.path()} a.log`, box.path()];
  writeFileSync(log, 'a line');
  writeFileSync(image, PIXEL, 'base64');
  for (const program of ['xclip', 'pngpaste'])
    writeFileSync(join(box.bin, program), `#!/bin/sh\ncat ${image}\n`, { mode: 0o755 });
  await dashboard.press('c');
  await dashboard.type('Mend @chkpg');
  await dashboard.shows(/src\/checkout page\.js +file/);
  await dashboard.press('Tab');
  await dashboard.type(`\x1b[200~'${log}'\x1b[201~`);
  await dashboard.press('C-v');
  await dashboard.shows(/a\.log +\+ pasted\.png/);
  await dashboard.press('Enter');
  await dashboard.shows('takes no images');
  await dashboard.press('C-x', 'Enter');
  await dashboard.shows('on its way');
  const [job] = await project.json(['ls']);
  expect((await box.taskOf(job)).reference).toMatch(/a line[\s\S]*the text/);
});

test('an agent is written, mentioned, and replies', async () => {
  const { project, dashboard, send } = await open({}, { env: { EDITOR: editorThat(box, 'echo Be kind. >> "$1"') } });
  await dashboard.press('A');
  await dashboard.shows('No agents yet');
  await dashboard.press('+');
  await send('critic');
  await dashboard.shows(/critic +What it is for[\s\S]*Be kind\./);
  await project.reviewed({ 'a.txt': '' });
  box.script('is it good', [{ say: 'It is **good**.' }]);
  await dashboard.press('b');
  await dashboard.shows('◆ review');
  await dashboard.press('#');
  await send('@critic is it good?');
  await dashboard.shows(/─ @critic ─.*\n│ It is good\./);
  await dashboard.press('A', 'BTab');
  await dashboard.shows(/critic +@critic on: .*It is/);
  await dashboard.press('Tab');
  await dashboard.shows('Be kind.');
  await dashboard.press('x');
  await dashboard.shows('Remove the agent critic?');
  await dashboard.press('Enter');
  await dashboard.shows('No agents yet');
});

test('a chat goes on, and a routine is added, fired and paused', async () => {
  const { dashboard, send } = await open();
  box.script('how goes it', [{ say: 'All is quiet.' }]);
  box.script('and now', [{ say: 'Still quiet.' }]);
  await dashboard.press('t', '+');
  await send('/hlep');
  await dashboard.shows('Did you mean /help?');
  await dashboard.press('C-u');
  await send('how goes it');
  await dashboard.shows(/All is quiet\.[\s\S]*✓ done/);
  await dashboard.press('m');
  await send('and now');
  await dashboard.shows(/All is quiet\.[\s\S]*Still quiet\./);

  await dashboard.press('R', '+');
  await dashboard.shows('A new routine');
  await dashboard.press('Enter');
  await send('daily');
  await send('9am');
  await dashboard.shows('is no schedule');
  await dashboard.press('C-u');
  await send('0 0 29 2 *');
  await dashboard.shows('daily, a chat');
  await send('how goes it');
  await dashboard.shows('s run now');
  await dashboard.press('s');
  await dashboard.shows(/· done ─.*\n│ All is quiet\./);
  await dashboard.press('Z');
  await dashboard.shows(/daily +chat +done +paused/);
});

test('what is typed while a dialog is being sent goes to the next one, and a second Enter goes nowhere', async () => {
  const { dashboard, send } = await open();
  await dashboard.press('R', '+');
  await dashboard.shows('A new routine');
  await dashboard.press('Enter');
  const { pid } = await box.api.call('daemon.status', {});
  process.kill(pid, 'SIGSTOP');
  try {
    await send('daily');
    await dashboard.press('Enter');
    await dashboard.type('9am');
    await dashboard.shows('3 keys wait');
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  expect(await dashboard.shows(/When, in[\s\S]*9am/)).not.toContain('is no schedule');
});
