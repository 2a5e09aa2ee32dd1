import { basename } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';
import { faultsOfLook } from './looks.ts';

const box = useSandbox();
let [browser, page, visit, faults, project, folder] = [];
beforeAll(async () => {
  project = await Project.create(box, { '.muxcrew/agents/critic.md': 'Be strict.' });
  folder = project.path;
  await project.configure('engine', 'demo');
  browser = await launchBrowser(box);
  ({ page, visit, faults } = await openPage(browser, box, SIZES.phone));
});
afterEach(() => expect(faults).toEqual([]));
afterAll(() => browser.close());

const formOf = (name, tab = page) => tab.getByRole('form', { name, exact: true });
const ofProject = (name) => formOf(`${name} in ${basename(folder)}`);
const press = (within, name) => within.getByRole('button', { name }).click();
const own = async (key, scope = { folder }) => (await box.api.call('config.layers', scope)).own[key];
const optionsOf = (select) => select.locator('option').allTextContents();
const expectSound = async () => expect(await faultsOfLook(page)).toEqual({ overflow: 0, violations: [] });

async function enter(form, text) {
  await form.getByRole('textbox').fill(text);
  await page.keyboard.press('Enter');
}

test('a cap outlasts a reload, and $12 is saved by a tap on another view', async () => {
  await visit('/settings');
  const cap = formOf('Daily cap');
  await cap.getByRole('textbox').fill('9');
  await page.route('**/api/config/set', (request) => request.abort());
  await page.reload();
  await page.unroute('**/api/config/set');
  await cap.getByText('Not saved').waitFor();
  await press(cap, 'Save');
  await expect.poll(() => own('daily_cap_usd', {})).toBe(9);

  await cap.getByRole('textbox').fill('$12');
  await page
    .getByRole('link', { name: /^Inbox/ })
    .first()
    .click();
  await expect.poll(() => own('daily_cap_usd', {})).toBe(12);
  await page.goBack();
  await expect.poll(() => cap.getByRole('textbox').inputValue()).toBe('12');
});

test("a project's cap that equals the inherited one is its own, until it is set to inherit", async () => {
  await box.json(['config', 'set', 'job_budget_usd', '5']);
  await visit('/settings');
  const cap = ofProject('Budget of a job');
  await cap.getByText('Inherited: from your settings for all projects').waitFor();
  expect(await cap.getByRole('textbox').getAttribute('placeholder')).toBe('Inherited: 5');
  await enter(cap, '5');
  await expect.poll(() => own('job_budget_usd')).toBe(5);
  await box.json(['config', 'set', 'job_budget_usd', '50']);
  await cap.getByText("This project's own. It would inherit: 50").waitFor();
  await press(cap, /^Inherit/);
  await expect.poll(() => own('job_budget_usd')).toBeUndefined();

  await ofProject('Merge strategy').getByRole('combobox').selectOption('squash');
  await expect.poll(() => own('merge_strategy')).toBe('squash');
  await enter(ofProject('Allowed hosts'), 'a.example, localhost:5432');
  await expect.poll(() => own('allow_hosts')).toEqual(['a.example', 'localhost:5432']);
  await enter(ofProject('Check'), '""');
  await expect.poll(() => own('check')).toBe('');
});

test('engines, agents and models are picked, and an unknown model is saved only when asked twice', async () => {
  await visit('/settings');
  await expect.poll(() => optionsOf(formOf('Engine').getByRole('combobox'))).toContain('demo');
  await ofProject('Reviewer').getByRole('combobox').selectOption('critic');
  await expect.poll(() => own('reviewer')).toBe('critic');

  const model = ofProject('Model');
  await model.getByRole('combobox').selectOption('Another model…');
  await enter(model, 'scriptde');
  await model
    .getByRole('alert')
    .getByText(/Did you mean scripted\?$/)
    .waitFor();
  await page.keyboard.press('Enter');
  await expectSound();
  expect(await own('model')).toBeUndefined();
  await press(model, 'Save it anyway');
  await expect.poll(() => own('model')).toBe('scriptde');
  await model.getByRole('combobox').selectOption('scripted');
  await expect.poll(() => own('model')).toBe('scripted');
});

