// What every form of the page must stand up to.
import { expect } from 'vitest';

const EVENTS = '**/api/events?*';

/**
 * `form` describes one, with its data in place:
 * - `address`, and `title`, its accessible name. `open(page)` brings it up, if it is not there at once.
 * - `typed`: values by their fields' labels. A list's option is given by its label, and a file as Playwright takes it.
 * - `button`, unless it saves by itself, and `operation`, which it sends.
 * - `stored()`, and what that is `expected` to give once it is sent.
 * - `wrong`: a field's label, a wrong value, and the words that refuse it. It is null where no value can be wrong.
 * - `isChoiceOnly`, if it has no text, and so is not listed among the drafts.
 * - `isEdit`, for an edit that no second tab can save meanwhile.
 * - `other`, for an edit: what a second tab saves meanwhile, in one of the same fields.
 */
export async function tryForm(page, origin, form) {
  const route = `**/api/${form.operation?.replaceAll('.', '/')}`;
  const before = await form.stored(page);
  // So that a form that saves by itself has a draft too.
  await page.route(route, (request) => request.abort());
  await page.goto(origin + form.address);
  await fill(await bringUp(page, form), form.typed);

  await page.getByRole('link', { name: /^More/ }).first().click();
  await page.getByRole('heading', { name: /^More/, level: 1 }).waitFor();
  if (!form.isChoiceOnly) await page.getByRole('link', { name: /^Not sent or saved/ }).waitFor();
  await page.goBack();
  await expectValues(await bringUp(page, form), form.typed);
  // With no live updates, only the daemon can stop a save that comes too late.
  if (form.other) await page.route(EVENTS, (request) => request.abort());
  await page.reload();
  const first = await bringUp(page, form);
  await expectValues(first, form.typed);

  const tab = await page.context().newPage();
  tab.on('dialog', (dialog) => dialog.accept());
  await tab.goto(origin + form.address);
  const second = await bringUp(tab, form);
  expect(await valuesOf(second, form.typed)).not.toEqual(shownAs(form.typed));
  if (form.other) {
    await fill(second, form.other);
    await press(second, form);
    await expect.poll(() => form.stored(tab)).not.toEqual(before);
    const theirs = await form.stored(tab);
    await page.unroute(route);
    await press(first, form);
    const sides = first.getByRole('region', { name: /^Two versions/ });
    await sides.waitFor();
    expect(await form.stored(tab)).toEqual(theirs);
    await page.unroute(EVENTS);
    await page.route(route, (request) => request.abort());
    for (const [label, other] of Object.entries(form.other)) {
      expect(await sides.getByRole('region', { name: 'Theirs' }).textContent()).toContain(lastLineOf(other));
      expect(await sides.getByRole('region', { name: 'Yours' }).textContent()).toContain(lastLineOf(form.typed[label]));
    }
    await sides.getByRole('button', { name: 'Keep mine' }).click();
    await expectValues(first, form.typed);
  }
  await tab.close();

  if (form.wrong !== null) {
    const [label, value, words] = form.wrong;
    const unchanged = await form.stored(page);
    await fill(first, { [label]: value });
    await page.unroute(route);
    await press(first, form);
    const field = first.locator('.field', { has: fieldOf(page, label) });
    const said = async (part) => (await part.getByRole('alert').allTextContents()).join();
    await expect.poll(() => said(first)).toMatch(words);
    expect(await said(field)).toMatch(words);
    expect(await form.stored(page)).toEqual(unchanged);
  }

  // Each request arrives, and its reply is lost, until the page says so or has learnt from its events that it was done.
  const unanswered = first.getByRole('alert').getByText('muxcrew did not answer');
  let [isLost, losesReplies] = [false, true];
  await page.route(route, async (request) => {
    const response = await request.fetch();
    if (!losesReplies || !response.ok()) return request.fulfill({ response });
    // The page's own further tries then go through, since nobody is left to tap.
    if (isLost && !(await first.isVisible())) return request.fulfill({ response });
    isLost = true;
    await request.abort();
  });
  if (form.wrong) await fill(first, { [form.wrong[0]]: form.typed[form.wrong[0]] });
  await press(first, form);
  if (form.operation) {
    await expect
      .poll(async () => isLost && ((await unanswered.isVisible()) || (await draftsIn(page)) === 0))
      .toBe(true);
    losesReplies = false;
    // An edit needs no second tap: the page sees that what is stored is what was typed.
    if (!form.other && !form.isEdit && (await draftsIn(page)) > 0) await press(first, form);
  }
  const titles = () =>
    page.evaluate(() =>
      Object.entries(sessionStorage).flatMap(([key, json]) => (/^unsent /.test(key) ? JSON.parse(json).title : [])),
    );
  await expect.poll(titles).not.toContain(form.title);
  await expect.poll(() => form.stored(page)).toEqual(form.expected);
  await page.unrouteAll({ behavior: 'ignoreErrors' });
}

const draftsIn = (page) =>
  page.evaluate(() => Object.keys(sessionStorage).filter((key) => /^unsent /.test(key)).length);
const lastLineOf = (value) => String(value).trim().split('\n').at(-1);

function fieldOf(within, name) {
  const roles = ['textbox', 'combobox'].map((role) =>
    within.getByRole(role, { name, exact: true, includeHidden: true }),
  );
  return roles.reduce((all, one) => all.or(one), within.getByLabel(name, { exact: true }));
}

async function bringUp(page, { title, open }) {
  const form = page.getByRole('form', { name: title, exact: true });
  // A draft opens its form by itself.
  if (open && (await draftsIn(page)) === 0) await open(page);
  await form.waitFor();
  return form;
}

function press(form, { button }, options) {
  if (button) return form.getByRole('button', { name: button, exact: true }).click(options);
  return form.locator('input, textarea, select, [contenteditable]').first().press('ControlOrMeta+Enter', options);
}

async function fill(form, values) {
  for (const [label, value] of Object.entries(values)) {
    const field = fieldOf(form, label);
    await field.evaluate((element) => element.closest('details')?.setAttribute('open', ''));
    if (value.buffer) await field.setInputFiles(value);
    else if (typeof value === 'boolean') await field.setChecked(value);
    else if (await field.evaluate(({ tagName }) => tagName === 'SELECT')) await field.selectOption({ label: value });
    else await field.fill(value);
  }
  await expectValues(form, values);
}

const shownAs = (values) => Object.values(values).map((value) => (value.buffer ? true : (value.trim?.() ?? value)));
const expectValues = (form, values) => expect.poll(() => valuesOf(form, values)).toEqual(shownAs(values));

function valuesOf(form, values) {
  const read = (field) =>
    field.type === 'checkbox'
      ? field.checked
      : (field.selectedOptions?.[0]?.label ?? field.value ?? field.textContent).trim();
  return Promise.all(
    Object.entries(values).map(([label, value]) =>
      value.buffer
        ? form.getByRole('button', { name: `Remove ${value.name}` }).isVisible()
        : fieldOf(form, label).evaluate(read),
    ),
  );
}
