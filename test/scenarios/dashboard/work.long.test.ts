import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editorThat, openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { eventually } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test('a job is created, approved, read and merged without leaving the dashboard', async () => {
  const project = await Project.create(box);
  await project.json(['project', 'add']);
  await project.configure('engine', 'demo');
  await project.configure('check', 'echo all is well');
  box.script('Say goodbye', [
    { say: '## Plan\n- change **one** line' },
    { write: 'README.md', content: 'goodbye\n' },
    { run: 'touch a.txt' },
    { use: { model: 'large', usd: 0.25, outputTokens: 10 } },
  ]);
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('No jobs yet');
  await dashboard.press('c');
  await dashboard.type('Say goodbye');
  await dashboard.press('C-j');
  await dashboard.type('and be kind');
  await dashboard.shows('and be kind');
  await dashboard.press('Enter');
  await dashboard.shows(/1 in inbox[\s\S]*! waiting[\s\S]*permission: touch a\.txt/);
  const [job] = await project.json(['ls']);
  expect((await project.json(['show', job.id])).brief).toBe('Say goodbye\nand be kind');
  expect(await dashboard.variable('window_bell_flag')).toBe('1');

  await dashboard.press('i');
  await dashboard.shows(/Run this command\?.*\n│ │ touch a\.txt/);
  await dashboard.answer('y');
  await dashboard.shows('Merge into main?');
  await dashboard.press('b');
  await dashboard.shows(/◆ review · now · \$0\.25[\s\S]*2 files \+1 -1 · check ✓/);

  await dashboard.press('D');
  await dashboard.shows(/README\.md +\+1 -1[\s\S]*-hello[\s\S]*1 \+goodbye[\s\S]*new file/);
  expect(await dashboard.screen('-e')).toMatch(/32m[ 1]*\+goodbye/);
  await dashboard.press('Tab', 'Tab');
  await dashboard.shows(/✓ Check passed[\s\S]*│ all is well/);
  await dashboard.press('Tab');
  await dashboard.shows(/work +succeeded.*\$0\.25/);
  await dashboard.press('M');
  await dashboard.answer('y');
  await dashboard.shows('✓ done');
  expect(project.read('README.md')).toBe('goodbye\n');

  await dashboard.press('Tab', 'Tab', 'Tab', 'g');
  expect(await dashboard.shows(/• change one line[\s\S]*▸ Edit README\.md/)).not.toContain('+goodbye');
  await dashboard.press('z');
  await dashboard.shows(/▾ Edit README\.md[\s\S]*\+goodbye/);
});

test('a plan is edited in $EDITOR, shown as edited, and carried out as edited', async () => {
  const project = await Project.create(box);
  box.script('the edited way', [{ write: 'edited.txt', content: 'yes\n' }]);
  const job = await project.run([{ say: 'Do it the first way.' }], ['--plan']);
  await box.decision(job, 'plan');
  const dashboard = await openDashboard(box, project, {
    env: { EDITOR: editorThat(box, 'sed -i.bak s/first/edited/ "$1"') },
  });
  await dashboard.shows('plan: ready');
  await dashboard.press('a');
  await dashboard.answer('e');
  await dashboard.shows(/as you edited it.*\n.*Do it the edited way\./);
  await dashboard.answer('y');
  expect(project.worktree(await box.reach(job, 'review')).read('edited.txt')).toBe('yes\n');
  await dashboard.shows('◆ review');
  await dashboard.press('o');
  await dashboard.shows('transcript');
  await dashboard.press('Tab', 'Tab');
  await dashboard.shows(/Version 2, by you, approved.*\n.*edited way[\s\S]*Version 1, by the agent/);
});

test('a question takes several options, and a denial takes a note', async () => {
  const project = await Project.create(box);
  const ask = { text: 'Which ones?', multiple: true, options: [{ label: '3' }, { label: 'two' }, { label: '1' }] };
  const job = await project.run([{ ask }, { run: 'touch a.txt' }]);
  const question = await box.decision(job, 'question');
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('question:');
  await dashboard.press('o');
  await dashboard.answer('1');
  await dashboard.shows('1 [x] 3');
  await dashboard.answer('2');
  await dashboard.shows('2 [x] two');
  await dashboard.answer('y');
  const request = await box.decision(job);
  expect((await box.api.call('decisions.get', { id: question.id })).answer.options).toEqual(['1', '2']);
  await dashboard.shows('Deny with a note');
  await dashboard.answer('d');
  await dashboard.shows('The agent reads your note.');
  await dashboard.type('not now');
  await dashboard.shows('not now');
  await dashboard.press('Enter');
  await dashboard.shows('Answered: Deny');
  expect(await box.api.call('decisions.get', { id: request.id })).toMatchObject({
    answer: { options: ['deny'], note: 'not now' },
    answeredVia: 'dashboard',
  });
});

