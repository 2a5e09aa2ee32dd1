import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { eventually, readWhenWritten } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

const HOSTILE = '{bold}{/} \x1b]2;stolen\x07\x1b[2J\x1b[31m 日本語 👩‍👩‍👧 🎉 \u202eend';

test('the first run finds the engines and gives a tour, and the second does not', async () => {
  const project = await Project.create(box);
  const dashboard = await openDashboard(box, project, { isFirstRun: true });
  await dashboard.shows(/Codex +– not installed[\s\S]*The demo agent +✓/);
  await dashboard.press('Enter');
  await dashboard.shows('1 of 5');
  await dashboard.press('Escape');
  await dashboard.shows('No jobs yet');
  expect(await (await openDashboard(box, project, { isFirstRun: true })).shows('No jobs yet')).not.toContain('Welcome');
});

test('hostile text leaves every border in its place, at any size', async () => {
  const project = await Project.create(box);
  const steps = [
    { say: 'x'.repeat(1_000_000) },
    { write: 'wide.txt', content: `${HOSTILE}${'y'.repeat(1_000_000)}\n` },
    { say: HOSTILE },
  ];
  await box.reach(await project.run(steps, ['--title', HOSTILE]), 'review');
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('{bold}{/}');
  // tmux measures the lines, so this is the terminal's opinion of their width and not ours.
  const isFramed = (columns) => async () => {
    const lines = (await dashboard.screen()).split('\n').filter((line) => line.startsWith('│'));
    const widths = lines.map((line) => line.length + (line.match(/[日本語]/g)?.length ?? 0));
    return lines.length > 5 && lines.every((line, index) => line.endsWith('│') && widths[index] === columns);
  };
  await dashboard.press('o');
  await dashboard.shows(/日本語[\s\S]*Merge into main/);
  await eventually(isFramed(80));
  await dashboard.press('Tab');
  await dashboard.shows('yyyy');
  for (const [columns, rows] of [
    [200, 50],
    [61, 15],
    [80, 24],
  ]) {
    await dashboard.tmux('resize-window', '-x', '20', '-y', '5');
    await dashboard.tmux('resize-window', '-x', String(columns), '-y', String(rows));
    await eventually(isFramed(columns));
  }
  await dashboard.press('G');
  await dashboard.shows(/… \d+ more characters/);
  expect(await dashboard.variable('pane_title')).not.toBe('stolen');
});

test.for(['q', 'C-c', 'SIGTERM'])('%s leaves the terminal as it was', async (way) => {
  const dashboard = await openDashboard(box, await Project.create(box));
  const modes = () => dashboard.tmux('display-message', '-p', '#{alternate_on} #{mouse_any_flag} #{cursor_flag}');
  expect(await modes()).toBe('1 1 0');
  if (way.startsWith('SIG')) {
    await dashboard.press('C-z');
    await dashboard.shows('Stopped');
    expect(await modes()).toBe('0 0 1');
    await dashboard.enter('jobs -p; fg');
    const [, pid] = /^(\d+)$/m.exec(
      await eventually(async () => (await modes()) === '1 1 0' && dashboard.screen('-a')),
    );
    process.kill(Number(pid), way);
  } else await dashboard.press(way);
  await eventually(async () => (await modes()) === '0 0 1');
  await dashboard.enter('echo back $((1 + 1))');
  await dashboard.shows(/echo back.*\nback 2/);
});

test('with no terminal it prints the list, and status gives a line', async () => {
  const project = await Project.create(box);
  await project.run([], ['--backlog', '--title', 'Listed']);
  expect((await project.muxcrew([])).stdout).toMatch(/backlog.*Listed/);
  expect((await project.muxcrew(['status', '--line'])).stdout).toMatch(
    /^\d+ in inbox · \S+ today · \d+\/20 working, 0 queued$/,
  );
});

test('settings and the palette change the config, and NO_COLOR shows no colour', async () => {
  const project = await Project.create(box);
  await project.json(['project', 'add']);
  const dashboard = await openDashboard(box, project, { env: { NO_COLOR: '1' } });
  await dashboard.press(':');
  await dashboard.type('settings');
  await dashboard.hides('Go to the board');
  await dashboard.press('Enter');
  await dashboard.shows('engines  tiers');
  await dashboard.press('Tab', 'Tab');
  await dashboard.shows('daily_cap_usd');
  await dashboard.press('Enter');
  await dashboard.type('lots');
  await dashboard.shows('│ lots');
  await dashboard.press('Enter');
  await dashboard.shows(/│ lots[\s\S]*\n [^│\n]*daily_cap_usd/);
  await dashboard.press('C-u');
  await dashboard.type('12.5');
  await dashboard.shows('│ 12.5');
  await dashboard.press('Enter');
  await dashboard.shows('of $12.50 today');
  expect(await dashboard.screen('-e')).not.toMatch(/\[(3[0-8]|9\d)[;m]/);

  await dashboard.press('Tab');
  await dashboard.shows('allow_full_auto');
  await dashboard.press(...'jjjjjjjjj', 'Enter', 'Down', 'Enter');
  await dashboard.shows('Turn on allow_full_auto?');
  await dashboard.press('Enter');
  await dashboard.shows(/allow_full_auto +true/);
});

test('spend is charted, a copy reaches the clipboard, and a decision sends a desktop notice', async () => {
  const project = await Project.create(box);
  const [config, notice] = [box.path(), box.path()];
  writeFileSync(config, 'set -g set-clipboard on\n');
  for (const program of ['notify-send', 'osascript'])
    writeFileSync(join(box.bin, program), `#!/bin/sh\necho "$@" > ${notice}\n`, { mode: 0o755 });
  await box.json(['config', 'set', 'alert', 'desktop']);
  const dashboard = await openDashboard(box, project, { config });
  await project.run(
    [{ use: { model: 'large', usd: 1.5, outputTokens: 10 } }, { write: 'a.txt', content: 'a\n' }],
    ['--title', 'Dear'],
  );
  expect(await readWhenWritten(notice)).toContain('Dear: Merge into main');
  await dashboard.press('$');
  await dashboard.shows(/cost +\$1\.50[\s\S]*Dear +\$1\.50 +█+/);
  await dashboard.press('Y');
  await eventually(async () => /Dear +\$1\.50/.test(await dashboard.tmux('show-buffer')));
});
