import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installed } from '../../../src/install.ts';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
let [browser, page, faults, visit, project] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
  ({ page, faults, visit } = await openPage(browser, box, SIZES.desktop));
  project = await Project.create(box, { '.muxcrew/agents/critic.md': 'Be kind.' });
  await project.configure('engine', 'demo');
});
afterAll(() => browser.close());

const create = (title, text) => box.api.call('wiki.create', { folder: project.path, title, text });
const editorIn = (tab) => tab.getByRole('textbox', { name: 'The page' });

const live = (id) => box.api.call('wiki.get', { page: id });
const save = async (id, change) => {
  const { revision: base, text } = await live(id);
  return box.api.call('wiki.save', { page: id, base, text, ...change });
};
const press = (name, tab = page) => tab.getByRole('button', { name, exact: true }).click();
const ICON = installed('src/clients/page/public/icon.png');

test('text that is typed past a conflict outlasts a reload, and Keep mine leaves a new title alone', async () => {
  const { id } = await create('Shared', '');
  await visit(`/wiki/${id}/edit`);
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.route('**/api/wiki/save', (route) => route.abort());
  await editorIn(other).fill('Mine.');
  await page.getByLabel('Title').fill('Renamed');
  await editorIn(page).fill('Theirs.');
  const conflict = other.getByRole('region', { name: 'Two versions of The page' });
  await conflict.getByText('Theirs.').waitFor();
  await other.unrouteAll();
  await editorIn(other).pressSequentially(' And more.');

  await other.reload();
  await conflict.getByText('Mine. And more.').waitFor();
  expect([await editorIn(other).textContent(), (await live(id)).text]).toEqual(['Mine. And more.', 'Theirs.']);
  await press('Keep mine', other);
  await expect.poll(() => live(id)).toMatchObject({ title: 'Renamed', text: 'Mine. And more.' });
  await expect.poll(() => editorIn(page).textContent()).toBe('Mine. And more.');
  await other.close();
});

test('two edits of different lines are joined in the rich editor, and a pause takes no space away', async () => {
  const { id } = await create('Joined', 'One\n\nTwo\n\nThree');
  await visit(`/wiki/${id}/edit`);
  await page.route('**/api/wiki/save', (route) => route.abort());
  await editorIn(page).press('Control+End');
  await editorIn(page).pressSequentially(' mine');
  await save(id, { text: 'One theirs\n\nTwo\n\nThree' });
  await press('Join the two');
  await page.unrouteAll();
  await editorIn(page).press('Control+End');
  await editorIn(page).pressSequentially(' and ');
  await expect.poll(async () => (await live(id)).text).toBe('One theirs\n\nTwo\n\nThree mine and');
  await page.getByText('Saved', { exact: true }).waitFor();
  await page.keyboard.type('on');
  await expect.poll(async () => (await live(id)).text).toBe('One theirs\n\nTwo\n\nThree mine and on');
});

test('a revision is restored with its title only when that is chosen', async () => {
  const { id } = await create('First name', 'Old.');
  await save(id, { title: 'Second name', text: 'New.' });
  await visit(`/wiki/${id}/history`);
  await page.getByText('titled "First name"').click();
  await press('Publish this one');
  await expect.poll(() => live(id)).toMatchObject({ title: 'Second name', text: 'Old.' });
  await page.getByText('from revision 1').waitFor();
  await press('Publish it with its title');
  await page.getByRole('heading', { name: 'First name' }).waitFor();
});

test('images stay when one types on, adds more, or types with one selected', async () => {
  const { id } = await create('Pictures', '');
  await visit(`/wiki/${id}/edit`);
  const images = editorIn(page).locator('img[alt]:not([alt=""])');
  const add = async (files, count) => {
    await page.getByLabel('Add a file').setInputFiles(files);
    await expect.poll(() => images.count()).toBe(count);
    await expect.poll(() => editorIn(page).evaluate((editor) => editor === document.activeElement)).toBe(true);
  };
  await add(ICON, 1);
  await page.keyboard.type('One.');
  await add([ICON, ICON], 3);
  await page.keyboard.type('Three.');
  await images.nth(1).click();
  await page.keyboard.type('Two.');
  await expect
    .poll(async () => (await live(id)).text.replace(/!\[icon.png\]\(\S+\)/g, 'IMAGE').split('\n\n'))
    .toEqual(['IMAGE', 'One.', 'IMAGE', 'Two.', 'IMAGE', 'Three.']);
});