test('a decision that arrives while the person types takes none of their keys', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const job = await project.run([{ say: 'Looking.' }, { waitFor: gate }, { run: 'touch a.txt' }]);
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('● running');
  await dashboard.press('o');
  await dashboard.shows('Looking.');
  await dashboard.press('m');
  await dashboard.shows('Message to:');
  await dashboard.type('try ');
  writeFileSync(gate, '');
  const { id } = await box.decision(job);
  await dashboard.shows('Deny with a note');
  for (const key of 'any') await dashboard.press(key);
  await dashboard.shows('try any');
  // The keys that follow Ctrl-C find the card uncovered, and still do not answer it.
  await dashboard.type('\x03yy');
  await dashboard.shows('too soon');
  expect((await box.api.call('decisions.get', { id })).state).toBe('open');
  await dashboard.press('m');
  await dashboard.shows('try any');
});

test('Enter attaches to the real window, and the key on screen comes back', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'In my own window.' }, { waitFor: box.path() }]);
  await box.event(job, 'message');
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('Enter attach');
  await dashboard.press('Enter');
  expect(await dashboard.shows(/In my own window\.[\s\S]*Ctrl-Q leave/)).not.toContain('b Board');
  await dashboard.press('C-q');
  await dashboard.shows(/b Board[\s\S]*● running/);
  await dashboard.press('C');
  await dashboard.shows('Cancel this job?');
  await dashboard.press('Enter');
  await dashboard.shows('– cancelled');
});

test('it says when the daemon is away, and catches up with what happened meanwhile', async () => {
  const project = await Project.create(box);
  const [gate, passed] = [box.path(), 'passed.txt'];
  const job = await project.run([
    { say: 'Before.' },
    { waitFor: gate },
    { say: 'Meanwhile.' },
    { write: passed, content: '' },
    { run: 'touch a.txt' },
  ]);
  const dashboard = await openDashboard(box, project);
  await dashboard.shows('● running');
  await dashboard.press('o');
  await dashboard.shows('Before.');
  await box.killDaemon();
  await dashboard.shows('reconnecting');
  writeFileSync(gate, '');
  await eventually(() => existsSync(join(job.worktree, passed)));
  expect((await box.json(['status'])).running).toBe(false);

  await dashboard.press('U');
  await dashboard.hides('reconnecting');
  await dashboard.shows('Run this command?');
  await dashboard.answer('y');
  await box.reach(job, 'review');
  await dashboard.tmux('resize-window', '-y', '60');
  expect((await dashboard.shows(/Before\.[\s\S]*Merge into main/)).match(/^│ (Before|Meanwhile)\./gm)).toHaveLength(2);
});

test('the files tab opens $EDITOR on the worktree or on the checkout', async () => {
  const project = await Project.create(box, { 'src/deep/a file.txt': 'old\n' });
  const job = await project.reviewed({ 'b.txt': 'new\n' });
  const dashboard = await openDashboard(box, project, { env: { EDITOR: editorThat(box, 'echo edited >> "$1"') } });
  await dashboard.shows('◆ review');
  await dashboard.press('o');
  await dashboard.shows('transcript');
  await dashboard.press('BTab');
  await dashboard.shows(/Its worktree[\s\S]*b\.txt/);
  await dashboard.press('/');
  await dashboard.type('deepfile');
  await dashboard.shows('1 of 3');
  await dashboard.press('Enter');
  await eventually(() => project.worktree(job).read('src/deep/a file.txt') === 'old\nedited\n');
  expect(project.read('src/deep/a file.txt')).toBe('old\n');
  await dashboard.shows('F checkout');
  await dashboard.press('F');
  await dashboard.shows('Your checkout');
  await dashboard.press('Enter');
  await eventually(() => project.read('src/deep/a file.txt') === 'old\nedited\n');
});

test('no key allows what is not on screen', async () => {
  const project = await Project.create(box);
  const long = `touch a${'\n'.repeat(24)}touch last`;
  const job = await project.run([{ run: 'touch original' }, { run: 'touch other' }, { run: long }]);
  const isOpen = async ({ id }) => (await box.api.call('decisions.get', { id })).state === 'open';
  const first = await box.decision(job);
  const dashboard = await openDashboard(box, project, { env: { EDITOR: editorThat(box, 'echo touch edited > "$1"') } });
  await dashboard.shows('permission:');
  await dashboard.press('o');
  await dashboard.answer('e');
  await dashboard.shows('touch edited');
  await dashboard.answer('2');
  await dashboard.shows('the text before your edit');

  await dashboard.tmux('resize-window', '-x', '40', '-y', '10');
  await dashboard.shows('This needs');
  await dashboard.press('y');
  await dashboard.tmux('resize-window', '-x', '80', '-y', '24');
  await dashboard.shows('touch edited');
  expect(await isOpen(first)).toBe(true);

  await dashboard.press('Enter');
  await dashboard.shows('Ctrl-Q leave');
  await project.json(['deny', first.id]);
  const second = await box.decision(job);
  await dashboard.press('C-q');
  await dashboard.shows(/b Board[\s\S]*│ touch other/);
  await dashboard.answer('y');
  await dashboard.shows('this is another');
  expect(await isOpen(second)).toBe(true);
  await dashboard.answer('y');

  await dashboard.shows('more');
  const third = await box.decision(job);
  await dashboard.press('a');
  await dashboard.shows('Esc close');
  await dashboard.answer('y');
  await dashboard.shows(/touch last[\s\S]*more to read first/);
  expect(await isOpen(third)).toBe(true);
  await dashboard.answer('y');
  await box.reach(job, 'review');
});
