import axe from 'axe-core';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();
const source = (isChanged) =>
  Array.from({ length: 300 }, (_, at) => `const value${at + 1} = ${isChanged(at + 1) ? "'new'" : 0}; // Why.\n`).join(
    '',
  );

test.for([
  ['phone', 'dark'],
  ['desktop', 'light'],
])('on a %s, a long diff is commented on, dropped from and edited', async ([size, colorScheme]) => {
  const project = await Project.create(box, { 'a.js': source(() => false) });
  const job = await project.reviewed({ 'a.js': source((line) => line % 20 === 3), 'z.txt': 'z\n' });
  const browser = await launchBrowser(box);
  onTestFinished(() => browser.close());
  const { page, faults, visit } = await openPage(browser, box, { ...SIZES[size], colorScheme });
  const button = (name) => page.getByRole('button', { name, exact: true });
  /** Whether a tap on its middle would reach it, with no scrolling. */
  const isInReach = (locator) =>
    locator.evaluate((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(element.getRootNode().elementFromPoint(x + width / 2, y + height / 2));
    });
  await visit(`/jobs/${job.id}/diff`);
  await page.locator('.plus mark[data-syntax=string]', { hasText: "'new'" }).first().waitFor();

  await button('Line 3').click();
  await page.getByLabel('Your comment').fill('Name it.');
  await button('Add the comment').click();
  const comment = page.locator('tr:has-text("value3 = \'new\'") + tr').getByText('Name it.');
  await button('Send 1 comment').waitFor();
  expect([await isInReach(comment), await isInReach(button('Send 1 comment'))]).toEqual([true, true]);
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run('.diff'));
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].failureSummary}`)).toEqual([]);

  await button('Drop this hunk of a.js').first().click();
  await page.locator('.elsewhere').getByText('Name it.').waitFor();
  await button('Drop z.txt').click();
  await button('Drop z.txt').waitFor({ state: 'detached' });
  await box.reach(job, 'review');

  await button('Line 203').click();
  await page.getByRole('link', { name: 'Edit this line' }).click();
  await page.locator('.cm-activeLine', { hasText: 'value203' }).waitFor();
  await expect.poll(() => isInReach(page.locator('.cm-activeLine'))).toBe(true);
  expect(await isInReach(button('Save'))).toBe(true);
  // On a phone it does not take the focus by itself, since the keyboard would cover the line.
  await page.locator('.cm-content').focus();
  await page.keyboard.type('export ');
  await button('Save').click();
  await page.getByText('Saved', { exact: true }).waitFor();
  const expected = source((line) => line > 3 && line % 20 === 3).replace('const value203', 'export const value203');
  expect([project.worktree(job).read('a.js'), await project.diffOf(job), faults]).toEqual([expected, ['a.js'], []]);
});