const CODE = Array.from(
  { length: 70 },
  (_, n) => `const total_${n} = prices[${n}] * counts[${n}] + shipping; // in cents`,
);
const LONG_PAGE = `## Sums\n\n\`\`\`js\n${CODE.join('\n')}\n\`\`\`\n\nThe end.`;

test('a page with a long code block renders, and is edited as rich text', async () => {
  const { id } = await create('Code', LONG_PAGE);
  await visit(`/wiki/${id}`);
  await page.getByRole('heading', { name: 'Sums' }).waitFor();
  expect((await page.locator('article pre').textContent()).trim()).toBe(CODE.join('\n'));
  await page.getByRole('link', { name: 'edit' }).click();
  await editorIn(page).getByText('The end.').waitFor();
  await editorIn(page).press('Control+End');
  await page.keyboard.type(' More.');
  await expect.poll(async () => (await live(id)).text).toBe(`${LONG_PAGE} More.`);
});

test.each(Object.keys(SIZES))('on a %s, every tool and the state of the save are in reach mid-page', async (size) => {
  const { id } = await create(`Long on a ${size}`, LONG_PAGE);
  const own = await openPage(browser, box, SIZES[size]);
  await own.visit(`/wiki/${id}/edit`);
  await editorIn(own.page).waitFor();
  await own.page.evaluate(() => scrollTo(0, 500));
  const reach = await own.page.locator('.toolbar :is(button, label), .submit output').evaluateAll((all) =>
    all.map((control) => {
      const { x, y, width, height } = control.getBoundingClientRect();
      const isOnTop = (top) => control.contains(document.elementFromPoint(x + width / 2, top));
      return scrollY > 0 && width >= 24 && isOnTop(y + 2) && isOnTop(y + height - 2);
    }),
  );
  expect(reach).toEqual(Array(11).fill(true));
  await own.page.close();
});

test("an edit of an agent's proposal stays while the page changes, and is published with that change", async () => {
  const { id } = await create('Refunds', 'a\n\nb\n\nc');
  await project.json(['wiki', 'write', project.message([{ say: '# Refunds\n\na\n\nb\n\nc agent' }]), '--page', id]);
  await visit(`/wiki/${id}`);
  await press('Edit');
  const version = page.getByLabel('Your version of the wiki');
  await version.fill('a\n\nb\n\nc mine');
  await save(id, { text: 'a theirs\n\nb\n\nc' });
  await press('Join the two');
  expect(await page.locator('article.decision').count()).toBe(1);
  await press('Approve this version');
  await expect.poll(async () => (await live(id)).text).toBe('a theirs\n\nb\n\nc mine');
});

test('research that is filed after a follow-up links to a page with the report', async () => {
  const report = await project.json(['research', project.message([{ say: '# Slowness\n\nThe index is missing.' }])]);
  box.script('Which table', [{ say: 'Orders.' }]);
  await project.json(['say', report.id, 'Which table?']);
  await visit(`/jobs/${report.id}`);
  await page.getByText('Orders.').waitFor();
  await press('File it in the wiki');
  await page.getByRole('link', { name: 'Slowness' }).click();
  await page.locator('article.wiki', { hasText: /The index is missing.*Which table.*Orders/s }).waitFor();
});

test('a comment shows a link to a renamed page, a suggestion for a mistyped agent, and that a slow one works', async () => {
  const { id } = await create('Draft', 'Tag it.');
  await save(id, { title: 'Release steps' });
  const job = await project.run([], ['--backlog']);
  await visit(`/jobs/${job.id}/comments`);
  async function comment(text) {
    await page.getByLabel('A comment;').fill(text);
    await press('Comment');
    await expect.poll(() => page.getByLabel('A comment;').inputValue()).toBe('');
  }
  await comment('@critc see @"Release steps"');
  await page.getByText('Did you mean critic?').waitFor();
  const gate = box.path();
  await comment(`@critic ${project.message([{ waitFor: gate }, { say: 'It is fine.' }])}`);
  await page.getByText('is working on a reply').waitFor();
  writeFileSync(gate, '');
  await page.getByText('It is fine.').waitFor();
  expect(await page.getByText('is working on a reply').count()).toBe(0);
  await page.getByRole('link', { name: 'Release steps' }).click();
  await page.getByText('Tag it.').waitFor();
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