test('the queue is paused, put in order and resumed', async () => {
  await visit('/settings');
  const queue = page.getByRole('region', { name: 'Queue' });
  await press(queue, 'Pause the queue');
  await queue.getByText('You paused the queue.').waitFor();
  const jobs = [];
  for (const title of ['one', 'two', 'three'])
    jobs.push(
      await project.run([{ say: 'Yes?' }], ['--title', title, ...(title === 'one' ? ['--priority', 'high'] : [])]),
    );
  const order = () => queue.getByRole('link').allTextContents();
  await expect.poll(order).toEqual(['1 · one', '2 · two', '3 · three']);
  await press(queue.getByRole('article', { name: 'three' }), 'Move to the front');
  await expect.poll(order).toEqual(['1 · three', '2 · one', '3 · two']);
  await press(queue.getByRole('article', { name: 'one' }), 'Move down');
  await expect.poll(order).toEqual(['1 · three', '2 · two', '3 · one']);
  await expectSound();
  await press(queue, 'Resume the queue');
  for (const job of jobs) await box.reach(job, 'waiting');
});

test("two tabs save a routine's prompt and its zone, and an emptied field is emptied or refused", async () => {
  const fresh = { kind: 'chat', cron: '0 0 29 2 *', zone: 'UTC', prompt: 'Old.', budget: 2 };
  await box.api.call('routines.add', { folder, name: 'daily', ...fresh });
  const stored = async () => (await box.api.call('routines.list', { folder }))[0];
  await visit('/routines/daily');
  // It hears of no change, so it saves from what it first saw.
  const tab = await page.context().newPage();
  await tab.route('**/api/events*', (request) => request.abort());
  await tab.goto(page.url());
  const [first, second] = [page, tab].map((one) => formOf('The routine daily', one));
  for (const one of [page, tab]) await one.getByText('Edit', { exact: true }).click();
  await first.getByLabel('Prompt').fill('New.');
  await press(first, 'Save');
  await first.getByText('Saved', { exact: true }).waitFor();
  await second.getByLabel('Time zone').selectOption('Asia/Tokyo');
  await press(second, 'Save');
  await expect.poll(stored).toMatchObject({ prompt: 'New.', zone: 'Asia/Tokyo' });
  await tab.close();

  await first.getByLabel('Prompt').fill('');
  await first.getByLabel('Budget in dollars').fill('');
  await press(first, 'Save');
  await first.locator('.field', { hasText: 'Prompt' }).getByText('The prompt is empty').waitFor();
  await expectSound();
  await first.getByLabel('Prompt').fill('New.');
  await press(first, 'Save');
  await expect.poll(async () => (await stored()).budget).toBeUndefined();
});

test("a team's leader is picked from its members or emptied, and a member is removed", async () => {
  await project.json(['team', 'new', 'web', 'lead/planner', 'ui/coder', 'api=demo', '--leader', 'api']);
  const stored = async () => (await project.json(['team', 'ls']))[0];
  await visit('/teams');
  await page.locator('summary', { hasText: 'web' }).click();
  const form = formOf('The team web');
  expect(await optionsOf(form.getByLabel('Leader'))).toEqual(['The first', 'lead', 'ui', 'api']);
  await form.getByLabel('Leader').selectOption('');
  await form.getByLabel('Role').first().fill('');
  await press(form, 'Remove member 2');
  await press(form, 'One more member');
  await form.getByLabel('Member 3', { exact: true }).fill('tester');
  await press(form, 'Save');
  await form.getByText('Saved', { exact: true }).waitFor();
  expect(await stored()).toMatchObject({ leader: 'lead' });
  expect((await stored()).members).toEqual([{ name: 'lead' }, { name: 'api', engine: 'demo' }, { name: 'tester' }]);
  await expectSound();
});
