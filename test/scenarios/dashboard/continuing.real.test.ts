import { expect, onTestFinished, test } from 'vitest';
import { openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { cliPath, provideCli } from '../../support/real-clis.ts';
import { SUBJECTS } from '../../support/subjects.ts';
import { openTerminal } from '../../support/terminal.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const cli = SUBJECTS.claude;
const box = useSandbox({ env: cli.offline });
provideCli(box, 'claude');

test('a conversation is chosen in a terminal, and its job is forked in the dashboard', async () => {
  const [model, project] = [await cli.startModel([{ text: 'Seen.', repeat: true }]), await Project.create(box)];
  onTestFinished(() => model.close());
  const env = cli.configure(box.env.HOME, model);
  await box.exec(cliPath('claude'), ['-p'], { cwd: project.path, env, input: 'Mend the gate', reject: true });
  const jobs = () => box.api.call('jobs.list', { folder: project.path });
  await project.json(['project', 'add']);

  const terminal = await openTerminal(box, project.path);
  const variables = Object.entries(env).map((pair) => pair.join('='));
  await terminal.enter(`${variables.join(' ')} muxcrew run --backlog --resume 'and paint it'`);
  expect(await terminal.shows('Continue which?')).toMatch(/1 +claude .* Mend the gate/);
  await terminal.enter('1');
  await terminal.shows(/check: none/);
  await expect.poll(jobs).toMatchObject([{ title: 'Mend the gate', engine: 'claude', state: 'backlog' }]);

  const dashboard = await openDashboard(box, project, { env });
  await dashboard.press('b');
  await dashboard.shows('Mend the gate');
  await dashboard.press('.');
  await dashboard.shows('Fork it');
  await dashboard.type('Fork');
  await dashboard.press('Enter');
  await dashboard.shows('What should the fork do?');
  await dashboard.press('Enter');
  await dashboard.shows('The fork waits for a message.');
  const [, fork] = await jobs();
  await project.json(['say', fork.id, 'in red'], { env });
  await expect.poll(() => model.lastSeen()).toMatch(/Mend the gate.*and paint it.*in red/);
});
