import { cpSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { installed } from '../../../src/install.ts';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';
import { faultsOfLook } from './looks.ts';

const filler = (count, line = (n) => `Line ${n}.`) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('');

describe.for(Object.entries(SIZES))('on a %s', ([, options]) => {
  const box = useSandbox();
  let [browser, page, faults, visit] = [];
  beforeAll(async () => {
    browser = await launchBrowser(box);
    ({ page, faults, visit } = await openPage(browser, box, options));
  });
  afterEach(() => expect(faults).toEqual([]));
  afterAll(() => browser.close());

  const link = (name) => page.getByRole('link', { name }).first();
  const showMore = () => page.getByRole('button', { name: 'Show more' });
  /** In the window, and under nothing. */
  const expectInSight = (locator) =>
    expect
      .poll(() =>
        locator.evaluate((element) => {
          const { left, top } = element.getBoundingClientRect();
          return element.contains(element.getRootNode().elementFromPoint(left + 4, top + 8));
        }),
      )
      .toBe(true);

  test("a code hit opens the file at its line, under the file's name, and the search is still there afterwards", async () => {
    const others = filler(200, (n) => `function other${n}() { return ${n}; }`);
    const long = `function roundCents() {\n${filler(30, (n) => `  step(${n});`)}}\n`;
    const project = await Project.create(box, { 'src/shop/money.js': `${others}${long}${others}` });
    await project.json(['project', 'add']);
    await visit(`/map?project=${project.path}`);
    await page.getByLabel('Search by meaning').fill('roundCents');
    await link('src/shop/money.js:').click();
    await expectInSight(page.locator('.cm-activeLine', { hasText: 'function roundCents' }));
    await expectInSight(page.getByRole('heading', { name: 'money.js' }));
    await visit('/map');
    await link('src/shop/money.js:').waitFor();
    await page.reload();
    expect(await page.getByLabel('Search by meaning').inputValue()).toBe('roundCents');
  });

  test('a hit in a document opens at its passage, and so do its files from Files and Documents', async () => {
    const { path } = await box.api.call('spaces.create', { name: 'papers' });
    for (const name of ['lease.pdf', 'lease.docx', 'costs.xlsx'])
      cpSync(installed('test/knowledge/documents/samples', name), `${path}/${name}`);
    new Project(box, path).write({ 'notes.md': `${filler(900)}\n# Zebras\n\nThey graze.\n\n# End\n${filler(900)}` });
    for (const [query, cited, text] of [
      ['dogs', 'lease.pdf, page 2', /dogs/i],
      ['dogs', 'lease.docx:', /dogs/i],
      ['telescope', 'costs.xlsx, sheet May', /telescope/i],
      ['zebras', 'notes.md:', 'Zebras'],
    ]) {
      await visit(`/documents?project=${path}&q=${query}`);
      await link(cited).click();
      await expectInSight(page.locator('mark', { hasText: text }).first());
    }
    await page.getByRole('button', { name: 'Show earlier lines' }).click();
    await showMore().click();
    expect(await page.getByText('Line 899.').count()).toBe(2);
    await link('Edit').click();
    await expectInSight(page.locator('.cm-line', { hasText: 'Zebras' }));
    for (const view of ['/files?', '/documents?q=&']) {
      await visit(`${view}project=${path}`);
      await link(/^lease.pdf$/).click();
      await page.getByRole('heading', { name: 'Page 2' }).waitFor();
    }
    expect(await faultsOfLook(page)).toEqual({ overflow: 0, violations: [] });
  });

  test('a save at the end of a long file that has changed brings the two versions into sight', async () => {
    const project = await Project.create(box, { 'long.txt': filler(300) });
    await project.json(['project', 'add']);
    await visit(`/files?project=${project.path}&path=long.txt&line=300`);
    await page.locator('.cm-activeLine').click();
    await page.keyboard.type('mine');
    project.write({ 'long.txt': `theirs\n${filler(300)}` });
    await page.getByRole('button', { name: 'Save' }).click();
    await expectInSight(page.getByRole('heading', { name: 'What you changed' }));
    await page.getByRole('button', { name: 'Take theirs' }).click();
    await page.locator('.cm-line', { hasText: 'theirs' }).waitFor();
  });

  test('an upload replaces a file of its name only when asked to', async () => {
    const space = new Project(box, (await box.api.call('spaces.create', { name: 'uploads' })).path);
    space.write({ 'a.txt': 'old' });
    await visit(`/documents?project=${space.path}`);
    const files = ['a.txt', 'b.txt'].map((name) => ({ name, mimeType: 'text/plain', buffer: Buffer.from('new') }));
    await page.getByLabel('Upload files').setInputFiles(files);
    await page.getByText('Added 1 file.').waitFor();
    await link('b.txt').waitFor();
    expect(space.read('a.txt')).toBe('old');
    await page.getByRole('button', { name: 'Replace 1 file' }).click();
    await page.getByText('Added 2 files.').waitFor();
    expect(space.read('a.txt')).toBe('new');
  });

  test('spend by 35 jobs adds up at first, and every row can be reached', async () => {
    await box.query(`
      insert into ledger (job_id, run_id, model, usd, is_final, is_estimate)
      select 'j' || n, 'r' || n, 'm', n, true, false from generate_series(1, 35) as n`);
    await visit('/spend');
    const costs = async () =>
      (await page.getByRole('region', { name: 'By job' }).locator('strong').allTextContents()).map((text) =>
        Number(text.slice(1)),
      );
    const addUp = async () => (await costs()).reduce((sum, usd) => sum + usd, 0);
    await page.getByText('The other 5').waitFor();
    expect([await page.locator('.figure').textContent(), await addUp()]).toEqual(['$630.00', 630]);
    await showMore().click();
    await expect.poll(costs).toHaveLength(35);
    expect([await addUp(), await showMore().count()]).toEqual([630, 0]);
  });

  test('all of a long list of files can be reached, and an exact name is first', async () => {
    const many = Array.from({ length: 120 }, (_, n) => [`a.js${n}`, '']);
    const project = await Project.create(box, { ...Object.fromEntries(many), 'very/deep/in/the/tree/a.js': '' });
    await project.json(['project', 'add']);
    await visit(`/files?project=${project.path}`);
    await page.getByLabel('Find a file').fill('a.js');
    const rows = page.locator('.paths a');
    await expect.poll(() => rows.first().textContent()).toBe('very/deep/in/the/tree/a.js');
    await showMore().click();
    await expect.poll(() => rows.count()).toBe(121);
  });

  test('the board shows more cards on request, and keeps its search and project through a look elsewhere', async () => {
    const project = await Project.create(box);
    for (let n = 0; n < 52; n++)
      await box.api.call('jobs.create', { folder: project.path, brief: `Card ${n}.`, engine: 'demo', backlog: true });
    await visit(`/board?project=${project.path}`);
    const cards = () => page.getByRole('article').count();
    await showMore().click();
    await expect.poll(cards).toBe(52);
    await page.getByLabel('Search').pressSequentially('Card 51');
    await link(/^Inbox/).click();
    await link(/^Board/).click();
    await expect.poll(cards).toBe(1);
    expect([await page.getByLabel('Search').inputValue(), await page.getByLabel('Project').inputValue()]).toEqual([
      'Card 51',
      project.path,
    ]);
    await page.getByLabel('Search').fill('');
    await visit('/board');
    expect(await page.getByLabel('Search').inputValue()).toBe('');
  });

  test("a bake-off shows each job's figures and summary, and leads to its diff and its pick", async () => {
    const project = await Project.create(box);
    const brief = project.message([{ write: 'a.txt', content: 'a' }, { say: 'I wrote **a**.' }]);
    const [easy, complex] = await box.api.call('bakeoff.start', {
      folder: project.path,
      brief,
      on: ['demo:easy', 'demo:complex'],
    });
    for (const job of [easy, complex]) await box.reach(job, 'review');
    await visit(`/jobs/${easy.id}/bake-off`);
    await page.getByRole('row', { name: /demo:complex 1 file/ }).waitFor();
    const entry = page.getByRole('region', { name: 'demo:complex', exact: true });
    await entry.getByText('I wrote a.').waitFor();
    expect(await entry.getByRole('link', { name: 'Diff' }).getAttribute('href')).toBe(`/jobs/${complex.id}/diff`);
    expect(await faultsOfLook(page)).toEqual({ overflow: 0, violations: [] });
    await entry.getByRole('button', { name: 'Pick' }).click();
    await box.reach(easy, 'cancelled');
  });
});
