import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const box = useSandbox();

test('an app is described, its manifest is read, and only then is it installed', async () => {
  const browser = await launchBrowser(box);
  onTestFinished(() => browser.close());
  const { page, faults, visit } = await openPage(browser, box, SIZES.phone);
  const installedApps = async () => (await box.api.call('apps.list', {})).apps.map(({ id }) => id);
  await box.json(['config', 'set', 'engine', 'demo']);
  box.script('my books', [{ say: '```yaml\nname: Books\nmodels:\n  book:\n    fields: { title: text }\n```' }]);

  await visit('/apps');
  await page.getByLabel('Describe an app').fill('A list of my books');
  await page.getByRole('button', { name: 'Design it' }).click();
  const install = page.getByRole('button', { name: 'Install this app' });
  await install.waitFor();
  await page.getByText('fields: { title: text }').first().waitFor();
  expect(await installedApps()).toEqual([]);
  await install.click();
  await page.getByText('installed as books').waitFor();
  expect([await installedApps(), await install.count(), faults]).toEqual([['books'], 0, []]);
});
