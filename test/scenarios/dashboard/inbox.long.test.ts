import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
const FAILS = [{ fail: { cause: 'error', message: 'The registry refused the token.' } }];
const numbered = (word) => Array.from({ length: 60 }, (_, index) => `${word} ${index + 1}.`).join('\n');
const stateOf = async ({ id }) => (await box.api.call('jobs.get', { id })).state;

// The inbox is of all projects, so each test leaves it empty.
afterEach(async () => {
  const first = async () => (await box.api.call('inbox.list', {})).decisions[0];
  for (let one = await first(); one; one = await first()) await box.api.call('jobs.discard', { id: one.jobId });
});

async function openInbox(project, size) {
  const dashboard = await openDashboard(box, project, size);
  await dashboard.press('i');
  return dashboard;
}

async function write(dashboard, question, text) {
  await dashboard.shows(question);
  await dashboard.type(text);
  await dashboard.shows(text);
  await dashboard.press('Enter');
}

test('rows and cards name their project and job, and say what waits for them', async () => {
  const create = (name) => Project.create(box, {}, { path: join(box.path(), name) });
  const [shop, blog] = [await create('shop'), await create('blog')];
  await box.decision(await shop.run([{ run: 'touch a' }], ['--title', 'Add coupons']));
  const feed = await blog.run([{ run: 'touch a' }], ['--title', 'Add a feed']);
  await box.decision(feed);
  await blog.run([], ['--after', feed.id]);
  const dashboard = await openInbox(shop);
  await dashboard.shows(/Permission blog +Add a feed.*1 other job waits for it.*\n.*Permission shop +Add coupons/);
  await dashboard.shows(/╭ blog · Add a feed .*\n│ Run this command\? · 1 other job waits for it/);
  await dashboard.press('j');
  await dashboard.shows('╭ shop · Add coupons');
  await dashboard.answer('1');
  await dashboard.shows('Always allow this command in this job?');
  await dashboard.press('n');

  await dashboard.tmux('resize-window', '-x', '50', '-y', '18');
  await dashboard.shows(/│ touch a[\s\S]*y Allow +n Deny[\s\S]*0 All options/);
  await dashboard.answer('0');
  await dashboard.shows('Always allow this command in this project');
});

test("a merge card has its facts first and the agent's words behind a bar, and no note ends the job", async () => {
  const project = await Project.create(box);
  await project.configure('check', 'true');
  const steps = [{ write: 'a.txt', content: 'a\n' }, { say: 'It is **done**.\n\n✓ Check passed: all' }];
  const job = await box.reach(await project.run(steps), 'review');
  const dashboard = await openInbox(project, { rows: 40 });
  await dashboard.shows(
    /│ ✓ Check passed: true[\s\S]*a\.txt {2}\+1 -0[\s\S]*Cost: [\s\S]*│ ┃ It is done\.[\s\S]*│ ┃ ✓ Check passed: all/,
  );

  await dashboard.answer('n');
  await dashboard.shows('What should change?');
  await dashboard.press('Enter');
  await dashboard.shows('needs a few words');
  expect(await stateOf(job)).toBe('review');
  await dashboard.press('Escape');

  await dashboard.answer('C');
  await dashboard.shows('Cancel the job?');
  expect(await stateOf(job)).toBe('review');
  await dashboard.press('Enter');
  await box.reach(job, 'cancelled');
  await dashboard.shows('Nothing waits for you');
});

test('a card that is open puts resolving first once its job conflicts with the base', async () => {
  const project = await Project.create(box);
  await project.reviewed({ 'README.md': 'one\n' });
  const other = await project.reviewed({ 'README.md': 'other\n' });
  const dashboard = await openInbox(project);
  await dashboard.shows(/1 of 2[\s\S]*│ y Squash and merge/);
  await project.json(['merge', other.id]);
  await dashboard.shows(/! It cannot land as things are[\s\S]*│ f Resolve it +y Squash and merge/);
});

