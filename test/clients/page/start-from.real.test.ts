import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { openDashboard } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { eventually } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

async function projectWithBranches() {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  await project.git('branch', 'release');
  await project.git('switch', '--quiet', '-c', 'half-done');
  await project.commit({ 'earlier.txt': 'earlier\n' });
  await project.git('switch', '--quiet', 'main');
  return { project, brief: project.message([{ write: 'agents.txt', content: 'new\n' }]) };
}

async function reviewedIn(project) {
  const job = await eventually(async () => (await box.api.call('jobs.list', { folder: project.path }))[0]);
  expect(await box.reach(job, 'review')).toMatchObject({ startedFrom: 'the branch half-done', base: 'release' });
  return job;
}

test("the page picks a branch and a base, and shows the agent's part alone", async () => {
  const { project, brief } = await projectWithBranches();
  const browser = await launchBrowser(box);
  onTestFinished(() => browser.close());
  const { page, faults, visit } = await openPage(browser, box, SIZES.desktop);
  await visit(`/new?project=${encodeURIComponent(project.path)}`);
  await page.getByLabel('What should the agent do?').fill(brief);
  await page.getByText('More options').click();
  await page.getByLabel('Start from').selectOption('a branch');
  await page.getByLabel('Branch to continue').selectOption('half-done');
  await page.getByLabel('Merge into').selectOption('release');
  await page.getByRole('button', { name: 'Create the job' }).click();

  const job = await reviewedIn(project);
  await page.getByText('Merge into half-done instead').waitFor();
  await visit(`/jobs/${job.id}/diff`);
  const earlier = page.locator('.diff').getByText('earlier.txt').first();
  await earlier.waitFor();
  await page.getByLabel('Without the work from the branch half-done').click();
  await earlier.waitFor({ state: 'detached' });
  await page.locator('.diff').getByText('agents.txt').first().waitFor();
  expect(faults).toEqual([]);
});

test("the dashboard does the same, and the shell completes the branch's name", async () => {
  const { project, brief } = await projectWithBranches();
  const complete = (...words) => project.muxcrew(['completion', 'fish', '--choices', '--', ...words]);
  for (const words of [['run', '--from'], ['run', '--base'], ['adopt']])
    expect((await complete(...words, 'h')).stdout).toBe('half-done');
  const dashboard = await openDashboard(box, project);
  await dashboard.press('c');
  await dashboard.type(brief);
  for (const key of ['BTab', 'Right', 'BTab', 'Right']) await dashboard.press(key);
  await dashboard.shows('from a branch');
  await dashboard.press('Enter');
  for (const [title, branch] of [
    ['Branch to continue', 'half'],
    ['Merge into', 'release'],
  ]) {
    await dashboard.shows(title);
    await dashboard.type(branch);
    await dashboard.press('Enter');
  }
  await reviewedIn(project);
  await dashboard.press('D');
  await dashboard.shows('1 of 2 files');
  await dashboard.press('F');
  await dashboard.shows('1 of 1 file, since the job began');
});
