import { beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { openDashboard } from '../support/dashboard.ts';
import { Project } from '../support/project.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();
const sales = { app: 'shop', model: 'sale' };
const chart = (view) => box.api.call('rows.chart', { app: 'shop', view });

beforeAll(async () => {
  const by = (group_by, measure) => ({ model: 'sale', group_by, measure });
  const sale = { what: { type: 'text', required: true }, note: 'text', amount: 'decimal', at: 'datetime' };
  const manifest = {
    name: 'Shop',
    models: {
      sale: { fields: { ...sale, buyer: 'ref:person', day: 'int' } },
      person: { fields: { name: 'text', boss: 'ref:person' } },
    },
    views: { sums: by('buyer', 'sum(amount)'), means: by('buyer', 'avg(amount)'), days: by('day', 'sum(amount)') },
  };
  await box.api.call('apps.install', { manifest: stringify(manifest) });
  await box.query(`insert into app_shop.person (name) select 'p' || n from generate_series(1, 1200) n`);
  // Buyer n spends n, but the first is paid 500, and the second buys twice.
  await box.query(`insert into app_shop.sale (what, amount, buyer, day)
    select 'thing', case n when 1 then -500 else n end, n, n from generate_series(1, 123) n`);
  await box.query(`insert into app_shop.sale (what, note, amount, buyer, day, at)
    values ('Tea', 'green, at 12:30', 51, 2, 2, '2027-01-31T07:45Z')`);
});

test('the groups past a hundred are one, which is measured over their rows, and a large loss is kept', async () => {
  const [sums, means, days] = await Promise.all(['sums', 'means', 'days'].map(chart));
  for (const points of [sums, days]) {
    expect(points).toHaveLength(100);
    expect(points.reduce((sum, { value }) => sum + Number(value), 0)).toBe((123 * 124) / 2 - 1 - 500 + 51);
  }
  expect(sums.slice(-2)).toEqual([
    { label: 'p1', value: '-500' },
    { label: '(24 others)', value: '348', groups: 24 },
  ]);
  // Buyers 3 to 26, as the second's average is 26.5.
  expect(means.at(-1)).toEqual({ label: '(24 others)', value: '14.5', groups: 24 });
  expect(days.slice(0, 2)).toEqual([
    { label: '(24 earlier)', value: '-150', groups: 24 },
    { label: '25', value: '25' },
  ]);
  const { stdout } = await box.muxcrew(['app', 'chart', 'shop', 'sums']);
  expect(stdout).toMatch(/^p1 +-500 +▒{18}│$/m);
  expect(stdout).toMatch(/^p123 +123 {20,}│█{4}/m);
});

test('words are found in any field as it is shown, and a filter is told from them', async () => {
  const found = async (search, more) => (await box.api.call('rows.list', { ...sales, search, ...more })).count;
  for (const search of ['green', '12:30', 'Tea ', ' GREEN  tea', '07:45', 'note:notnull ', 'what:eq:Tea', 'p123'])
    expect([search, await found(search)]).toEqual([search, 1]);
  expect(await found('16:45', { zone: 'Asia/Tokyo' })).toBe(1);
  expect(await found('green', { searchIn: ['what'] })).toBe(0);
  expect(await found('a:eq:b')).toBe(0);
  expect(await box.json(['app', 'rows', 'shop', 'sale', '--search', 'green'])).toMatchObject([{ what: 'Tea' }]);
  expect((await box.api.call('rows.list', { ...sales, search: 'tea' })).labels).toEqual({ buyer: { 2: 'p2' } });
});

test('any of many rows can be chosen by its label or id', async () => {
  const choices = (more) => box.api.call('rows.choices', { app: 'shop', model: 'person', ...more });
  const first = await choices({ chosen: 999 });
  expect([first.count, first.choices.length]).toEqual([1200, 201]);
  expect(first.choices).toContainEqual({ id: 999, label: 'p999' });
  expect((await choices({ search: 'P1200 ' })).choices).toEqual([{ id: 1200, label: 'p1200' }]);
  expect((await choices({ search: '9' })).choices).toContainEqual({ id: 9, label: 'p9' });
});

test('an edit is refused if its field has changed, and each wrong value at its field', async () => {
  const update = (values, was) => box.api.call('rows.update', { ...sales, id: 5, values, was });
  await update({ note: 'first' }, { note: null });
  await update({ what: 'other' }, { what: 'thing' });
  await expect(update({ note: 'second' }, { note: '' })).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('note is now "first"'),
  });
  expect(await update({})).toMatchObject({ what: 'other', note: 'first' });
  await expect(box.api.call('rows.add', { ...sales, values: { amount: '1,5' } })).rejects.toMatchObject({
    fields: { 'values.what': 'This is required.', 'values.amount': expect.stringContaining('This must be a number') },
  });
  await expect(update({ buyer: 9999 })).rejects.toMatchObject({
    fields: { 'values.buyer': 'This person is no longer there. Choose another.' },
  });
});

test('the dashboard finds a row by any field, picks a ref, and does not overwrite a newer value unseen', async () => {
  const dashboard = await openDashboard(box, await Project.create(box));
  async function enter(text, sight) {
    await dashboard.type(text);
    await dashboard.shows(text);
    await dashboard.press('Enter');
    await dashboard.shows(sight);
  }
  async function change(field, sight) {
    await dashboard.type('e');
    await dashboard.shows('Change which field?');
    await enter(field, sight);
  }
  await dashboard.type('&');
  await dashboard.shows(/p123 +123 +│█/);
  await dashboard.press('Enter');
  await dashboard.shows(/buyer +p1/);
  await dashboard.type('/');
  await enter('12:30', /what +Tea/);
  await change('buyer', 'Search all person rows');
  await enter('Search all', 'Words of its name');
  await enter('p1200', /1? of 1 are listed/);
  await enter('p1200', /buyer +p1200/);
  await change('amount', 'decimal');
  await box.json(['app', 'set', 'shop', 'sale', '124', 'amount=77']);
  await dashboard.type('0');
  await dashboard.shows('510');
  await dashboard.press('Enter');
  await dashboard.shows('has changed since');
  await dashboard.press('Enter');
  await dashboard.hides('decimal');
  await dashboard.shows(/amount +510/);
});
