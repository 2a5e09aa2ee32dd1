import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
let [browser, page, faults, visit, project] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
  ({ page, faults, visit } = await openPage(browser, box, SIZES.desktop));
  project = await Project.create(box);
});
afterAll(() => browser.close());

const create = (title, text) => box.api.call('wiki.create', { folder: project.path, title, text });
const editorIn = (tab) => tab.getByRole('textbox', { name: 'The page' });

test("a save in one tab leaves another tab's unsaved text, which comes back when the page is opened again", async () => {
  const { id } = await create('Shared', '');
  await visit(`/wiki/${id}/edit`);
  const other = await page.context().newPage();
  await other.goto(page.url());
  await editorIn(other).waitFor();
  await other.route('**/api/wiki/save', (route) => route.abort());

  // The other tab types while this one's save is under way.
  await page.route('**/api/wiki/save', (route) =>
    editorIn(other)
      .fill('Unsaved.')
      .then(() => other.getByText('Not saved').waitFor())
      .then(() => route.continue()),
  );
  const saving = page.waitForResponse('**/api/wiki/save');
  await editorIn(page).fill('First.');
  await saving;
  await page.getByText('Saved', { exact: true }).waitFor();
  await page.unrouteAll();
  await other.close();

  await page.reload();
  await page.getByText('has changed this page').waitFor();
  expect([await editorIn(page).textContent(), (await box.api.call('wiki.get', { page: id })).text.trim()]).toEqual([
    'Unsaved.',
    'First.',
  ]);
});

test("a video's host is asked for nothing until it is played", async () => {
  const asked = [];
  await page.route(/^https:/, (route) => {
    asked.push(route.request().url());
    return route.fulfill({ contentType: 'text/html', body: 'A stand-in for the player' });
  });
  await visit(`/wiki/${(await create('Talk', 'https://youtu.be/abcdefghijk')).id}`);
  const play = page.getByRole('button', { name: 'Play it here' });
  await play.waitFor();
  expect(asked).toEqual([]);
  await play.click();
  await page.frameLocator('iframe').getByText('A stand-in for the player').waitFor();
  expect([asked, faults]).toEqual([['https://www.youtube-nocookie.com/embed/abcdefghijk'], []]);
});
