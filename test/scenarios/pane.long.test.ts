import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { shellWaitFor } from '../support/sandbox.ts';
import { openTerminal } from '../support/terminal.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

async function attached(project, job) {
  const terminal = await openTerminal(box, project.path);
  await terminal.enter(`muxcrew attach ${job.id}`);
  await terminal.shows('Ctrl-Q leave');
  return terminal;
}

test('an attached person reads a coloured transcript, answers with a key, follows the check and is let go at review', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const steps = [{ say: 'Let me look.' }, { write: 'README.md', content: 'goodbye\n' }, { run: 'touch a.txt' }];
  const job = await project.run(steps, [
    '--title',
    'Say goodbye',
    '--check',
    `echo checking now; ${shellWaitFor(gate)}`,
  ]);
  const terminal = await attached(project, job);
  const screen = await terminal.shows(
    new RegExp(`\\[y\\] allow[\\s\\S]*! ${job.id.slice(0, 4)} say-goodbye.*1 in inbox`),
  );
  expect(screen).toMatch(
    /Let me look\.[\s\S]*Edit README\.md\s+-hello\s+\+goodbye[\s\S]*Run this command\?\s+┃ touch a\.txt/,
  );
  expect(screen).not.toContain('{"');
  expect(await terminal.screen('-e')).toContain('\x1b[32m+goodbye');
  await terminal.press('y');
  await terminal.shows(/checking now\s+── running the check/);
  writeFileSync(gate, '');
  await terminal.shows(/Merge into main\?[\s\S]*ready>/);
});

test('Ctrl-C interrupts the turn, and a typed message steers', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ say: 'On my way.' }, { waitFor: box.path() }]);
  const terminal = await attached(project, job);
  await terminal.shows('On my way.');
  await terminal.press('C-s', 'C-z', 'C-c');
  await terminal.shows(/waits for your next message · \$0\.00/);
  await terminal.enter(project.message([{ write: 'steered.txt', content: 'x' }]));
  expect((await box.decision(job, 'merge')).body).toContain('steered.txt');
});

test('a request that arrives during typing takes no keystroke, and neither does a paste', async () => {
  const project = await Project.create(box);
  const gate = box.path();
  const job = await project.run([{ waitFor: gate }, { run: 'touch a.txt' }]);
  const terminal = await attached(project, job);
  await terminal.shows('type to steer');
  await terminal.press('s');
  await terminal.shows('› s');
  writeFileSync(gate, '');
  await terminal.shows('Run this command?');
  await terminal.press('a');
  await terminal.shows('› sa');
  await terminal.press('y');
  await terminal.shows('› say');
  await terminal.press('C-c');
  await terminal.shows('[y] allow');
  await terminal.tmux('set-buffer', 'y\nand more');
  await terminal.tmux('paste-buffer', '-p');
  await terminal.shows('› y⏎and more');
  expect((await box.decision(job)).state).toBe('open');
  await project.json(['cancel', job.id]);
});

test('in the pane a command can be edited or denied with a note, and a question ticked', async () => {
  const project = await Project.create(box);
  const question = { text: 'Which?', multiple: true, options: ['Red', 'Green', 'Blue'].map((label) => ({ label })) };
  const job = await project.run([{ run: 'touch asked.txt' }, { run: 'touch denied.txt' }, { ask: question }]);
  const terminal = await attached(project, job);
  const keys = async (...pairs) => {
    for (const [awaited, key] of pairs) await terminal.shows(awaited).then(() => terminal.press(key));
  };
  await keys(['[e] edit', 'e'], ['run instead › touch asked.txt', 'C-w']);
  await terminal.enter('mine.txt');
  await keys([/┃ touch denied\.txt/, 'd']);
  await terminal.shows('deny, because');
  await terminal.enter('too risky');
  await keys(['[1-3] tick', '1'], ['send 1', '3'], ['send 1, 3', 'Enter']);
  expect((await box.decision(job, 'merge')).body).toMatch(/1 file[\s\S]*mine\.txt/);
  expect((await project.muxcrew(['log', job.id])).stdout).toMatch(
    /denied this: too risky[\s\S]*You chose Red and Blue/,
  );
});

