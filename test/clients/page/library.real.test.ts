import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const FILE = '.muxcrew/workflows/old.yaml';
const STEPS = 'steps:\n  - id: plan\n    prompt: Plan it.\n';

const box = useSandbox();
let [browser, page, faults, visit] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
  ({ page, faults, visit } = await openPage(browser, box, SIZES.desktop));
});
afterEach(() => expect(faults).toEqual([]));
afterAll(() => browser.close());

const press = (name) => page.getByRole('button', { name, exact: true }).click();
const saysAt = (label, text) =>
  page
    .locator('.field', { has: page.getByLabel(label) })
    .getByText(text)
    .waitFor();
const isSaved = () => page.getByText('Saved', { exact: true }).waitFor();

async function openProject(path, files) {
  const project = await Project.create(box, files);
  await project.configure('engine', 'demo');
  await visit(`${path}?project=${project.path}`);
  return project;
}

test("an old draft of an agent's file does not overwrite what was saved meanwhile", async () => {
  const file = '.muxcrew/agents/critic.md';
  const project = await openProject('/agents/critic', { [file]: 'Be kind.\n\nBe brief.\n' });
  await page.getByLabel('critic.md').fill('Be strict.\n\nBe brief.\n');
  await page.getByRole('link', { name: 'Back to the agents' }).click();
  await box.api.call('agents.save', { folder: project.path, name: 'critic', text: 'Be kind.\n\nBe thorough.\n' });
  await page.goBack();
  await press('Save');
  await page.getByRole('region', { name: 'Theirs' }).getByText('Be thorough.').waitFor();
  expect(project.read(file)).toBe('Be kind.\n\nBe thorough.\n');
  await press('Join the two');
  await press('Save');
  await isSaved();
  expect(project.read(file)).toBe('Be strict.\n\nBe thorough.\n');
});

test.for([
  ['agent', '/agents', '.muxcrew/agents/old.md', 'A new file'],
  ['skill', '/skills', '.muxcrew/skills/old/SKILL.md', 'A new file'],
  ['workflow', '/teams', FILE, 'The file'],
])('a new %s cannot have a name that is taken, and follows its own to another', async ([noun, path, file, label]) => {
  const named = (name) => (noun === 'workflow' ? `name: ${name}\n${STEPS}` : `---\nname: ${name}\n---\nDo it.\n`);
  await openProject(path, { [file]: named('old') });
  const name = page.getByLabel(`The name of a new ${noun}`);
  await name.fill('old');
  await name.press('Enter');
  await saysAt('The name of a new', 'Choose another');
  await name.fill('alpha');
  await name.press('Enter');
  if (noun === 'workflow') await page.getByRole('link', { name: 'YAML' }).click();
  await page.getByLabel(label).fill(named('old'));
  await press('Save');
  await saysAt(label, 'has the name old already');

  await page.getByLabel(label).fill(named('beta'));
  await press('Save');
  await page.waitForURL(/\/beta\?/);
  await page.reload();
  await page.getByRole('heading', { name: 'beta' }).waitFor();
  const text = page.locator('textarea.code');
  expect(await text.inputValue()).toBe(named('beta'));
  await text.fill(`${named('beta')}# Again\n`);
  await press('Save');
  await isSaved();
  expect(await page.getByRole('link', { name: /^Not sent or saved/ }).count()).toBe(0);
});

test('a new step is refused if its id is taken, or else is selected; what is typed in it outlasts a reload', async () => {
  const project = await openProject('/workflows/old', { [FILE]: STEPS, '.muxcrew/agents/critic.md': 'Be kind.' });
  await page.locator('.react-flow__node[data-id=plan]').click();
  await page.getByRole('heading', { name: 'Step plan' }).waitFor();
  await page.getByLabel('The id of a new step').fill('plan');
  await press('Add the step');
  await saysAt('The id of a new step', 'There is a step plan already.');

  await page.getByLabel('The id of a new step').fill('test');
  await press('Add the step');
  await page.locator('.react-flow__node.selected[data-id=test]').waitFor();
  const typed = ' Test: "it" #1 \n\nnow ';
  await page.keyboard.type(typed);
  await page.getByRole('combobox', { name: 'Agent' }).selectOption('critic');
  await page.reload();
  expect(await page.getByLabel('Its prompt').inputValue()).toBe(typed);
  await press('Save');
  await isSaved();
  expect(parse(project.read(FILE)).steps).toEqual([
    { id: 'plan', prompt: 'Plan it.' },
    { id: 'test', prompt: typed, agent: 'critic' },
  ]);
});

test('a saved workflow that names an engine which is not there says so', async () => {
  await openProject('/workflows/old', { [FILE]: `${STEPS}    engine: cluade\n` });
  await page.getByText(/it cannot run here.*cluade/).waitFor();
});
