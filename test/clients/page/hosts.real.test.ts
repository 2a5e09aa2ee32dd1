import { afterAll, beforeAll, expect, test } from 'vitest';
import { CONTINUE } from '../../../src/work/conversations/prompts.ts';
import { launchBrowser, openPage, SIZES } from '../../support/browser.ts';
import { Project } from '../../support/project.ts';
import { addHost, hostState } from '../../support/use-host.ts';
import { useSandbox } from '../../support/use-sandbox.ts';
import { faultsOfLook } from './looks.ts';

const box = useSandbox();
let [browser, host] = [];
beforeAll(async () => {
  browser = await launchBrowser(box);
});
afterAll(() => Promise.all([browser.close(), host?.close()]));

test('on a phone, a job is filed on a host, named with it, and moved off it, and the host is removed', async () => {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  await project.configure('mode', 'reviewed');
  const { page, visit, faults } = await openPage(browser, box, SIZES.phone);
  page.removeAllListeners('dialog').on('dialog', (dialog) => dialog.accept());
  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  const expectSound = async () => expect(await faultsOfLook(page)).toEqual({ overflow: 0, violations: [] });
  const card = page.getByRole('article', { name: 'Host box' });
  const included = page.getByRole('form', { name: /^Hosts that get included files/ });

  await visit('/settings');
  await page.getByRole('form', { name: /^Other repositories/ }).waitFor();
  expect(await included.count()).toBe(0);
  host = await addHost(box);
  await card.getByText('Ready', { exact: true }).waitFor();
  await included.getByRole('textbox').fill('bix');
  await page.keyboard.press('Enter');
  await included.locator('.field').getByText('There is no added host "bix"').waitFor();
  await included.getByRole('textbox').fill('box');
  await page.keyboard.press('Enter');
  await included.getByText('Saved', { exact: true }).waitFor();

  box.script(CONTINUE, [{ say: 'Here now.' }]);
  box.script('Far away', [{ run: 'touch far.txt' }]);
  await visit('/new');
  await page.getByLabel('What should the agent do?').fill('Far away');
  await page.getByText('More options').click();
  await page.getByRole('combobox', { name: 'Host' }).selectOption('box');
  await press('Create the job');
  await page.locator('.decision').getByText('On box').waitFor();
  await expectSound();
  const [job] = await project.json(['ls']);
  for (const address of ['/', '/board']) {
    await visit(address);
    await page
      .getByText(/· on box/)
      .first()
      .waitFor({ state: 'attached' });
  }

  await visit(`/jobs/${job.id}`);
  await page.locator('.job-facts').getByText('box', { exact: true }).waitFor();
  await host.stop();
  await page.getByText(/^box is away.*may be old/s).waitFor();
  await expectSound();
  await host.resume();
  await hostState(box, 'box', 'ready');
  await page.getByRole('link', { name: 'Move to another host' }).click();
  await page.getByRole('button', { name: 'Move to any' }).waitFor();
  await expectSound();
  await press('Move to local');
  await page.getByText('Moved from box to local.').waitFor();

  await visit('/settings');
  await press('Drain', card);
  await card.getByText('Draining').waitFor();
  await expectSound();
  await press('Resume', card);
  await card.getByText('Ready', { exact: true }).waitFor();
  await host.stop();
  await card.getByText('Away', { exact: true }).waitFor();
  await expectSound();
  await press('Remove by force', card);
  await card.waitFor({ state: 'detached' });
  expect(faults).toEqual([]);
});
