import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { useSandbox } from '../../support/use-sandbox.ts';
import { faultsOfLook } from './looks.ts';

const box = useSandbox();
let [browser, page, faults, visit] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
  ({ page, faults, visit } = await openPage(browser, box, { ...SIZES.phone, timezoneId: 'Asia/Tokyo' }));
});
afterEach(() => expect(faults).toEqual([]));
afterAll(() => browser.close());

const press = (name) => page.getByRole('button', { name, exact: true }).click();
const sees = (text) => page.getByText(text).first().waitFor();

/** 123 sales to as many of 1,200 people. Buyer n spends n, but the first is paid 50. */
async function installShop(name) {
  const chart = (shape, group_by) => ({ model: 'sale', shape, group_by, measure: 'sum(amount)' });
  const sale = { what: { type: 'text', required: true }, note: 'text', amount: 'decimal', at: 'datetime' };
  const manifest = {
    name,
    models: {
      sale: { fields: { ...sale, buyer: 'ref:person', prototype: 'int' } },
      person: { fields: { name: 'text' } },
    },
    views: {
      list: { model: 'sale', columns: ['what', 'note', 'at', 'buyer'] },
      bars: chart('bar', 'buyer'),
      pie: chart('pie', 'buyer'),
      line: chart('line', 'amount'),
    },
  };
  await box.api.call('apps.install', { manifest: stringify(manifest) });
  await box.query(`insert into app_${name}.person (name) select 'p' || n from generate_series(1, 1200) n`);
  await box.query(`insert into app_${name}.sale (what, amount, buyer)
    select 'thing', case n when 1 then -50 else n end, n from generate_series(1, 123) n`);
  const which = { app: name, model: 'sale' };
  return {
    set: (id, values) => box.api.call('rows.update', { ...which, id, values }),
    get: async (id) => (await box.api.call('rows.list', { ...which, where: [`id:eq:${id}`] })).rows[0],
  };
}

async function rowRequestsOf(path, text) {
  const asked = [];
  const note = (request) => request.url().includes('/api/rows/') && asked.push(request.url());
  page.on('request', note);
  await visit(path);
  await page.getByText(text, { exact: true }).waitFor({ state: 'attached' });
  page.off('request', note);
  return asked.length;
}

test('an app is described, its manifest is read, and only then is it installed', async () => {
  const installedApps = async () => (await box.api.call('apps.list', {})).apps.map(({ id }) => id);
  await box.json(['config', 'set', 'engine', 'demo']);
  box.script('my books', [{ say: '```yaml\nname: Books\nmodels:\n  book:\n    fields: { title: text }\n```' }]);

  await visit('/apps');
  await page.getByLabel('Describe an app').fill('A list of my books');
  await press('Design it');
  const install = page.getByRole('button', { name: 'Install this app' });
  await install.waitFor();
  await sees('fields: { title: text }');
  expect(await installedApps()).not.toContain('books');
  await install.click();
  await sees('installed as books');
  expect(await installedApps()).toContain('books');
  expect(await install.count()).toBe(0);
});

test('a negative sum looks negative in every chart, and the groups past a hundred are one', async () => {
  await installShop('charts');
  await visit('/apps/charts/bars');
  const barOf = (name) => page.getByRole('row', { name, exact: true }).locator('rect').boundingBox();
  const [loss, gain] = [await barOf('p1 -50'), await barOf('p100 100')];
  expect(loss.x + loss.width).toBeCloseTo(gain.x, 0);
  expect(gain.width / loss.width).toBeCloseTo(2, 1);
  await page.getByRole('row', { name: '(24 others) 324' }).waitFor();

  await visit('/apps/charts/pie');
  await page.getByRole('row', { name: 'p1 -50 none' }).waitFor();
  await sees('A negative figure has no slice');
  // Of 7,625, which is all that 122 buyers spent.
  await page.getByRole('row', { name: 'p123 123 1.6%' }).waitFor();
  await page.getByRole('row', { name: '(24 others) 324 4.2%' }).waitFor();
  expect(await faultsOfLook(page)).toEqual({ overflow: 0, violations: [] });

  await box.query('delete from app_charts.sale where id > 3');
  await visit('/apps/charts/line');
  const line = page.getByRole('img', { name: 'A line' });
  await expect.poll(() => line.locator('text').allTextContents()).toEqual(['0', '3', '-50', '-50', '3']);
});