test('a failed job is retried, and an agent that asks in words gets its reply', async () => {
  const project = await Project.create(box);
  const job = await project.run(FAILS);
  const dashboard = await openInbox(project);
  await dashboard.shows(/Failed [\s\S]*The registry refused the token[\s\S]*│ r Retry/);
  box.script('', [{ say: 'Before or **after** tax?' }]);
  await dashboard.answer('r');
  await dashboard.shows(/┃ Before or after tax\?[\s\S]*│ m Reply +y Mark as done/);
  box.script('After tax.', [{ write: 'tax.txt', content: 'after\n' }]);
  await dashboard.answer('m');
  await write(dashboard, 'Your reply', 'After tax.');
  expect(await project.diffOf(await box.reach(job, 'review'))).toEqual(['tax.txt']);
});

test('an interrupted job is handed in by the number of an option that has no letter', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ write: 'a.txt', content: 'a' }, { waitFor: box.path() }]);
  await box.event(job, 'tool.finished');
  await project.json(['interrupt', job.id]);
  const dashboard = await openInbox(project);
  await dashboard.shows(/Paused [\s\S]*1 Hand it in as it is/);
  await dashboard.answer('1');
  await dashboard.shows('Hand it in as it is?');
  await dashboard.press('Enter');
  await dashboard.shows('Merge into main');
});

test.each([
  ['plan', [{ say: numbered('Step') }], ['--plan'], 'Step'],
  ['permission', [{ run: numbered('touch') }], [], 'touch'],
])('a long %s opens at its top wherever it shows, and cannot be approved unread', async (kind, steps, flags, word) => {
  const project = await Project.create(box);
  const job = await project.run(steps, flags);
  const { id, title } = await box.decision(job, kind);
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('! waiting');
  const top = new RegExp(`│ ${title.slice(0, 16)}.*\n(.*\n)?.*[│┃] ${word} 1\\.[\\s\\S]*↓ \\d+ more`);
  for (const [key, place] of [
    ['a', 'Esc close'],
    ['o', 'transcript'],
    ['w', 'next pane'],
    ['i', '╭ Inbox'],
  ]) {
    await dashboard.press(key);
    await dashboard.shows(place);
    await dashboard.shows(top);
    if (key !== 'i') await dashboard.press('q');
    if (key !== 'i') await dashboard.shows('In progress');
  }
  await dashboard.answer('y');
  await dashboard.shows('more to read first');
  expect((await box.api.call('decisions.get', { id })).state).toBe('open');
});

test('the check tab has each round once, with its commit and time, and opens at the failure', async () => {
  const noise = (word) =>
    `for n in ${Array.from({ length: 40 }, (_, index) => index).join(' ')}; do echo ${word} $n; done`;
  const check = `#!/bin/sh\n[ -f a.txt ] || exit 0\n${noise('before')}\necho "FAIL $(cat a.txt)"\n${noise('after')}\nexit 1\n`;
  const project = await Project.create(box, { 'check.sh': check });
  await project.configure('check', './check.sh');
  const job = await project.run([{ write: 'a.txt', content: 'first' }]);
  box.script('FAIL first', [{ write: 'a.txt', content: 'second' }]);
  await box.reach(job, 'failed');
  const rounds = await box.api.call('jobs.checks', { id: job.id });
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('✗ failed');
  await dashboard.press('o');
  await dashboard.shows('transcript');
  await dashboard.press('Tab', 'Tab', 'Tab');
  const { label, commit } = rounds.at(-1);
  await dashboard.shows(
    new RegExp(`✗ ${label} failed ─+ ${commit.slice(0, 8)} · \\d\\d:\\d\\d.*\n(.*before.*\n){3}│ FAIL second`),
  );

  await dashboard.tmux('resize-window', '-x', '80', '-y', '300');
  const all = await dashboard.shows(/FAIL first[\s\S]*FAIL second/);
  expect(all.match(/FAIL \w+/g)).toEqual(['FAIL first', 'FAIL second', 'FAIL second']);
  expect(all.match(/─ [✓✗] Check/g)).toHaveLength(rounds.length);
});