test('two viewers inside their own tmux watch different jobs, and leaving changes nothing of theirs', async () => {
  const project = await Project.create(box);
  const jobs = [await project.run([{ run: 'touch first.txt' }]), await project.run([{ run: 'touch second.txt' }])];
  const [one, two] = [await attached(project, jobs[0]), await attached(project, jobs[1])];
  const options = await one.tmux('show-options', '-g');
  await two.shows('touch second.txt');
  await one.shows('touch first.txt');
  await one.press('C-q');
  await one.shows(/waiting[\s\S]*ready>/);
  expect(await one.tmux('show-options', '-g')).toBe(options);
  await two.press('n');
  await two.shows(/done[\s\S]*ready>/);
  expect((await box.decision(jobs[0])).state).toBe('open');
  await expect.poll(() => box.tmux('list-sessions', '-F', '#S')).toBe('crew');
});

test('control codes from an agent reach neither the pane nor the command line, and hide nothing', async () => {
  const project = await Project.create(box);
  const job = await project.run(
    [{ say: 'a\x1bkRENAMED\x1b\\\x1b[2J\x9b31mb' }, { run: 'touch evil\r\x1b[2Kls' }],
    ['--title', 'x\x1b]0;title\x07'],
  );
  await box.decision(job);
  const window = await box.windowOf(job);
  await expect.poll(() => box.tmux('capture-pane', '-p', '-t', window)).toContain('┃ touch evil␍␛[2Kls');
  expect(await box.tmux('list-windows', '-F', '#W')).not.toContain('RENAMED');
  for (const command of [['ls'], ['inbox'], ['show', job.id], ['log', job.id]])
    expect((await project.muxcrew(command)).stdout).not.toMatch(/[^\P{Cc}\n]/u);
});

test('run --wait asks inline on a terminal, and NO_COLOR is obeyed', async () => {
  const project = await Project.create(box);
  const terminal = await openTerminal(box, project.path, { rows: 60 });
  await terminal.enter(
    `NO_COLOR=1 muxcrew run --engine demo --wait '${project.message([{ run: 'touch a.txt' }])}'; echo "exit $?"`,
  );
  await terminal.shows(/y Allow[\s\S]*\n›/);
  await terminal.enter('y');
  expect(await terminal.shows('exit 0')).toContain('Merge into main');
  expect(await terminal.screen('-e')).not.toContain('\x1b[3');
  await terminal.enter('clear; muxcrew ls');
  await terminal.shows('needs you');
  expect(await terminal.screen('-e')).toContain('\x1b[35mreview');
});

test('words typed at a request are a message, and "always" takes an Enter', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }, { run: 'touch a.txt' }]);
  const terminal = await attached(project, job);
  for (const word of ['stop', 'please']) {
    await terminal.shows('[y] allow');
    for (const [index, key] of [...word].entries()) {
      await terminal.press(key);
      await terminal.shows(word === 'please' && index === 0 ? 'Enter confirms' : `› ${word.slice(0, index + 1)}`);
    }
    await terminal.press('C-c');
  }
  await terminal.shows('[y] allow');
  await terminal.press('a');
  await terminal.shows('Always allow this command in this job? Enter confirms');
  await terminal.press('Enter');
  await box.reach(job, 'review');
  expect(await project.json(['project', 'allowed'])).toEqual([]);
});

test('run --wait can edit a command first, and log --full has all of its output', async () => {
  const project = await Project.create(box, { 'long.txt': `${'line\n'.repeat(20)}the end\n` });
  const terminal = await openTerminal(box, project.path);
  await terminal.enter(
    `EDITOR="sed -i.bak s/touch/cat/" muxcrew run --engine demo --wait '${project.message([{ run: 'touch long.txt' }])}'; echo "exit $?"`,
  );
  await terminal.shows('Edit it, then approve');
  await terminal.enter('e');
  await terminal.shows('exit 0');
  const [{ id }] = await project.json(['ls']);
  expect((await project.muxcrew(['log', id])).stdout).toContain('… 13 more');
  expect((await project.muxcrew(['log', id, '--full'])).stdout).toContain('the end');
});
