import { statSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { editorThat } from '../../support/dashboard.ts';
import { Project } from '../../support/project.ts';
import { readWhenWritten } from '../../support/sandbox.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
let [browser, page, visit] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
  ({ page, visit } = await openPage(browser, box, SIZES.phone));
});
afterAll(() => browser.close());

const press = (name) => page.getByRole('button', { name, exact: true }).click();

async function cardOf(job, kind) {
  const { id, title } = await box.decision(job, kind);
  await visit(`/inbox/${id}`);
  const card = page.getByRole('article', { name: title });
  await card.getByRole('group', { name: 'Answers' }).waitFor();
  return card;
}

test('of two questions one takes several options, and the agent gets those chosen', async () => {
  const options = [{ label: 'red', description: 'warm' }, { label: 'green' }, { label: 'blue' }];
  const job = await (await Project.create(box)).run([
    { ask: { text: 'Which?', options, multiple: true } },
    { ask: { text: 'One?', options, multiple: false } },
  ]);
  const several = await cardOf(job, 'question');
  for (const label of ['red: warm', 'blue']) await several.getByLabel(label).check();
  await press('Send');
  await box.event(job, 'request.answered');
  await cardOf(job, 'question');
  await press('green');
  await box.reach(job, 'done');
  expect((await box.events(job)).flatMap(({ role, text }) => (role === 'assistant' ? text : []))).toEqual([
    'You chose red and blue.',
    'You chose green.',
  ]);
});

test('a huge command is there whole, and its card says when the agent has withdrawn it', async () => {
  const command = `echo '\`\`\`\` @everyone' ${'x`y '.repeat(2500)}end`;
  const project = await Project.create(box);
  const job = await project.run([{ run: command }]);
  const card = await cardOf(job);
  expect(await card.textContent()).toContain(command);
  await project.json(['interrupt', job.id]);
  await card.getByText('the agent withdrew it').waitFor();
  expect(await card.getByRole('button', { name: 'Allow' }).count()).toBe(0);
});

test('an answer that comes second is told of the first, and does not reach the agent', async () => {
  const project = await Project.create(box);
  const job = await project.run([{ run: 'touch a.txt' }]);
  const card = await cardOf(job);
  const { id } = await box.decision(job);
  await page.route('**/api/decisions/answer', (route) => project.json(['deny', id]).then(() => route.continue()));
  const answering = page.waitForResponse('**/api/decisions/answer');
  await press('Allow');
  expect((await answering).ok()).toBe(false);
  await page.unrouteAll();
  await card
    .getByText(/answered from the command line: Deny/)
    .first()
    .waitFor();
  expect((await box.reach(job, 'done', 'review')).state).toBe('done');
});

test('the base is updated from the board, the commit message is edited on its card, and the base is pushed', async () => {
  const { project, colleague } = await Project.withUpstream(box);
  await colleague.publish({ 'theirs.txt': '' });
  const job = await project.reviewed({ 'a.txt': 'a' });
  await (await cardOf(job, 'merge')).getByText('main is 1 commit behind origin/main.').waitFor();
  await visit('/board');
  await press('Update main');
  await page.getByRole('button', { name: 'Update main' }).waitFor({ state: 'detached' });
  await cardOf(job, 'merge');
  await press('Edit the commit message');
  await page.getByLabel('Your version of the commit message').fill('My words\n\nAnd why.');
  await press('Approve this version');
  await box.reach(job, 'done');
  await visit('/board');
  await press('Push main');
  await expect.poll(() => project.git('log', '-1', '--format=%B', 'origin/main')).toBe('My words\n\nAnd why.\n');
});

test('muxcrew web signs a browser in with no code among its arguments', async () => {
  const given = box.path();
  const { stdout } = await box.muxcrew(['web'], { env: { BROWSER: editorThat(box, `echo "$@" > ${given}`) } });
  const address = await readWhenWritten(given);
  expect([address.includes(/pair=(\w+)/.exec(stdout)[1]), statSync(new URL(address)).mode & 0o777]).toEqual([
    false,
    0o600,
  ]);
  const other = await (await browser.newContext()).newPage();
  await other.goto(address);
  await other.getByRole('heading', { name: 'Check-in' }).waitFor();
});