test('a list is filtered by whatever it shows, and refs cost no request for each row', async () => {
  await (await installShop('lists')).set(7, { note: 'green tea', at: '2027-01-31T03:30Z' });
  // A view asks once, and once more when its stream of events has opened.
  for (const path of ['list', 'bars', 'list?row=100'])
    expect(await rowRequestsOf(`/apps/lists/${path}`, 'p100')).toBeLessThanOrEqual(4);
  for (const typed of ['green', '12:30', 'tea ', 'p7 tea', 'note:notnull ']) {
    await visit('/apps/lists/list');
    await sees('1 to 100 of 123 rows');
    await page.getByLabel('Filter').pressSequentially(typed);
    await page.getByText('1 row', { exact: true }).waitFor();
    await page.getByRole('row', { name: 'thing green tea 2027-01-31 12:30 p7' }).waitFor();
    expect(await page.getByLabel('Filter').inputValue()).toBe(typed);
  }
});

test("a row's form has a heading, fitting keys and a picker for any ref, and Back returns to the same rows", async () => {
  const shop = await installShop('forms');
  await shop.set(110, { at: '2027-01-31T03:30:15.250Z' });
  await visit('/apps/forms/list');
  await press('Next');
  await press('Edit row 110');
  await page.getByRole('heading', { name: 'Sale 110' }).waitFor();
  await page.goBack();
  await sees('101 to 123 of 123 rows');

  await press('Edit row 110');
  const field = (label) => page.getByLabel(label, { exact: true });
  expect(await field('Amount').getAttribute('inputmode')).toBe('decimal');
  expect(await field('Prototype').getAttribute('inputmode')).toBe('numeric');
  expect(await field('At').inputValue()).toBe('2027-01-31T12:30:15');
  await page.getByLabel('Search for a person').fill('p999');
  await page.getByRole('combobox', { name: 'Buyer' }).selectOption('p999');
  await field('At').press('Backspace');
  await press('Save the row');
  await sees('Fill in every part of this, or none.');
  await field('At').fill('2027-02-01T09:00');
  await page.getByRole('button', { name: 'Change the sign' }).first().click();
  await field('Prototype').fill('2.5');
  await press('Save the row');
  await page
    .locator('.field', { has: field('Prototype') })
    .getByText('This must be a whole number')
    .waitFor();
  expect(await faultsOfLook(page)).toEqual({ overflow: 0, violations: [] });
  await field('Prototype').fill('2');
  await press('Save the row');
  await sees('101 to 123 of 123 rows');
  expect(await shop.get(110)).toMatchObject({
    buyer: 999,
    prototype: 2,
    amount: '-110',
    at: '2027-02-01T00:00:00.000Z',
  });
});

test('a field that was changed elsewhere is not overwritten, even if the page has not heard of it', async () => {
  const shop = await installShop('tabs');
  await visit('/apps/tabs/list?row=1');
  await page.getByLabel('Note').fill('mine');
  await box.query(`update app_tabs.sale set note = 'theirs', what = 'other' where id = 1`);
  await press('Save the row');
  await page.getByRole('region', { name: 'Theirs' }).getByText('theirs', { exact: true }).waitFor();
  expect(await shop.get(1)).toMatchObject({ note: 'theirs' });
  await press('Keep mine');
  await press('Save the row');
  await page.getByRole('row', { name: 'other mine' }).waitFor();
});
